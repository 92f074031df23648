"""What the audience as a whole viewed early and late: the same items, rarer ones, or more and more the same.

Users who each keep closer to a taste of their own leave all of this as it was, so it measures what else
moved.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mediadiet.arrays import Bools, Floats, Ints, Sparse, opens
from mediadiet.diversity.views import Views, places
from mediadiet.inference.intervals import Estimate
from mediadiet.inference.jackknife import standard_error
from mediadiet.inference.student import UNKNOWN, Mean

MIN_LASTING = 0.2  # of the early views and of the late ones; fewer do not speak for the rest


@dataclass(frozen=True)
class Shift:
    """From the first third of each history to the last. Each user counts by their survey weight alone."""

    turnover: float  # 0 where the audience's shares by item stay the same, 1 where no item stays
    rarity: float  # how far the mean logarithm of the items' reach falls
    repeats: float  # the share of views that are of an item that their user viewed before
    gathering: Mean  # the logarithm of the rise in the chance that two users' views of lasting items coincide
    lasting_share: float  # of the early views or of the late ones, whichever is less

    @classmethod
    def of(cls, views: Views, weight: Floats) -> Self:
        """`weight` has one for each of `views.users`."""
        length = places(views.user)[1]
        views = views.where((length >= 3) & (weight[views.user] > 0))
        if opens(views.user).sum() < 2:
            return cls(0.0, 0.0, 0.0, UNKNOWN, 1.0)
        position, length = places(views.user)
        item, items = views.row % len(views.space.items), len(views.space.items)
        thirds = position < length // 3, position >= length - length // 3
        early, late = (_shares(views.where(third), item[third], weight, items) for third in thirds)
        early_time, late_time = (np.median(views.time[third]) for third in thirds)
        lasting = _seen(item[views.time <= early_time], items) & _seen(item[views.time >= late_time], items)
        totals = [shares.sum(axis=0) / shares.sum() for shares in (early, late)]
        within = _coincidence(early, early)[0] * _coincidence(late, late)[0]
        pairs = views.user.astype(np.int64) * items + item
        return cls(
            turnover=float(np.clip(1 - _coincidence(early, late)[0] / np.sqrt(within), 0, 1))
            if within > 0
            else 1,
            rarity=float((totals[0] - totals[1]) @ np.log(views.space.reach.clip(1))),
            repeats=float(1 - opens(np.sort(pairs)).sum() / views.count.sum()),
            gathering=_rise(early[:, np.flatnonzero(lasting)], late[:, np.flatnonzero(lasting)]),
            lasting_share=float(min(total[lasting].sum() for total in totals)),
        )

    @property
    def turned_over(self) -> bool:
        return self.lasting_share < MIN_LASTING

    @property
    def ratio(self) -> Estimate | None:
        """The factor by which the chance of the same item grew, if enough items last to tell."""
        if self.turned_over or not np.isfinite(self.gathering.error):
            return None
        logs = self.gathering.interval
        with np.errstate(over="ignore"):
            return Estimate(*np.exp([logs.estimate, logs.low, logs.high]).tolist())


def _shares(views: Views, item: Ints, weight: Floats, items: int) -> Sparse:
    from scipy.sparse import csr_array

    user = np.cumsum(opens(views.user)) - 1
    return csr_array((views.shares(user) * weight[views.user], (user, item)), (user[-1] + 1, items))


def _seen(item: Ints, items: int) -> Bools:
    return np.bincount(item, minlength=items) > 0


def _coincidence(one: Sparse, other: Sparse) -> Floats:
    """The chance that a user's view in `one` and another's in `other` are of the same item.

    The first figure is among all users, and each further one without one of them.
    """
    sizes, other_sizes = one.sum(axis=1), other.sum(axis=1)
    own = (one * other).sum(axis=1)
    matches = one @ other.sum(axis=0) + other @ one.sum(axis=0) - 2 * own
    pairs = sizes * other_sizes.sum() + other_sizes * sizes.sum() - 2 * sizes * other_sizes
    with np.errstate(divide="ignore", invalid="ignore"):
        chances = (matches.sum() / 2 - np.append(0, matches)) / (pairs.sum() / 2 - np.append(0, pairs))
    return np.asarray(chances.round(14))


def _rise(early: Sparse, late: Sparse) -> Mean:
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(_coincidence(late, late) / _coincidence(early, early))
    return Mean(float(logs[0]), standard_error(logs), len(logs) - 2) if np.isfinite(logs).all() else UNKNOWN
