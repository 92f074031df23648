"""The result of a comparison, as tables and a summary."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import polars as pl

from mediadiet.comparison.design import MIN_GROUP, Design
from mediadiet.comparison.differences import Difference, level
from mediadiet.comparison.evidence import Evidence
from mediadiet.comparison.instruments import Measure
from mediadiet.comparison.methods import methods_paragraph
from mediadiet.comparison.omissions import contrast_warnings, small_groups
from mediadiet.comparison.report import contrast_part
from mediadiet.comparison.wording import findings
from mediadiet.data.stats import LogStats
from mediadiet.display.blocks import Part
from mediadiet.results import Result, computed_once, plain

_NAMES = dict.fromkeys(("group", "measure"), pl.String)
_DIFFERENCES = {
    **_NAMES,
    **dict.fromkeys(("level", "control_level", "difference", "low", "high", "p"), pl.Float64),
    "verdict": pl.String,
    **dict.fromkeys(("detectable", "error", "p_uncorrected"), pl.Float64),
    **dict.fromkeys(("users", "control_users"), pl.Int64),
    "adjustment": pl.String,
}
_LEVELS = {
    **_NAMES,
    "window": pl.String,
    "users": pl.Int64,
    **dict.fromkeys(("level", "low", "high"), pl.Float64),
}


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(Result):
    """How each group differs from the control.

    `table` has a row for each group and measure: level, control_level, difference, low, high, p (corrected
    for the number of rows), verdict, detectable, error, p_uncorrected, users, control_users and adjustment.
    `tables` holds it as `contrast`, with:

    - `contrast_groups`: group, users (in the log), listed (in the users table), status.
    - `contrast_levels`: group, measure, window, users, level, low, high, all without adjustment.
    - `contrast_periods`, for a log with times: period, group, measure, users, level, low, high, and between
      groups of people the difference from the control with difference_low and difference_high.
    - `contrast_before`, for an experiment: the same as `table`, for the time before the launch.
    """

    evidence: Evidence
    source: LogStats

    @cached_property
    def table(self) -> pl.DataFrame:
        return _differences(self.evidence.differences.rows)

    @property
    @computed_once
    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {
            "contrast": self.table,
            "contrast_groups": self._groups(),
            "contrast_levels": self._levels(),
            "contrast_periods": self.evidence.periods,
            "contrast_before": _differences(self.evidence.differences.earlier),
        }
        return {name: table for name, table in tables.items() if len(table)}

    @property
    def user_tables(self) -> dict[str, pl.DataFrame]:
        """Each person's own figures. Selectivity, too noisy for one person, is left out."""
        parts, own = [], [each.value for each in self.evidence.measures if each is not Measure.SELECTIVITY]
        for label, group, window in self._labels():
            if (rows := self.evidence.readings.by_label.get(label)) is not None:
                if Measure.SAMENESS in own:
                    rows = rows.with_columns(sameness=pl.col("matches") / pl.col("pairs"))
                user = self.evidence.readings.people.gather(rows["person"])
                parts.append(
                    rows.select(user, pl.lit(group).alias("group"), pl.lit(window).alias("window"), *own)
                )
        return {"user_contrast": pl.concat(parts).sort("user", maintain_order=True)}

    @property
    def summary(self) -> dict[str, Any]:
        evidence = self.evidence
        plan, census, offer = evidence.plan, evidence.census, evidence.offer
        earlier = evidence.differences.earlier
        figures = {
            "verdict": "difference" if evidence.found else "no evidence",
            "design": plan.design.value,
            "by": plan.column,
            "control": plan.groups[0],
            "at": evidence.settings.at,
            "causal": evidence.causal,
            "measures": [measure.value for measure in evidence.measures],
            "differences": self.table.to_dicts(),
            "alike_before": not any(row.found for row in earlier) if earlier else None,
            "offer": offer and {"offer": offer.offer.interval.summary, "own": offer.own.interval.summary},
            "groups": self.tables["contrast_groups"].to_dicts(),
            "left_out": {
                "users_without_group": census.users_without,
                "rows_without_source": census.rows_without,
                "users_in_several_groups": 0 if plan.design.paired else census.users_in_several,
                "users_unpaired": evidence.unpaired,
                "small_groups": census.sizes.filter(pl.col("users").is_between(1, MIN_GROUP - 1)).height,
                "users_in_small_groups": census.sizes.filter(pl.col("users") < MIN_GROUP)["users"].sum(),
                "missing_groups": census.sizes.filter(users=0).height,
            },
            "period_days": evidence.period_days,
        }
        return dict(plain(figures))

    @property
    def findings(self) -> list[str]:
        return findings(self.evidence)

    @property
    def warnings(self) -> list[str]:
        return [*self.source.warnings, *contrast_warnings(self.evidence)]

    @property
    def private_notes(self) -> list[str]:
        return [*self.source.private_notes, *small_groups(self.evidence)]

    @property
    def part(self) -> Part:
        return contrast_part(self.evidence, self.tables, *methods_paragraph(self.evidence))

    def _labels(self) -> list[tuple[int, str, str]]:
        """Each label of the readings, with its group and its window."""
        plan = self.evidence.plan
        if plan.design is Design.EXPERIMENT:
            windows = product(("after", "before"), plan.groups)
            return [(label, group, window) for label, (window, group) in enumerate(windows)]
        dated = plan.design is Design.BEFORE_AFTER
        return [(label, group, group if dated else "all") for label, group in enumerate(plan.groups)]

    def _levels(self) -> pl.DataFrame:
        rows = []
        for measure, (label, group, window) in product(self.evidence.measures, self._labels()):
            figures = self.evidence.readings.figures(label, measure)
            if len(figures) >= MIN_GROUP:
                value = level(figures, measure)
                rows.append(
                    (group, measure.value, window, len(figures), value.estimate, value.low, value.high)
                )
        return pl.DataFrame(rows, _LEVELS, orient="row")

    def _groups(self) -> pl.DataFrame:
        compared = list({row.group for row in self.evidence.differences.rows})
        status = (
            pl.when(group=self.evidence.plan.groups[0])
            .then(pl.lit("control"))
            .when(pl.col("group").is_in(compared))
            .then(pl.lit("compared"))
            .when(users=0)
            .then(pl.lit("missing"))
            .otherwise(pl.lit("too small"))
        )
        return self.evidence.census.nameable.with_columns(status=status)


def _differences(differences: list[Difference]) -> pl.DataFrame:
    rows = [
        {
            "group": row.group,
            "measure": row.measure.value,
            "level": row.level,
            "control_level": row.control_level,
            "difference": row.gap.value,
            "low": row.gap.interval.low,
            "high": row.gap.interval.high,
            "p": row.p,
            "verdict": row.verdict.value,
            "detectable": row.detectable,
            "error": row.gap.error,
            "p_uncorrected": row.gap.p,
            "users": row.users,
            "control_users": row.control_users,
            "adjustment": row.adjustment.value,
        }
        for row in differences
    ]
    return pl.DataFrame(rows, _DIFFERENCES)
