"""The HTML page: one file that works offline."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from textwrap import shorten
from typing import TypeAlias

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from mediadiet.errors import InputError
from mediadiet.report.vega import Chart
from mediadiet.results import printable
from mediadiet.storage import replacing
from mediadiet.version import __version__


@dataclass(frozen=True)
class Table:
    """A small table whose column names are its headings."""

    title: str
    caption: str
    rows: pl.DataFrame


@dataclass(frozen=True)
class Card:
    """A named thing with a few figures and its leading members."""

    title: str
    colour: str
    figures: dict[str, str]
    members: list[str]


Block: TypeAlias = Chart | Table | Card | Sequence["Block"]


@dataclass(frozen=True)
class Answer:
    """What the first screen says about one question."""

    question: str
    headline: str
    text: str
    chart: Chart | None = None


@dataclass(frozen=True)
class Section:
    """Paragraphs, then blocks. Blocks in one list stand side by side where there is room."""

    name: str
    title: str
    paragraphs: list[str]
    blocks: Sequence[Block] = ()
    command: str | None = None


@dataclass(frozen=True)
class Page:
    """Answers first, then warnings, then the sections with the evidence and details."""

    title: str
    subtitle: str
    answers: list[Answer]
    warnings: list[str]
    sections: list[Section]

    @property
    def charts(self) -> list[Chart]:
        blocks = [block for section in self.sections for block in section.blocks]
        parts = [part for block in blocks for part in (block if isinstance(block, list) else [block])]
        return [
            part for part in (*(answer.chart for answer in self.answers), *parts) if isinstance(part, Chart)
        ]

    def save(self, folder: Path, figures: tuple[str, ...] | None) -> None:
        """Write `report.html`, and each chart in each of the kinds in `figures`."""
        specs = {chart.name: chart.spec for chart in self.charts}
        html = template("page.html").render(page=self, specs=specs, vega=_vega_script(), version=__version__)
        (folder / "report.html").write_text(html, "utf-8")
        for kind in figures or ():
            for chart in self.charts:
                chart.save(folder / "figures", kind)


def headed(table: pl.DataFrame, /, **headings: str) -> pl.DataFrame:
    """These columns under readable headings, less any that is empty."""
    return table.select(
        table[name].alias(heading) for name, heading in headings.items() if table[name].count()
    )


def template(name: str) -> Template:
    """One of the templates. Every value is escaped unless it says otherwise."""
    environment = Environment(
        loader=PackageLoader("mediadiet.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value, keep="\n") if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    environment.tests["kind"] = lambda value, name: type(value).__name__ == name
    return environment.get_template(name)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
    if isinstance(value, list):
        return shorten(", ".join(map(_cell, value)), 60)
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _vega_script() -> str:
    """The chart library. Bundling it takes over a second, so it is kept where the compiled kernels are."""
    kept = Path(__file__).with_name("__pycache__") / f"vega-{version('vl-convert-python')}.js"
    if kept.is_file():
        return kept.read_text("utf-8")
    from vl_convert import javascript_bundle

    script = javascript_bundle("window.vegaEmbed = vegaEmbed;")
    with suppress(InputError), replacing(kept) as draft:  # A read-only installation bundles it each time.
        draft.write_text(script, "utf-8")
    return script
