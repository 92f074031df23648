"""Communities that are found once, and on which any group of people or window of time is then measured."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints, positions
from mediadiet.communities.auto.detect import MAX_RESAMPLED, Search
from mediadiet.communities.detection import match
from mediadiet.communities.evidence.selectivity import Pairs, Selectivity, outlet_variety
from mediadiet.communities.evidence.significance import Significance
from mediadiet.communities.excess import ExcessOverlap
from mediadiet.communities.habit import Habit
from mediadiet.communities.visits import MIN_USERS, Visits
from mediadiet.data.log import Log
from mediadiet.errors import TooLittleData
from mediadiet.execution import serial_algebra
from mediadiet.network.build import choose_outlets
from mediadiet.network.projection import audience_of
from mediadiet.settings.network import NetworkSettings


@dataclass(frozen=True, eq=False)
class FixedCommunities:
    """Each person is measured on the communities that were found without their fold."""

    outlets: pl.Series
    found: Ints  # folds by outlets
    variety: Floats  # folds by communities
    shares: Floats  # the same
    habit: Habit
    scale: float  # makes an excess of pairs the square of mean selectivity
    by_sitting: bool  # whether pairs from one sitting are left out
    structure: bool  # the verdict on the communities

    @classmethod
    @serial_algebra()
    def learn(cls, log: Log, settings: NetworkSettings) -> Self:
        """Find the communities of `auto`. Raises `TooLittleData` where nobody can be held out."""
        log = log.by_outlet()
        outlets = choose_outlets(log.items, log.reach, len(log.users), settings)
        visits = Visits.enough_of(audience_of(log, outlets, settings)).at_most(2 * MAX_RESAMPLED)
        if visits.distinct.paired_users < MIN_USERS:
            raise TooLittleData(f"Selectivity needs {MIN_USERS} people who visit two outlets or more.")
        search = Search.of(ExcessOverlap.of(visits.distinct))
        candidate = search.choose()
        labels = search.whole.communities(candidate)
        found = np.array([match(labels, theirs) for theirs in search.found(candidate)])
        tested = Significance.of(search.sample.visits, np.array(search.tested()))
        visits = visits.at_most(MAX_RESAMPLED)
        whole = Selectivity.of(visits, labels, found)
        visits = whole.habit.limited(visits)
        variety = outlet_variety(visits, found)
        shares = Pairs.of(visits, found, variety).shares(visits)
        return cls(
            outlets, found, variety, shares, whole.habit, whole.scale, visits.by_sitting, tested.structure
        )

    def selectivity_by_cell(self, log: Log, cell: Ints, cells: int) -> tuple[Floats, Floats, Floats]:
        """A square, a lean and a weight for each cell: some rows of one user. A `cell` of -1 is left out.

        The weighted mean of a group's squares is the square of its mean selectivity, plus the squared length
        of its mean lean, which is its move towards some communities. `about_own_mean` takes that out. A cell
        without a pair of visits has NaN and the weight 0. Survey weights are the caller's to apply.
        """
        ids, codes = (log.items, log.item) if log.outlet is None else (log.outlets, log.outlet)
        assert ids is not None
        position = positions(ids, self.outlets)
        outlet = np.where((codes >= 0) & (cell >= 0), position[codes], -1)
        visits = Visits.in_log(log, outlet, len(self.outlets), np.ones(len(log.users)), cell)
        visits, _, own = visits.in_cells()
        visits = self.habit.limited(visits if self.by_sitting else visits.without_sittings())
        square, lean = np.full(cells, np.nan), np.full((cells, self.shares.shape[1]), np.nan)
        weight = np.zeros(cells)
        if len(visits):
            square[own], lean[own], weight[own] = Pairs.of(visits, self.found, self.variety).by_user(
                visits, self.shares
            )
        return square * self.scale, lean * np.sqrt(self.scale), weight
