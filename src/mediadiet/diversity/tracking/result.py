"""Diets period by period: the result, its words and its part of the report."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import polars as pl

from mediadiet.display.blocks import Answer, Part, Section, Table, headed
from mediadiet.display.templates import paragraph
from mediadiet.display.vega import BLUE, ORANGE, Chart, data, ribbon
from mediadiet.diversity.report import CONSTANTS
from mediadiet.diversity.space import Basis
from mediadiet.diversity.tracking.tally import Tally
from mediadiet.diversity.wording import COVERED_SHARE, percent, sampling_note
from mediadiet.embedding.vectors import Vectors
from mediadiet.inference.intervals import Estimate
from mediadiet.inference.student import Mean
from mediadiet.results import Result, plain
from mediadiet.settings.base import SIGNIFICANCE
from mediadiet.settings.diversity import VERDICT_USERS, BreadthSettings
from mediadiet.settings.log import PERIOD_LENGTHS
from mediadiet.text import counted

QUESTION = "How broad are diets, period by period?"
DATE_FORMS = {"week": "%d %b", "month": "%b %Y", "year": "%Y"}
MOSTLY_PLACED = 0.5  # Past this share of a period's views, its level owes more to placing than to vectors.
PARTLY_PLACED = 0.1  # From this share on, new items beside stored ones read measurably wider.
PLACING_DOUBT = 0.05  # Of the level. New items that were learned moved a trend by about half as much at most.


@dataclass(frozen=True, eq=False, repr=False)
class Diets(Result):
    """Breadth and sameness in each period. `period` is its first day.

    `table`: user, period, breadth, error (null below three sittings), for each user with two sittings in it.

    `tables["diet_periods"]`: period, users, breadth, change (since the period before, among the users of
    both), sameness, each with `_low` and `_high`; covered_share (of the views, those that could be measured)
    and placed_share (those of items that were placed from their audience).

    Give `vectors` to a later run, and these periods keep their figures.
    """

    tally: Tally
    periods: pl.DataFrame
    trend: Mean  # from the first period to the last, within users
    every: str
    span: tuple[date, date]  # the log's first and last day
    basis: Basis
    vectors: Vectors | None  # None with categories
    sampled_users: int | None  # None where the space was learned from everyone
    settings: BreadthSettings

    @cached_property
    def per_user(self) -> pl.DataFrame:
        return self.tally.per_user()

    @property
    def table(self) -> pl.DataFrame:
        return self.per_user

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {"diet_periods": self.periods}

    @property
    def user_tables(self) -> dict[str, pl.DataFrame]:
        return {"diets": self.per_user}

    @property
    def summary(self) -> dict[str, Any]:
        periods = [
            {"period": row["period"].isoformat(), "users": row["users"]}
            | {name: _ends(row, name) for name in ("breadth", "change", "sameness")}
            for row in self.periods.to_dicts()
        ]
        users = len(self.tally.users)
        return dict(
            plain(
                {
                    "every": self.every,
                    "basis": str(self.basis),
                    "users": users,
                    "trend": self.trend.interval.summary,
                    "periods": periods,
                }
            )
        )

    @property
    def findings(self) -> list[str]:
        card, enough = self._answer, self.periods.filter(pl.col("users") >= VERDICT_USERS)
        measured = enough.drop_nulls(["breadth_low", "sameness_low"]).to_dicts()
        sentences = [" ".join(filter(None, [f"{card.headline}.", card.text, card.sureness, card.caveat]))]
        ends = [measured[0], measured[-1]] if len(measured) > 1 else measured
        for row in ends:
            days, whole = self._days(row["period"], row["period"])
            part = "" if whole else f", of which the log covers {counted(days, 'day')}"
            sentences.append(
                f"In the {self.every} from {row['period']}{part}, the breadth of "
                f"{counted(row['users'], 'user')} "
                f"averages {Estimate(**_ends(row, 'breadth')):.3f}, and the chance that two people's views "
                f"of a day are of the same item is {Estimate(**_ends(row, 'sameness')):.2%}."
            )
        return sentences

    @property
    def warnings(self) -> list[str]:
        notes = [] if self.sampled_users is None else [sampling_note(self.sampled_users)]
        if thin := int((self.periods["covered_share"] < COVERED_SHARE).sum()):
            notes.append(
                f"In {counted(thin, self.every)}, under {COVERED_SHARE:.0%} of the views are of items with a "
                "vector or category; breadth leaves out the rest."
            )
        if self.vectors is not None and self.vectors.held_out is None:
            notes.append(
                "The vectors are used as given. If they were learned from these users, the periods that they "
                "saw read too narrow."
            )
        if placed := self._placed_periods:
            notes.append(
                f"In {counted(placed, self.every)}, most views are of items that were placed from their "
                "audience. That can shift breadth by a few per cent, so check a small trend with categories."
            )
        return notes

    @property
    def part(self) -> Part:
        breadth = self._chart(
            "breadth",
            "Breadth",
            BLUE,
            "0 would be one kind of item only; higher is more varied. The band shows how far it may be off.",
        )
        caption = "The chance that two people's views of one day are of the same item, with its 95% interval."
        sameness = pl.format("{}%", (100 * pl.col("sameness")).round_sig_figs(3))
        rows = self.periods.with_columns(pl.col("period").cast(pl.String), sameness=sameness)
        columns = headed(
            rows, period="From", users="People", breadth="Breadth", change="Change", sameness="Sameness"
        )
        table = Table(
            "The periods", "The change is since the period before, among the people active in both.", columns
        )
        blocks = (self._chart("sameness", "Sameness", ORANGE, caption), table)
        methods = paragraph("mediadiet.diversity", "periods.html", diets=self, **CONSTANTS)
        section = Section("diet-periods", f"Diets by {self.every}", self.findings, blocks)
        return Part(replace(self._answer, chart=breadth), section, methods)

    @property
    def _placed_periods(self) -> int:
        return int((self.periods["placed_share"] > MOSTLY_PLACED).sum())

    def _placing_could_explain(self, least: float) -> bool:
        """Whether placed items could give a trend whose interval comes this near zero, over the level."""
        placed = self.periods["placed_share"].to_numpy()
        frozen = self.basis is Basis.GIVEN and self.vectors is not None and self.vectors.held_out is not None
        if frozen and placed.min() <= MOSTLY_PLACED:  # Otherwise most may be rare, and no bound is known.
            return bool(placed.max() > PARTLY_PLACED and least < PLACING_DOUBT)
        return self._placed_periods > 0

    def _days(self, first: date, last: date) -> tuple[int, bool]:
        """The days that the log covers of the periods from `first` to `last`, and whether that is all."""
        end = pl.Series([last]).dt.offset_by(PERIOD_LENGTHS[self.every])[0] - timedelta(1)
        covered = min(end, self.span[1]) - max(first, self.span[0])
        return covered.days + 1, covered == end - first

    @property
    def _answer(self) -> Answer:
        measured, trend = self.periods.drop_nulls("breadth"), self.trend
        if len(measured) < 2 or not trend.freedom + 1 > VERDICT_USERS - 0.5:  # Kish's size, which may be NaN
            text = f"Too few people have two sittings in each of two {self.every}s to compare them."
            return Answer(QUESTION, "There is no change to report yet", text)
        level = max(measured["breadth"].to_numpy().mean(), 1e-6)
        first, last = measured["period"][0], measured["period"][-1]
        days, whole = self._days(first, last)
        periods = len(pl.date_range(first, last, PERIOD_LENGTHS[self.every], eager=True))
        length = counted(days, "day") if days < 2 * 365 else f"{days / 365.25:.1f} years"
        span = f"Over {counted(periods, self.every) if whole else length}, the same people's diets"
        if trend.p >= SIGNIFICANCE:
            most = percent(max(-trend.interval.low, trend.interval.high) / level)
            text = f"{span} changed by at most {most} in how varied they are."
            return Answer(
                QUESTION, "Diets show no clear trend", text, sureness="Any trend is within what chance gives."
            )
        way, amount = ("wider", "more") if trend.value > 0 else ("narrower", "less")
        headline, sureness = f"Diets have grown {way}", "That is beyond what chance gives."
        text = f"{span} became {percent(trend.value / level)} {amount} varied."
        if self._placing_could_explain(min(abs(trend.interval.low), abs(trend.interval.high)) / level):
            headline = "The trend cannot be told from the effect of new or rare items"
            text = f"{span} look {percent(trend.value / level)} {amount} varied."
            check = "without --vectors" if self.basis is Basis.GIVEN else "with --category"
            sureness = f"Placing them from their audience could give it. Check with a run {check}."
        caveat = "It includes any change in what was on offer."
        return Answer(QUESTION, headline, text, sureness=sureness, caveat=caveat)

    def _chart(self, name: str, title: str, colour: str, caption: str) -> Chart:
        rows = self.periods.select(
            pl.col("period").cast(pl.String), estimate=name, low=f"{name}_low", high=f"{name}_high"
        )
        x = {
            "field": "period",
            "type": "temporal",
            "title": self.every.capitalize(),
            "scale": {"type": "utc"},
        }
        ticks = rows["period"].gather_every(len(rows) // 6 + 1).to_list()
        x["axis"] = {"values": ticks, "format": DATE_FORMS[self.every], "labelOverlap": True}
        layers = ribbon(x, title, {"value": colour}, points=len(rows) <= 60)
        if name == "sameness":
            layers[0]["encoding"]["y"]["axis"] = {"format": "~%"}
        definition = {"data": data(rows.drop_nulls("estimate")), "height": 180, "layer": layers}
        return Chart(f"{name}-by-period", f"{title} by {self.every}", caption, definition)


def _ends(row: dict[str, Any], name: str) -> dict[str, Any]:
    return {"estimate": row[name], "low": row[f"{name}_low"], "high": row[f"{name}_high"]}
