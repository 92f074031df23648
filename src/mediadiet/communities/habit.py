"""Habit: people come back to an outlet because they came before, and such visits are not further choices."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import digamma

from mediadiet.arrays import Bools, Floats, Ints, opens, sum_by
from mediadiet.communities.visits import TELLING_VISITS, Visits, cells_of
from mediadiet.inference.jackknife import ratio

TASTE = 1.5  # Returns up to this many times chance are what taste for a camp gives, and are no habit.
# Times their worth. Counted in full, one outlet's visits crowd out a person's others, which then look like a
# camp; counted at their worth, they understate selectivity.
MAX_RETURNS = 3


@dataclass(frozen=True, eq=False)
class Habit:
    """The Dirichlet-multinomial model, in which a visit merely repeats another with a chance r."""

    theta: Floats  # of each outlet: p (1 - r) / r, where p is its share of its community's visits

    @classmethod
    def of(cls, visits: Visits, labels: Ints | None = None) -> Self:
        """From distinct visits: how much more often one person goes to an outlet twice than two people do."""
        count = visits.count.astype(float)
        labels = np.zeros(visits.outlets, int) if labels is None else labels
        cell = cells_of(visits.user, labels[visits.outlet]) if labels.any() else visits.user
        total = sum_by(cell, count)[cell]
        weight = ratio(np.minimum(total - 1, TELLING_VISITS) * count, total)
        size = sum_by(visits.outlet, weight, visits.outlets) + 1e-9
        share = size / sum_by(labels, size)[labels]
        again = weight @ ((count - 1) / np.maximum(total - 1, 1)) - TASTE * size @ share
        repeating = np.clip(again / max(size @ (1 - share), 1e-9), 1e-6, 1 - 1e-6)
        return cls(share * (1 - repeating) / repeating)

    def worth(self, outlet: Ints, count: Ints | Floats) -> Floats:
        """How many independent choices c visits to an outlet stand for: θ (ψ(θ + c) - ψ(θ)), from 1 to c.

        That is the expected number of tables in the Chinese restaurant process (Antoniak 1974).

        >>> Habit(np.array([1.0])).worth(np.zeros(3, int), np.array([1, 2, 4])).round(2).tolist()
        [1.0, 1.5, 2.08]
        """
        worth, repeated = count.astype(float), np.flatnonzero(count > 1)
        theta = self.theta[outlet[repeated]]
        worth[repeated] = 1 + theta * (digamma(theta + worth[repeated]) - digamma(theta + 1))
        return worth

    def limited(self, visits: Visits) -> Visits:
        """The same rows, with a user's visits to an outlet cut to `MAX_RETURNS` times their worth.

        Where sittings are told apart, a return is a further sitting. Otherwise longer sittings would bring
        a deeper cut, and so read as less selective.
        """
        entry = cells_of(visits.user, visits.outlet)
        returns: Ints | Floats | Bools = visits.count
        if visits.by_sitting:
            returns = opens(visits.sitting) | opens(visits.outlet)
        total = sum_by(entry, returns)[entry]
        kept = np.minimum(MAX_RETURNS * self.worth(visits.outlet, total) / total, 1)
        return replace(visits, count=visits.count * kept)


def independent_visits(visits: Visits, labels: Ints | None = None) -> Floats:
    """What each row of distinct visits is worth."""
    return Habit.of(visits, labels).worth(visits.outlet, visits.count)
