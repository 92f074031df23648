"""The commands that work on simulated data."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import mediadiet as md
from mediadiet.cli.options import Folder, Json, destination, given, with_settings
from mediadiet.settings.audience import AudienceSettings
from mediadiet.settings.base import RunSettings
from mediadiet.settings.benchmark import BenchmarkSettings
from mediadiet.settings.history import HistorySettings
from mediadiet.settings.output import FigureSettings, OutputSettings

if TYPE_CHECKING:
    import polars as pl

    from mediadiet.results import Result

# Six camps that grow more selective, and a few specials that widen those who meet them.
DEMO: dict[str, Any] = {
    "people": 900,
    "catalogue": 720,
    "genres": 6,
    "rho_end": 0.15,
    "cross_genre": 5,
    "cross_effect": 0.2,
}

simulate = typer.Typer(help="Write a synthetic log and its truth.", no_args_is_help=True)
Target = Annotated[
    Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where log.csv, items.csv and users.csv go.")
]


@with_settings(RunSettings, OutputSettings)
def demo(output: Folder = None, json: Json = False, **options: Any) -> None:
    """Simulate a log, save it as an example of the input, and analyze it."""
    from mediadiet.cli import terminal
    from mediadiet.report.folder import result_folder
    from mediadiet.report.saving import write_analysis

    options = given(options)
    writing, folder = OutputSettings.pick(options), destination(output, json)
    with terminal.progress_shown():
        history = md.simulate_history(**DEMO, **HistorySettings.among(options))
        analysis = md.analyze(history.log, **RunSettings.among(options))
        if folder is not None:
            log, items = (str(folder / "example" / name) for name in ("log.csv", "items.csv"))
            with result_folder(folder) as draft:
                write_analysis(replace(analysis, inputs=(log, "--items", items)), draft, writing)
                _write_csvs(draft / "example", log=history.table, items=history.items, users=history.users)
    if not json:
        terminal.say([*history.findings, ""])
    terminal.conclude(analysis, analysis.summary if json else None, folder)


@simulate.command()
@with_settings(AudienceSettings, without=("scheduler",))
def audience(output: Target = Path("audience"), json: Json = False, **options: Any) -> None:
    """The co-exposure paper's model: people and outlets with types."""
    import polars as pl

    made = md.simulate_audience(**given(options))
    users = pl.DataFrame({"user": made.log.users, "type": made.user_types})
    _save(made, output, json, log=made.log.table, items=made.table, users=users)


@simulate.command()
@with_settings(HistorySettings, without=("scheduler",))
def history(output: Target = Path("history"), json: Json = False, **options: Any) -> None:
    """A streaming service's viewing history, with planted changes."""
    made = md.simulate_history(**given(options))
    _save(made, output, json, log=made.table, items=made.items, users=made.users)


@with_settings(BenchmarkSettings, FigureSettings)
def benchmark(output: Folder = None, json: Json = False, **options: Any) -> None:
    """Compare the community methods on simulated audiences. Run it again to resume."""
    from mediadiet.cli import terminal
    from mediadiet.report.saving import benchmark_summary

    options = given(options)
    writing, folder = FigureSettings.pick(options), destination(output, json)
    checkpoints = None if folder is None else Path(f"{folder.resolve()}.checkpoints")
    with terminal.progress_shown():
        result = md.run_benchmark(checkpoints=checkpoints, **BenchmarkSettings.among(options))
        if folder is not None:
            md.save_benchmark(result, folder, figures=writing.figures)
    terminal.conclude(result, benchmark_summary(result) if json else None, folder)


def _save(made: "Result", folder: Path, json: bool, **tables: "pl.DataFrame") -> None:
    from mediadiet.cli import terminal
    from mediadiet.report.folder import result_folder

    with result_folder(folder) as draft:
        _write_csvs(draft, **tables)
    terminal.conclude(made, made.summary if json else None, folder)


def _write_csvs(folder: Path, **tables: "pl.DataFrame") -> None:
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S%.f")
