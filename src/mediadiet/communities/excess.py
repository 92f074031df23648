"""Excess overlap: how much more often people visit two outlets than the offer and their activity explain.

A visit a to outlet i has the residual r_a = e_i - o_a, where o_a is the offer: the outlets' shares of the
visits that people of like activity made at about that time. The excess overlap is the matrix

    B = Σ_users w Σ_{a, b} v_a v_b r_a r_b',

over pairs of a user's visits from different sittings. v discounts habit (`independent_visits`), and
w = survey weight / max(the user's visits, 40), so that heavy users do not drown out the rest. Returns to one
outlet say nothing about camps, so those pairs are replaced by as many as the offer would give.
B is never formed: a product with it takes one pass over the visits.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mediadiet.arrays import Bools, Floats, Ints, bin_of, sum_by
from mediadiet.communities.habit import independent_visits
from mediadiet.communities.visits import TELLING_VISITS, Visits
from mediadiet.network.axes import Axes
from mediadiet.network.margins import popularity

STRATUM_USERS = 15  # People to a stratum. With fewer, their own tastes would pass for the offer.
MAX_SHARE = 0.1  # Of the visits, for one outlet; or three times the mean, where outlets are few.
MAX_STRATA = 1000
MAX_ACTIVITY = 5  # Times the visits of the 90th percentile. A bot counts for no more than that.
MAX_PULL = 3  # Times that of the 90th percentile, so that a bot cannot spend its activity on a few outlets.
MAX_ACTIVITY_CLASSES = 4  # Heavy users reach rarer outlets, which is no taste.


@dataclass(frozen=True, eq=False)
class ExcessOverlap:
    """The matrix B of some people. `excess @ vectors` multiplies by it."""

    visits: Visits  # distinct
    value: Floats  # v, of each row
    weight: Floats  # w, of each user
    pairs: Floats  # the weight of all the pairs that each row is in
    stratum: Ints  # of each row
    offer: Floats  # strata by outlets
    unseen: Floats  # of each row: the returns to its outlet that the offer would give
    volume: Floats  # of each outlet: the factor, up to 1, by which `value` turns it down

    @classmethod
    def of(cls, visits: Visits) -> Self:
        """From distinct visits."""
        visits = visits.of_users(visits.sittings > 1)
        value = limit_pull(visits, independent_visits(visits))
        size = sum_by(visits.user, value, visits.users)
        limit = MAX_ACTIVITY * np.quantile(size[size > 0], 0.9) if len(visits) else 1.0
        value, size = value * (limit / np.maximum(size, limit))[visits.user], np.minimum(size, limit)
        weight = visits.weight / np.maximum(size, TELLING_VISITS)
        volume = _volume(sum_by(visits.outlet, value * weight[visits.user], visits.outlets))
        value = value * volume[visits.outlet]
        others = visits.in_other_sittings(value)
        pairs = weight[visits.user] * value * others
        stratum = _strata(visits, size)
        strata = stratum.max(initial=0) + 1
        # Pairs with one outlet twice are missing, and most of all for the most popular outlets.
        strength = sum_by(visits.outlet, pairs, visits.outlets)
        appeal = popularity(strength)
        boost = 1 / np.maximum(1 - appeal / (appeal.sum() or 1.0), 0.01)
        offer = sum_by(stratum * visits.outlets + visits.outlet, pairs, strata * visits.outlets)
        offer = offer.reshape(strata, -1) * boost
        offer = (offer / np.maximum(offer.sum(axis=1, keepdims=True), 1e-30)).astype(np.float32)
        start, degree = visits.starts[visits.user], np.diff(visits.starts)[visits.user]
        partner = start + (np.arange(len(visits)) - start + degree // 2) % degree
        unseen = (others * offer[stratum[partner], visits.outlet] * boost[visits.outlet]).astype(np.float32)
        return cls(
            visits, value.astype(np.float32), weight.astype(np.float32), pairs, stratum, offer, unseen, volume
        )

    def of_users(self, chosen: Bools) -> Self:
        """The part of B that these people give."""
        rows = np.flatnonzero(chosen[self.visits.user])
        columns = {name: getattr(self, name)[rows] for name in ("value", "pairs", "stratum", "unseen")}
        return replace(self, visits=self.visits.rows(rows), **columns)

    def at_most(self, rows: int) -> Self:
        """The part that random users with about this many rows give, or all if there are no more."""
        return self if len(self.visits) <= rows else self.of_users(self.visits.drawn(rows))

    @cached_property
    def strength(self) -> Floats:
        """The weight of each outlet's pairs. Noise in B_ij has a variance in proportion to the product."""
        return sum_by(self.visits.outlet, self.pairs, self.visits.outlets)

    @cached_property
    def rows(self) -> tuple[Ints, Ints, Ints, Ints, Floats, Floats, Floats]:
        """The visits as the kernels take them."""
        visits = self.visits
        starts = visits.starts[np.append(True, np.diff(visits.starts) > 0)]
        weight = self.weight[visits.user[starts[:-1]]]
        stratum = self.stratum + np.int32(visits.outlets)
        return starts, visits.sitting, visits.outlet, stratum, self.value, self.unseen, weight

    def __matmul__(self, vectors: Floats) -> Floats:
        from mediadiet.communities.excess_kernels import multiply
        from mediadiet.row_kernels import LINE_FLOATS, aligned_zeros

        outlets, product = len(vectors), np.empty(vectors.shape)
        for first in range(0, vectors.shape[1], LINE_FLOATS):
            columns = vectors[:, first : first + LINE_FLOATS].astype(np.float32)
            width = columns.shape[1]
            given, sums = (aligned_zeros(outlets + len(self.offer), width) for _ in range(2))
            given[:outlets, :width], given[outlets:, :width] = columns, self.offer @ columns
            multiply(*self.rows, given, sums)
            product[:, first : first + width] = sums[:outlets, :width] - self.offer.T @ sums[outlets:, :width]
        return product

    def axes(self, count: int) -> Axes:
        return Axes.of(self.__matmul__, self.strength, count)

    def ties(self, labels: Ints) -> Floats:
        """Outlets by communities: the outlet's excess overlap with the community's outlets."""
        return self.__matmul__(np.eye(labels.max() + 1, dtype=np.float32)[labels])

    def own_ties(self, labels: Ints) -> Floats:
        """Each outlet's excess overlap with its own community."""
        own: Floats = self.ties(labels)[np.arange(len(labels)), labels]
        return own

    def between(self, labels: Ints) -> tuple[Floats, Floats]:
        """Communities by communities: the weight of their pairs, and how much of it is excess."""
        members = np.eye(labels.max() + 1)[labels]
        plain = replace(self, offer=0 * self.offer)
        return members.T @ plain.ties(labels), members.T @ self.ties(labels)

    def modularity(self, labels: Ints) -> float:
        """The excess overlap inside communities: Σ B_ij over the pairs with one label."""
        return float(self.own_ties(labels).sum())

    def modularity_by_user(self, labels: Ints) -> Floats:
        """The terms of that sum, for the users who have any."""
        members, starts = np.eye(labels.max() + 1, dtype=np.float32)[labels], self.rows[0][:-1]
        if len(starts) == 0:
            return np.zeros(0)
        residual = members[self.visits.outlet] - (self.offer @ members)[self.stratum]
        returns = self.value * self.unseen * np.square(residual).sum(axis=1)
        residual *= self.value[:, None]
        opens = self.visits.sitting_starts[:-1]
        returns[opens] -= np.square(np.add.reduceat(residual, opens)).sum(axis=1)
        pairs = np.square(np.add.reduceat(residual, starts)).sum(axis=1) + np.add.reduceat(returns, starts)
        return np.asarray(self.rows[-1] * pairs, float)


def limit_pull(visits: Visits, value: Floats) -> Floats:
    """The `value` of each row, turned down for users whose pull is far above other people's.

    A user's part of B is about w v v', which can raise an eigenvalue by its norm w Σ v². That is their pull.
    It grows with returns to the same few outlets, and is at most 1 for anyone who never returns.
    """
    if len(visits) == 0:
        return value
    size, squares = (sum_by(visits.user, each, visits.users) for each in (value, value**2))
    usual = np.quantile((squares / np.maximum(size, TELLING_VISITS))[size > 0], 0.9)
    room = MAX_PULL * max(usual, 1) / np.maximum(squares, 1e-30)
    # The pull falls with the factor down to `TELLING_VISITS`, and with its square below.
    factor = np.minimum(np.maximum(room * size, np.sqrt(room * TELLING_VISITS)), 1)
    limited: Floats = value * factor[visits.user]
    return limited


def _volume(size: Floats) -> Floats:
    """Factors that leave no outlet a giant, whose missing pairs with itself would distort everything else."""
    share, limit = max(MAX_SHARE, 3 / max(int(np.count_nonzero(size)), 1)), np.inf
    for _ in range(10):
        limit = share * np.minimum(size, limit).sum()
    volume: Floats = np.minimum(1, limit / np.maximum(size, 1e-30)) if limit else np.ones(len(size))
    return volume


def _strata(visits: Visits, size: Floats) -> Ints:
    """Cut the rows into classes of like activity, and those into stretches of time, all of about one size."""
    strata = int(np.clip(visits.paired_users // STRATUM_USERS, 1, MAX_STRATA))
    classes = min(strata if visits.time is None else int(np.cbrt(strata)), MAX_ACTIVITY_CLASSES)
    stratum = _equal_parts(size[visits.user], classes)
    if visits.time is not None:
        for rows in [np.flatnonzero(stratum == each) for each in range(classes)]:
            stratum[rows] += classes * _equal_parts(visits.time[rows], strata // classes)
    return (np.cumsum(np.bincount(stratum) > 0, dtype=np.int32) - 1)[stratum]


def _equal_parts(values: Ints | Floats, parts: int) -> Ints:
    """The quantile of each value, from 0. Equal values stay together."""
    if len(values) == 0:
        return np.zeros(0, np.int64)
    return bin_of(values, np.sort(values)[np.arange(1, parts) * len(values) // parts])
