"""Sameness: the chance that two different users' views of one day are of the same item.

With c_u the counts of user u's views of each item on a day, n_u their sum, both times the user's survey
weight, and N the sum over all users,

    sameness = Σ_days Σ_{u≠v} c_u·c_v / N  /  Σ_days Σ_{u≠v} n_u n_v / N.

This is Simpson's (1949) index between users. A day counts by its views, so losing rows at random does not
move it. Each user's terms are summed against a sample of the audience, so shards add up.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from mediadiet.arrays import Floats, Ints, Sparse, positions, sum_by
from mediadiet.data.log import Log
from mediadiet.data.ordering import count_pairs, distinct_pairs
from mediadiet.inference.student import UNKNOWN, Mean


@dataclass(frozen=True, eq=False)
class DailyViews:
    """What the users of a sample viewed under each label on each day, summed with their weights."""

    users: pl.Series
    items: pl.Series
    label: Ints  # of each row of `totals`, in order
    day: Ints
    totals: Sparse  # a column for each of `items`

    @classmethod
    def of(cls, sample: Log, label: Ints | None = None, weight: Floats | None = None) -> Self:
        """`label` numbers each row's group, period or source, with -1 for none; `weight` is each user's."""
        diaries = _Diaries.of(sample, label, weight)
        rows, shape = np.arange(len(diaries.user)), (len(diaries.label), len(diaries.user))
        totals = csr_array((diaries.weight, (diaries.slot, rows)), shape) @ diaries.counts
        totals.sort_indices()
        return cls(sample.users, sample.items, diaries.label, diaries.day, totals)


@dataclass(frozen=True, eq=False)
class _Diaries:
    """A diary is a user's views in one slot, which is a day under a label. They come by user and slot."""

    label: Ints  # of each slot
    day: Ints
    user: Ints  # of each diary
    slot: Ints
    weight: Floats
    counts: Sparse  # diaries by items

    @classmethod
    def of(cls, log: Log, label: Ints | None, weight: Floats | None) -> Self:
        label = np.zeros(len(log), np.int32) if label is None else label
        weight = np.ones(len(log.users)) if weight is None else weight
        rows = np.flatnonzero((label >= 0) & (weight > 0)[log.user])
        day = np.zeros(len(rows), np.int32) if log.time is None else log.days(log.time[rows])
        label, day, slot = distinct_pairs(label[rows], day)
        user, slot, diary = distinct_pairs(log.user[rows], slot)
        count = None if log.count is None else log.count[rows]
        counts = count_pairs(diary, log.item[rows], count, (len(user), len(log.items)))
        return cls(label, day, user, slot, weight[user], counts)


def sameness_by(
    daily: DailyViews, log: Log, label: Ints | None = None, weight: Floats | None = None
) -> pl.DataFrame:
    """Each user's terms under each label: user, label, weight, sampled, matches and pairs.

    `label` and `weight` follow the same rule as for `daily`. A user's own sameness is `matches / pairs`.
    """
    diaries, sampled = _Diaries.of(log, label, weight), positions(log.users, daily.users) >= 0
    counts, own_weight = diaries.counts, diaries.weight * sampled[diaries.user]
    slots = (pl.Series((each.label << 32) + each.day) for each in (diaries, daily))
    slot = positions(*slots)[diaries.slot]
    diary = np.repeat(np.arange(len(slot), dtype=np.int32), np.diff(counts.indptr))
    item = positions(log.items, daily.items)[counts.indices]
    known = np.flatnonzero((slot[diary] >= 0) & (item >= 0))
    others = -own_weight[diary] * counts.data
    if len(known):
        others[known] += daily.totals[slot[diary[known]], item[known]]
    # A slot that the sample lacks counts for nothing.
    audience = np.append(daily.totals.sum(axis=1), np.inf)[slot]
    views = sum_by(diary, counts.data, len(slot)) * (slot >= 0)
    user, label, cell = distinct_pairs(diaries.user, diaries.label[diaries.slot])
    columns = {
        "user": log.users.gather(user),
        "label": label,
        "weight": np.ones(len(user)) if weight is None else weight[user],
        "sampled": sampled[user],
        "matches": sum_by(cell, sum_by(diary, counts.data * others, len(slot)) / audience),
        "pairs": sum_by(cell, views * (1 - own_weight * views / audience)),
    }
    return pl.DataFrame(columns).filter(pl.col("pairs") > 1e-6)


def sameness(terms: pl.DataFrame) -> Mean:
    """The sameness of the users in `terms`, rows of one label from `sameness_by`, with its error.

    The formula heads this module. Here three of four people view one item, so three of six pairs match:

    >>> from mediadiet import read_log
    >>> log = read_log(pl.DataFrame({"user": ["a", "b", "c", "d"], "item": ["x", "x", "x", "y"]}))
    >>> round(sameness(sameness_by(DailyViews.of(log), log)).value, 6)
    0.5
    """
    if len(terms) < 2:
        return UNKNOWN
    return Mean.of(linearized(terms), terms["weight"].to_numpy())


def linearized(terms: pl.DataFrame) -> Floats:
    """A value for each row of `terms`, whose weighted mean is the sameness and has the sameness's error.

    Regressions and paired tests can use these as if users were independent. A user stands on both sides of
    their pairs, so their deviation counts twice; more, if they are one of a sample that stands for all.
    """
    weight, matches, pairs, sampled = (
        terms[name].to_numpy() for name in ("weight", "matches", "pairs", "sampled")
    )
    level = weight @ matches / (weight @ pairs)
    sides = np.sqrt(3 + len(terms) / max(sampled.sum(), 1))
    return np.asarray(level + sides * (matches - level * pairs) / np.average(pairs, weights=weight))
