"""What goes into the folder of an analysis, and of a benchmark."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from mediadiet.execution import progress, side_by_side
from mediadiet.report.folder import check_folder, result_folder
from mediadiet.report.graphml import MAX_EDGES, strongest_ties, write_graphml
from mediadiet.report.workbook import write_workbook
from mediadiet.results import Result, as_json
from mediadiet.settings.base import RunSettings, accepts
from mediadiet.settings.output import FORMAT, FigureSettings, OutputSettings
from mediadiet.storage import VECTORS_FILE, Kind
from mediadiet.version import __version__

if TYPE_CHECKING:
    from mediadiet.analysis.result import Analysis
    from mediadiet.laboratory.result import Benchmark
    from mediadiet.report.page import Page

_IN_EVERY_REPORT = ("report.html", "report.json", "summary.json", "tables.xlsx", "tables/*")
_OF_QUESTION = {"communities": "network.graphml", "diversity": VECTORS_FILE}


def check_report(folder: str | os.PathLike[str], kind: Kind, questions: Collection[str] = ()) -> None:
    """Refuse, before the work, a folder in which the report on these questions would cost a file."""
    own = (name for question, name in _OF_QUESTION.items() if question in questions)
    check_folder(folder, kind, [*_IN_EVERY_REPORT, *own])


def save_analysis(analysis: Analysis, folder: str | os.PathLike[str], settings: OutputSettings) -> None:
    """Everything passes through `aliases` on its way to the disk."""
    from mediadiet.report.overview import analysis_page

    found, aliases = analysis.communities, analysis.aliases_for(settings)
    with progress("Writing the report"), result_folder(folder, Kind.ANALYSIS) as draft:
        tables: dict[str, pl.DataFrame] = {}
        excerpts = {}
        for answer in filter(None, analysis.answers.values()):
            if (
                answer is found
                and not settings.all_edges
                and (edges := found.network.summary["edges"]) > MAX_EDGES
            ):
                excerpts["edges"] = f"each outlet's strongest of {edges:,}; --all-edges gives all"
                tables |= found.tables_with(found.edges_between(*strongest_ties(found.network)))
            else:
                tables |= answer.tables
        tables |= analysis.user_tables if settings.per_user else {}

        def write_page() -> None:
            page = analysis_page(analysis, per_user=settings.per_user)
            summary, findings, page = aliases.applied((analysis.summary, analysis.findings, page))
            _write_page(draft, summary, findings, list(tables), page, settings)

        def write_data() -> None:
            masked = aliases.applied(tables)
            _write_tables(draft, masked, excerpts)
            if (study := analysis.change or analysis.diets) is not None and study.vectors is not None:
                aliases.without_rare(study.vectors).write(draft / VECTORS_FILE)
            if found is not None:
                loops = found.network.loops if found.settings.augmented else None
                write_graphml(masked["outlets"], masked["edges"], loops, draft / "network.graphml")

        side_by_side(write_page, write_data, RunSettings())


@accepts(FigureSettings)
def save_benchmark(
    benchmark: Benchmark,
    folder: str | os.PathLike[str],
    *,
    # Settings. scripts/sync_settings.py writes these from settings/.
    figures: Literal["pdf", "svg", "png"] | Sequence[Literal["pdf", "svg", "png"]] | None = None,
) -> None:
    """Write a benchmark's report, summary and tables into a result folder.

    Parameters:
        benchmark: From `run_benchmark`.
        folder: Where to write.
        figures: Also write each chart as a file of this kind.
    """
    options = dict(locals())
    from mediadiet.report.overview import benchmark_page

    settings, summary = FigureSettings.pick(options), benchmark_summary(benchmark)
    with progress("Writing the report"), result_folder(folder, Kind.BENCHMARK) as draft:
        page = benchmark_page(benchmark)
        _write_page(draft, summary, benchmark.findings, list(benchmark.tables), page, settings)
        _write_tables(draft, benchmark.tables, {})


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    """Write `summary.json`."""
    (folder / "summary.json").write_text(as_json(summary), "utf-8")


def benchmark_summary(benchmark: Benchmark) -> dict[str, Any]:
    """The contents of a benchmark's `summary.json`."""
    return {**summary_head(benchmark, benchmark.settings.record(), {}), "benchmark": benchmark.summary}


def summary_head(result: Result, settings: dict[str, Any], skipped: dict[str, str]) -> dict[str, Any]:
    """The keys with which every `summary.json` begins."""
    head = {"format": FORMAT, "version": __version__, "settings": settings}
    return {**head, "warnings": result.warnings, "skipped": dict(skipped)}


def _write_page(
    folder: Path,
    summary: dict[str, Any],
    findings: list[str],
    tables: list[str],
    page: Page,
    settings: FigureSettings,
) -> None:
    write_summary(folder, summary)
    charts = {chart.name: chart.spec for chart in page.charts}
    report = {"findings": findings, "tables": tables, "charts": charts}
    (folder / "report.json").write_text(json.dumps(report, separators=(",", ":")), "utf-8")
    page.save(folder, settings.figures)


def _write_tables(folder: Path, tables: dict[str, pl.DataFrame], excerpts: dict[str, str]) -> None:
    (folder / "tables").mkdir()
    for name, table in tables.items():
        table.write_parquet(folder / "tables" / f"{name}.parquet")
    write_workbook(tables, folder / "tables.xlsx", excerpts)
