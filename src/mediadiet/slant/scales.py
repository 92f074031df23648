"""Outlets' slant, from a list, from their audiences' own positions, or from the log's leading axis.

Each scale scores the rows of any shard. A learned one never scores a person by their own choices.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self, TypeAlias

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints, Sparse, positions
from mediadiet.data.log import Log
from mediadiet.inference.folds import fold_by_id
from mediadiet.inference.jackknife import ratio
from mediadiet.slant.axis import FOLDS, AxisTest, leading_axis
from mediadiet.slant.columns import ScoreList
from mediadiet.slant.diets import DietSlants
from mediadiet.slant.usage import Unit, Usage

AXIS_END = 1.5  # Standard deviations: about where the outer outlets of a list from -1 to 1 lie.
PRIOR_PEOPLE = (
    2  # Of everyone's spread, added to an audience's, or five people who agree would leave no doubt.
)


class ScoreSource(StrEnum):
    LIST = "list"
    AUDIENCE = "audience"
    AXIS = "axis"


class ScaleVerdict(StrEnum):
    """Whether the scores mean anything. A list is taken as given."""

    MEASURED = "measured"
    NO_EVIDENCE = "no evidence"
    UNTESTED = "untested"


@dataclass(frozen=True, eq=False)
class ListScale:
    """Scores as the user gave them."""

    listed: ScoreList
    centre: float
    source = ScoreSource.LIST

    @property
    def end(self) -> float:
        """The furthest distance from the centre in the whole list."""
        return float(np.nanmax(np.abs(self.listed.score - self.centre)))

    def outlet_scores(self, outlets: pl.Series) -> Floats:
        return self.listed.scores(outlets)

    def scores(self, log: Log, user: Ints, outlet: Ints) -> Floats:
        """The score of each pair of a user and an outlet of this log, or NaN."""
        return self.outlet_scores(log.items)[outlet]


@dataclass(frozen=True, eq=False)
class AudienceScale:
    """The mean position of an outlet's audience, less everyone's (Fletcher, Robertson and Nielsen 2021).

    With w_k the weights, z_k the positions and A_j the people who use outlet j, its score for person i is

        Σ_{k in A_j, k ≠ i} w_k z_k / Σ_{k in A_j, k ≠ i} w_k  -  Σ_{k ≠ i} w_k z_k / Σ_{k ≠ i} w_k
    """

    outlets: pl.Series
    users: pl.Series  # whose positions make the scores
    weight: Floats  # of those users, then of others who count for everyone's mean; 0 without a position
    position: Floats
    mass: Floats  # Σ w of each outlet's audience
    moment: Floats  # Σ w z
    end: float
    centre = 0.0
    source = ScoreSource.AUDIENCE

    @classmethod
    def of(cls, log: Log, used: Sparse, position: Floats, weight: Floats, end: float) -> Self:
        """`used` is users by outlets, with a 1 for each member of an audience."""
        weight, position = np.where(np.isnan(position), 0, weight), np.nan_to_num(position)
        mass, moment = (values[: len(log.users)] @ used for values in (weight, weight * position))
        return cls(log.items, log.users, weight, position, mass, moment, end)

    def among(self, used: Sparse, weight: Floats) -> Self:
        """The scores from only the people of positive weight."""
        weight = self.weight * (weight > 0)
        mass, moment = (values[: len(self.users)] @ used for values in (weight, weight * self.position))
        return replace(self, weight=weight, mass=mass, moment=moment)

    def outlet_scores(self, outlets: pl.Series) -> Floats:
        return self._without(np.full(len(outlets), -1), positions(outlets, self.outlets))

    def scores(self, log: Log, user: Ints, outlet: Ints) -> Floats:
        """The score of each pair of a user and an outlet that they used, or NaN."""
        return self._without(
            positions(log.users, self.users)[user], positions(log.items, self.outlets)[outlet]
        )

    def errors(self, used: Sparse) -> tuple[Floats, Floats]:
        """The linearized standard error of each outlet's score, and its degrees of freedom."""
        w, z, total = self.weight, self.position, self.weight.sum()
        z = z - w @ z / total
        squares, first, second = ((w**2 * z**power)[: len(self.users)] @ used for power in range(3))
        score, size = self.outlet_scores(self.outlets), ratio(self.mass**2, squares)
        inside = ratio(second - 2 * score * first + score**2 * squares, squares)
        inside = (size * inside + PRIOR_PEOPLE * (w @ z**2) / total) / (size - 1 + PRIOR_PEOPLE)
        shared = ratio(second - score * first, self.mass * total)  # The audience is a part of everyone.
        variance = inside / size - 2 * shared + (w**2 @ z**2) / total**2
        return np.sqrt(variance.clip(min=0)), size - 1 + PRIOR_PEOPLE

    def _without(self, user: Ints, outlet: Ints) -> Floats:
        own, own_moment = (np.append(values, 0) for values in (self.weight, self.weight * self.position))
        others = ratio(own_moment.sum() - own_moment, own.sum() - own)[user]
        mass = np.append(self.mass, 0)[outlet] - own[user]
        mass[mass < 1e-9 * own[user]] = 0  # What rounding leaves of a lone visitor is nobody.
        return ratio(np.append(self.moment, 0)[outlet] - own_moment[user], mass) - others


@dataclass(frozen=True, eq=False)
class AxisScale:
    """The leading axis. A person who helped to find it is scored by the axis of the other folds."""

    outlets: pl.Series
    users: pl.Series
    fold: Ints  # of each of those users
    axes: Floats  # a row without each fold, and last the row for everyone
    centre = 0.0
    end = AXIS_END
    source = ScoreSource.AXIS

    @classmethod
    def of(cls, log: Log, visits: Sparse, weight: Floats, like: Floats | None, seed: int) -> Self:
        """It points the way of `like`, which has a score for each outlet."""
        fold = fold_by_id(log.users, FOLDS, seed, "axis")
        axis = leading_axis(visits, weight, like)
        folds = [leading_axis(visits, weight * (fold != held_out), axis) for held_out in range(FOLDS)]
        return cls(log.items, log.users, fold, np.array([*folds, axis]))

    def among(self, visits: Sparse, weight: Floats) -> Self:
        """The axis found again with other weights, and without folds."""
        axis = leading_axis(visits, weight[: len(self.users)], self.axes[-1])
        return replace(self, fold=np.zeros_like(self.fold), axes=axis[None])

    def test(self, visits: Sparse, weight: Floats) -> AxisTest:
        return AxisTest.of(visits, weight, self.fold, self.axes[:-1])

    def outlet_scores(self, outlets: pl.Series) -> Floats:
        return np.append(self.axes[-1], np.nan).take(positions(outlets, self.outlets))

    def scores(self, log: Log, user: Ints, outlet: Ints) -> Floats:
        """The score of each pair of a user and an outlet of this log, or NaN."""
        fold = np.append(self.fold, -1)[positions(log.users, self.users)]
        axes = np.pad(self.axes, ((0, 0), (0, 1)), constant_values=np.nan)
        scores: Floats = axes[fold[user], positions(log.items, self.outlets)[outlet]]
        return scores


Scale: TypeAlias = ListScale | AudienceScale | AxisScale


@dataclass(frozen=True, eq=False)
class Ruler:
    """All that it takes to measure the diets in any shard."""

    scale: Scale
    neutral: float  # outlets within this distance of the centre take no side
    unit: Unit
    by_sitting: bool  # whether the draws behind segregation are sittings, not visits

    @property
    def draws(self) -> str:
        """What the occasions of choice are called."""
        units = {Unit.DAYS: "days", Unit.PEOPLE: "outlets"}
        return units.get(self.unit, "sittings" if self.by_sitting else "visits")

    def usage(self, log: Log) -> Usage:
        return Usage.of(log, self.unit, by_sitting=self.by_sitting)

    def diets(self, log: Log, usage: Usage) -> DietSlants:
        scores = self.scale.scores(log, usage.user, usage.outlet)
        return DietSlants.of(usage, scores, self.scale.centre, self.neutral)


def row_scores(scale: Scale, log: Log) -> Floats:
    """The score of each row of a shard, by its outlet if it has one; NaN for none."""
    if log.outlet is None or log.outlets is None:
        return scale.scores(log, log.user, log.item)
    scores = scale.scores(replace(log, items=log.outlets), log.user, log.outlet)
    return np.where(log.outlet < 0, np.nan, scores)
