"""The change in breadth of a whole log: the offer is learned on the sample, and then everyone is measured."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, opens
from mediadiet.data.log import Log
from mediadiet.data.shards import Shards
from mediadiet.diversity.change.individuals import Individuals
from mediadiet.diversity.change.shift import Shift
from mediadiet.diversity.change.slope import measure_slopes
from mediadiet.diversity.change.verdict import Verdict
from mediadiet.diversity.cohort import Cohort
from mediadiet.diversity.offer import Offer
from mediadiet.diversity.space import ItemSpace
from mediadiet.diversity.views import MIN_SITTINGS, Views, lacks_sittings, places
from mediadiet.errors import InputError
from mediadiet.execution import progress
from mediadiet.inference.student import Mean
from mediadiet.inference.weights import survey_weights
from mediadiet.settings.diversity import DiversitySettings


@dataclass(frozen=True, eq=False)
class Yardstick:
    """How any shard's histories are measured."""

    space: ItemSpace
    runs: bool  # Whether runs of views stand in for sittings.
    settings: DiversitySettings

    def views(self, log: Log) -> Views:
        """Everyone's views."""
        return Views.of(self.space, log, runs=self.runs)

    def histories(self, log: Log, views: Views) -> Views:
        """Of `views`, those that count towards a change: the cohort's, where a user has enough sittings."""
        cohort = Cohort.of(log, self.settings)
        counted = (cohort.chosen & (self.weights(log) > 0))[views.user] & cohort.settled[views.source]
        views = views.where(counted)
        if self.settings.skip_items:
            views = views.where(places(views.user)[0] >= self.settings.skip_items)
        return views.where(np.bincount(views.user[opens(views.sitting)])[views.user] >= MIN_SITTINGS)

    def weights(self, log: Log) -> Floats:
        """Each user's survey weight."""
        weight = survey_weights(log, self.settings.survey_weight)
        return np.ones(len(log.users)) if weight is None else weight


@dataclass(frozen=True, eq=False)
class BreadthChange:
    """The verdict, and the users behind it."""

    yardstick: Yardstick
    kept: Views | None  # the sample's histories, unless the log is so large that memory matters more
    verdict: Verdict | None  # None with fewer than two users
    per_user: pl.DataFrame  # user, breadth, change, error, shrunken_change

    @classmethod
    def of(cls, shards: Shards, space: ItemSpace, settings: DiversitySettings) -> Self:
        sample = shards.sample
        with progress("Measuring the offer"):
            yardstick = Yardstick(space, lacks_sittings(sample), settings)
            views = yardstick.views(sample)
            offer, histories = Offer.of(views), yardstick.histories(sample, views)
            if not (survey := yardstick.weights(sample)).any():
                raise InputError(
                    f"Every survey weight in {settings.survey_weight!r} is 0. Name another column."
                )
            shift = Shift.of(histories, survey)
        kept = None if shards.sampled else histories
        del views, histories
        if kept is None:
            slopes = pl.concat(shards.each(_measure_shard, yardstick, offer, label="Measuring breadth"))
        else:
            slopes = _weighted(measure_slopes(kept, offer), sample, yardstick)
        slopes = slopes.sort("user")
        per_user = slopes.select("user", "breadth", change="own")
        if len(slopes) < 2:
            nothing = pl.lit(None, pl.Float64)
            return cls(yardstick, kept, None, per_user.with_columns(error=nothing, shrunken_change=nothing))
        verdict = _judge(slopes, shift, settings.min_effect)
        each = verdict.individuals
        return cls(
            yardstick,
            kept,
            verdict,
            per_user.with_columns(error=each.error, shrunken_change=each.shrunken),
        )

    def histories(self, sample: Log) -> Views:
        """The sample's views that count towards a change."""
        return (
            self.yardstick.histories(sample, self.yardstick.views(sample)) if self.kept is None else self.kept
        )


def _measure_shard(yardstick: Yardstick, offer: Offer, log: Log) -> pl.DataFrame:
    return _weighted(measure_slopes(yardstick.histories(log, yardstick.views(log)), offer), log, yardstick)


def _weighted(slopes: pl.DataFrame, log: Log, yardstick: Yardstick) -> pl.DataFrame:
    return slopes.join(pl.DataFrame({"user": log.users, "weight": yardstick.weights(log)}), "user")


def _judge(slopes: pl.DataFrame, shift: Shift, min_effect: float) -> Verdict:
    """A change counts by how much of it a history can show, which grows with its stretches."""
    survey, early = slopes["weight"].to_numpy(), slopes["early"].to_numpy()
    weight = survey * (slopes["stretches"].to_numpy() - (MIN_SITTINGS - 1))
    change, own = slopes["change"].to_numpy(), slopes["own"].to_numpy()
    return Verdict(
        users=len(slopes),
        level=Mean.of(slopes["breadth"].to_numpy(), survey),
        spread=float(np.sqrt(np.cov(early, aweights=weight, ddof=0))),
        change=Mean.of(change, weight),
        offer=Mean.of(change - own, weight),
        own=Mean.of(own, weight),
        taste=float(np.average(slopes["taste"].to_numpy(), weights=weight)),
        shift=shift,
        individuals=Individuals.of(slopes, survey, weight),
        min_effect=min_effect,
    )
