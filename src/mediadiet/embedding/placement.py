"""Placing new items among vectors that must not move.

A user's taste is the mean direction of the items that they have viewed. A new item lies in the direction in
which its audience's tastes differ from those of everyone active at the time. Periods are gone through in
order, and each uses only the rows up to its end, so later rows never move what an earlier period measured.

That serves for a few rare items, but not for a catalogue that turns over. A mean of tastes has less noise
than a learned vector, and items of one day share their audience, so both would pass for narrower diets.
`learn_new` therefore gives the new items of five users or more vectors of the same make as the stored ones.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Bools, Floats, Ints, Sparse, positions
from mediadiet.data.log import Log
from mediadiet.data.ordering import distinct, stable_order
from mediadiet.embedding.svd import decompose
from mediadiet.embedding.vectors import Vectors, unit_rows
from mediadiet.execution import stream
from mediadiet.settings.base import MIN_NAMED_REACH


@dataclass(frozen=True, eq=False)
class PeriodViewers:
    """For each period, who viewed the items that have a vector and who viewed the new ones."""

    users: list[Ints]  # those active in the period
    known: list[Sparse]  # those users by the items with a vector
    new: list[Sparse]  # those users by the new items of the period
    codes: list[Ints]  # of those new items, among all new ones
    new_items: pl.Series  # their ids, period after period

    @classmethod
    def of(cls, log: Log, items: pl.Series, period: Ints | None = None) -> Self:
        """`items` have a vector. With a `period` for each row, new ones get the ids that `dated` gives."""
        place = positions(log.items, items)
        code: Ints = np.cumsum(place < 0) - 1
        users, known, new, codes, ids = [], [], [], [], []
        for each, rows in _by_period(np.zeros(len(log), np.int32) if period is None else period):
            (active, user), item = distinct(log.user[rows]), log.item[rows]
            users.append(active)
            old = place[item] >= 0
            fresh, column = distinct(item[~old])
            known.append(_incidence(user[old], place[item[old]], (len(active), len(items))))
            new.append(_incidence(user[~old], column, (len(active), len(fresh))))
            codes.append(code[fresh])
            ids.append(log.items.gather(fresh) + ("" if period is None else _suffix(each)))
        return cls(users, known, new, codes, pl.concat(ids))

    def place(self, units: Floats, placing: Bools) -> Floats:
        """A unit vector for each of `new_items`, from the `placing` users; zeros where none of them tells."""
        tastes = np.zeros((len(placing), units.shape[1]), units.dtype)
        pulls = np.zeros((max(codes.max(initial=0) for codes in self.codes) + 1, units.shape[1]))
        placed = []
        for users, known, new, codes in zip(self.users, self.known, self.new, self.codes, strict=True):
            rows = np.flatnonzero(placing[users])
            users, known, new = users[rows], known[rows], new[rows]
            tastes[users] += known @ units
            views = (known.sum(axis=1) + new.sum(axis=1)) * tastes[users].any(axis=1)
            if views.any():
                directions = unit_rows(tastes[users].astype(np.float64))
                pulls[codes] += new.T @ (
                    (directions - np.average(directions, 0, views)) * (views > 0)[:, None]
                )
            placed.append(unit_rows(pulls[codes].round(9)).astype(units.dtype))
            tastes[users] += new @ placed[-1]
        return np.vstack(placed)


def learn_new(log: Log, stored: Vectors, period: Ints, fold: Ints) -> Floats:
    """Folds by `PeriodViewers.new_items` by axes: learned vectors, or zeros for an item that is still rare.

    Each period's come from the latest rows up to its end, outside the `fold` of each user. Vectors that rest
    on more views show tastes more sharply, so those rows hold as many pairs of user and item as the `stored`
    vectors saw, and at least the period. They are then turned to fit the stored ones (orthogonal Procrustes).
    """
    assert log.time is not None
    assert stored.reach is not None
    assert stored.held_out is not None
    order = np.argsort(log.time, kind="stable")
    user, item, time, period = log.user[order], log.item[order], log.time[order], period[order]
    place, size = positions(log.items, stored.items), len(log.items)
    first = pl.Series(user.astype(np.int64) * size + item).arg_unique().to_numpy()
    parts, seen = [], _last_seen(place[item[first]], period[first], stored.reach)
    for each, rows in _by_period(period):
        views, met = np.bincount(item[rows], minlength=size), first[period[first] <= each]
        common = np.bincount(item[met], minlength=size) >= MIN_NAMED_REACH
        new, old = np.flatnonzero((views > 0) & (place < 0)), np.flatnonzero((views > 0) & (place >= 0))
        parts.append(np.zeros((stored.held_out.shape[1], len(new), stored.held_out.shape[2]), np.float32))
        if each <= seen or not common[new].any():
            continue
        latest = met[common[item[met]]][-int(stored.reach.sum()) :]
        window = (time >= time[min(latest[0], rows[0])]) & (period <= each)
        for held_out, part in enumerate(parts[-1]):
            others, rng = window & (fold[user] != held_out), stream(stored.seed, "svd", held_out)
            units = decompose(user[others], item[others], time[others], size, rng)
            left, _, right = np.linalg.svd(
                (units[old] * views[old, None]).T @ stored.held_out[place[old], held_out]
            )
            part[:] = units[new] @ left @ right * common[new, None]
    return np.concatenate(parts, axis=1)


def _last_seen(place: Ints, period: Ints, reach: Ints) -> int:
    """The last period that stored vectors saw in full, and so has no new items; -1 if they saw other rows.

    `place` and `period` are those of each user's first view of each item, in the order of time.
    """
    place, period, pairs = place[place >= 0], period[place >= 0], int(reach.sum())
    if not np.array_equal(np.bincount(place[:pairs], minlength=len(reach)), reach):
        return -1
    return int(min([period[pairs - 1], *(period[pairs : pairs + 1] - 1)]))


def dated(log: Log, items: pl.Series, period: Ints) -> Log:
    """The log with an id for each period in which an item that is not among `items` was viewed."""
    new = positions(log.items, items)[log.item] < 0
    code, ids = log.item.copy(), [log.items]
    for each, rows in _by_period(period):
        rows = rows[new[rows]]
        fresh, column = distinct(log.item[rows])
        code[rows] = sum(map(len, ids)) + column
        ids.append(log.items.gather(fresh) + _suffix(each))
    return replace(log, item=code, items=pl.concat(ids))


def _suffix(period: int) -> str:
    return f"\0{period}"  # No id of a log holds this character.


def _by_period(period: Ints) -> list[tuple[int, Ints]]:
    periods, place = distinct(period)
    ends = np.cumsum(np.bincount(place))
    return list(zip(periods.tolist(), np.split(stable_order(place), ends[:-1]), strict=True))


def _incidence(user: Ints, item: Ints, shape: tuple[int, int]) -> Sparse:
    from scipy.sparse import csr_array

    visits = csr_array((np.ones(len(user), np.float32), (user, item)), shape)
    visits.data[:] = 1
    return visits
