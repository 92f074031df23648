"""The report of an analysis: three answers, their evidence, then the details."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from mediadiet.report import camps, diets, methods
from mediadiet.report.page import Answer, Block, Page, Section, Table, headed
from mediadiet.settings.analysis import QUESTIONS
from mediadiet.settings.reading import ReadingSettings

if TYPE_CHECKING:
    from mediadiet.analysis import Analysis


def analysis_page(analysis: Analysis) -> Page:
    """A question that was asked and could not be answered says what is missing."""
    found, change, ambiguity = analysis.communities, analysis.change, analysis.ambiguity
    parts = {
        "communities": (camps.QUESTION, found and camps.camps_report(found)),
        "diversity": (diets.CHANGE_QUESTION, change and diets.change_report(change)),
        "ambiguity": (diets.AMBIGUITY_QUESTION, ambiguity and diets.ambiguity_report(ambiguity)),
    }
    answers, sections = [], []
    for name, (question, report) in parts.items():
        if report:
            answers.append(report[0])
            sections.append(report[1])
        elif name in analysis.unanswered:
            answers.append(Answer(question, "The data cannot say", analysis.unanswered[name]))
    described = analysis.source or (found and found.network)
    subtitle = described.findings[0] if described else ""
    sections += [*_account(analysis), _methods(analysis)]
    return Page("Selective exposure report", subtitle, answers, analysis.warnings, sections)


def _account(analysis: Analysis) -> list[Section]:
    if analysis.source is None:
        return []
    read = analysis.source.summary
    rows = [
        ("Read", read["rows"]),
        *((f"Dropped: {why}", n) for why, n in read["dropped"].items()),
        ("Kept", read["kept"]),
    ]
    blocks: list[Block] = [
        Table(
            "Rows",
            "Every row is kept or counted under a reason.",
            pl.DataFrame(rows, ["Step", "Rows"], orient="row"),
        )
    ]
    if analysis.change:
        attrition = headed(
            analysis.change.tables["attrition"], rule="Rule", removed="Removed", users="Users left"
        )
        blocks.append(Table("People", "How many each rule removed from the study of diets.", attrition))
    return [Section("data", "What was counted", [], [blocks])]


def _methods(analysis: Analysis) -> Section:
    found, change = analysis.communities, analysis.change
    paragraphs, sources = [], []
    if found:
        paragraphs.append(methods.camps_method(found))
        sources.append(methods.MUKERJEE)
    if change:
        paragraphs.append(methods.diets_method(change, analysis.ambiguity))
        sources += [methods.KAKIUCHI, *([methods.TANG] if change.embedding else [])]
    paragraphs.append(methods.software(analysis.settings["seed"]))
    name = analysis.questions[0] if len(analysis.questions) == 1 else "analyze"
    groups = [group for question in analysis.questions for group in QUESTIONS[question]]
    return Section(
        "methods",
        "Methods",
        [*paragraphs, *sources],
        command=methods.command(name, analysis.inputs, analysis.settings, [ReadingSettings, *groups]),
    )
