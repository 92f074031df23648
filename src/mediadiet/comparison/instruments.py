"""The measures, learned once from all groups together, and each person's figures under each label."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints, positions
from mediadiet.communities.evidence.fixed import FixedCommunities
from mediadiet.communities.evidence.selectivity import about_own_mean
from mediadiet.comparison.estimators import Figures
from mediadiet.data.log import Log
from mediadiet.data.ordering import distinct_pairs
from mediadiet.data.selection import viewing_seconds
from mediadiet.diversity.breadth import breadth_by
from mediadiet.diversity.offer import Offer
from mediadiet.diversity.sameness import DailyViews, linearized, sameness_by
from mediadiet.diversity.space import ItemSpace
from mediadiet.diversity.views import Views
from mediadiet.inference.weights import survey_weights
from mediadiet.slant.scales import Ruler, ScoreSource
from mediadiet.slant.usage import Unit


class Measure(StrEnum):
    BREADTH = "breadth"
    SAMENESS = "sameness"
    SELECTIVITY = "selectivity"
    SLANT = "slant"
    EXTREMITY = "extremity"


SLANTS = (Measure.SLANT, Measure.EXTREMITY)
# A large log has millions of rows of readings.
_SMALL_TYPES = {
    "label": pl.Int32,
    "sittings": pl.Int32,
    "draws": pl.Float32,
    "days": pl.Int32,
    "sampled": pl.Boolean,
}


@dataclass(frozen=True, eq=False)
class Instruments:
    """What the measures need, the same for every group. What is None is not measured."""

    measures: tuple[Measure, ...]
    survey_weight: str | None = None  # its column in the users table
    space: ItemSpace | None = None
    runs: bool = False  # whether runs of views stand in for sittings
    offer: Offer | None = None
    communities: FixedCommunities | None = None
    ruler: Ruler | None = None

    @property
    def scored_by_audience(self) -> bool:
        return self.ruler is not None and self.ruler.scale.source is ScoreSource.AUDIENCE

    def daily_views(self, sample: Log, label: Ints) -> DailyViews | None:
        """What each label's audience viewed day by day, which sameness holds each person against."""
        if Measure.SAMENESS not in self.measures:
            return None
        return DailyViews.of(sample, label, survey_weights(sample, self.survey_weight))

    def measure(self, log: Log, label: Ints, daily: DailyViews | None) -> pl.DataFrame:
        """A row for each `user` of a shard and `label` of theirs, with `weight` and the measures' columns."""
        weight = survey_weights(log, self.survey_weight)
        if weight is not None:
            label = np.where(weight[log.user] > 0, label, -1)
        cells = _Cells.of(log, label)
        columns = {"label": cells.label, "weight": 1.0 if weight is None else weight[cells.user]}
        if self.space is not None:
            breadths = breadth_by(Views.of(self.space, log, runs=self.runs), label, self.offer)
            columns |= cells.spread(breadths, "breadth", "sittings", *(["offer"] if self.offer else []))
        if daily is not None:
            columns |= cells.spread(sameness_by(daily, log, label, weight), "matches", "pairs", "sampled")
            columns["days"] = np.bincount(daily.label, minlength=label.max() + 1)[cells.label]
        if self.communities is not None:
            square, lean, paired = self.communities.selectivity_by_cell(log, cells.of_row, len(cells.user))
            columns |= {"selectivity": square, "lean": lean.astype(np.float32), "paired": paired}
        if self.ruler is not None:
            columns |= _slants(self.ruler, log, cells)
        rows = log.users.gather(cells.user).to_frame("user").with_columns(**columns).fill_nan(None)
        return rows.cast({name: kind for name, kind in _SMALL_TYPES.items() if name in columns})


@dataclass(frozen=True, eq=False)
class Readings:
    """Everyone's rows from `Instruments.measure`, by label and in the order of their ids."""

    by_label: dict[int, pl.DataFrame]  # with `person`, a position in `people`, in place of `user`
    people: pl.Series

    @classmethod
    def of(cls, shards: Iterable[pl.DataFrame]) -> Self:
        """Rows are sorted a label at a time, since a second copy of millions of people would be costly."""
        parts, users = defaultdict(list), []
        for shard in shards:
            users.append(shard["user"].unique())
            for (label,), part in shard.partition_by("label", as_dict=True, include_key=False).items():
                parts[label].append(part)
        people, by_label = pl.concat(users).sort(), {}
        for label in sorted(parts):
            rows = pl.concat(parts.pop(label))
            rows = rows.with_columns(person=people.search_sorted(rows["user"])).drop("user").sort("person")
            by_label[label] = _centred(rows) if "lean" in rows else rows
        return cls(by_label, people)

    def figures(self, label: int, measure: str) -> Figures:
        """The figures of the people who could be measured. Those of selectivity are its square."""
        if label not in self.by_label:
            return Figures(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
        rows = self.by_label[label].drop_nulls("pairs" if measure == Measure.SAMENESS else measure)
        person, weight = rows["person"].to_numpy(), rows["weight"].to_numpy()
        if not len(rows):
            return Figures(person, weight, weight)
        if measure == Measure.SAMENESS:
            # With n views on each of d days there are d n (n - 1) / 2 pairs, and `pairs` sums to d (n - 1).
            total, days = float(rows["pairs"].to_numpy().sum()), rows["days"][0]
            return Figures(person, linearized(rows), weight, max(total * (total + days) / (2 * days), total))
        if measure == Measure.SELECTIVITY:
            return Figures(person, rows[measure].to_numpy(), weight * rows["paired"].to_numpy())
        column, needed = ("draws", 1) if measure in SLANTS else ("sittings", 2)
        sittings = rows[column].cast(pl.Int64).to_numpy()
        return Figures(person, rows[measure].to_numpy(), weight, sittings=sittings, needed=needed)


@dataclass(frozen=True, eq=False)
class _Cells:
    """The pairs of a user and a label that a shard has, in order."""

    users: pl.Series
    user: Ints
    label: Ints
    of_row: Ints  # -1 for a row without a label

    @classmethod
    def of(cls, log: Log, label: Ints) -> Self:
        rows, of_row = np.flatnonzero(label >= 0), np.full(len(log), -1, np.int64)
        user, label, of_row[rows] = distinct_pairs(log.user[rows], label[rows])
        return cls(log.users, user, label, of_row)

    def spread(self, table: pl.DataFrame, *names: str) -> dict[str, Floats]:
        """These columns of a table by `user` and `label`, with NaN for each cell that it lacks."""
        user = positions(table["user"], self.users).astype(np.int64)
        values = np.full((len(names), len(self.user)), np.nan)
        cell = np.searchsorted((self.user << 32) + self.label, (user << 32) + table["label"].to_numpy())
        values[:, cell] = table.select(names).cast(pl.Float64).to_numpy().T
        return dict(zip(names, values, strict=True))


def _centred(rows: pl.DataFrame) -> pl.DataFrame:
    """One label's rows, with selectivity taken about these people's own shares."""
    known, square = rows["selectivity"].is_not_null(), rows["selectivity"].to_numpy(writable=True)
    if known.any():
        some = rows.select("lean", weight=pl.col("weight") * pl.col("paired")).filter(known)
        square[known] = about_own_mean(square[known], some["lean"].to_numpy(), some["weight"].to_numpy())
    return rows.drop("lean").with_columns(selectivity=pl.Series(square, nan_to_null=True))


def _slants(ruler: Ruler, log: Log, cells: _Cells) -> dict[str, Floats]:
    """Slant and extremity, from a log in which each cell stands as a user under its person's id."""
    outlet, outlets = (log.item, log.items) if log.outlets is None else (log.outlet, log.outlets)
    assert outlet is not None
    rows = np.flatnonzero((cells.of_row >= 0) & (outlet >= 0))
    gap = viewing_seconds(log) if ruler.unit is Unit.TIME and log.duration is None else None
    fields: dict[str, Any] = {"time": log.time, "duration": log.duration, "count": log.count, "gap": gap}
    fields = {name: values[rows] for name, values in fields.items() if values is not None}
    cell, ids = cells.of_row[rows].astype(np.int32), log.users.gather(cells.user)
    split = Log(cell, outlet[rows], ids, outlets, timezone=log.timezone, **fields)
    diets = ruler.diets(split, ruler.usage(split))
    return {"slant": diets.slant, "extremity": diets.extremity, "draws": diets.draws}
