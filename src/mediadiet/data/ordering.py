"""Sorting a log's rows. NumPy sorts plain integers many times as fast as anything sorts by several keys."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from mediadiet.arrays import Ints, Sparse, opens

KEY_BITS = 63


def sort_rows(user: Ints, time: Ints | None, tie_keys: Callable[[Ints], list[Any]]) -> Ints:
    """The order of rows by user, then time, then `tie_keys(rows)`.

    One integer holds the user, the leading bits of the time, and the row. Only rows that this leaves level
    go through a general sort.
    """
    if len(user) == 0:
        return np.arange(0)
    row_bits = len(user).bit_length()
    time_bits = KEY_BITS - row_bits - int(user.max()).bit_length()
    key = user.astype(np.int64) << time_bits
    if time is not None:
        since = time - time.min()
        since >>= max(0, int(since.max()).bit_length() - time_bits)
        key |= since
        del since
    key <<= row_bits
    key |= np.arange(len(user))
    key.sort()
    order = key & ((1 << row_bits) - 1)
    key >>= row_bits
    same = key[1:] == key[:-1]
    level = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
    rows = order[level]
    keys = pl.DataFrame([key[level], *([] if time is None else [time[rows]]), *tie_keys(rows)], orient="col")
    order[level] = rows[keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()]
    return order


def stable_order(key: Ints) -> Ints:
    """A stable sort of keys that are not negative. The row goes into the key where there is room."""
    bits = len(key).bit_length()
    if int(key.max(initial=0)).bit_length() + bits > KEY_BITS:
        return np.argsort(key, kind="stable")
    order = key.astype(np.int64) << bits
    order |= np.arange(len(key))
    order.sort()
    order &= (1 << bits) - 1
    return order


def distinct(key: Ints) -> tuple[Ints, Ints]:
    """The keys that occur, in order, and each one's position among them.

    >>> [part.tolist() for part in distinct(np.array([70, -5, 70]))]
    [[-5, 70], [1, 0, 1]]
    """
    least = key.min() if len(key) else key.dtype.type(0)
    key = key - least
    if key.max(initial=0) < len(key):
        used = np.bincount(key) > 0
        return np.flatnonzero(used) + least, (np.cumsum(used, dtype=np.int32) - 1)[key]
    order, place = stable_order(key), np.empty(len(key), np.int32)
    key = key[order]
    new = opens(key)
    place[order] = np.cumsum(new, dtype=np.int32) - 1
    return key[new] + least, place


def distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """`distinct` for pairs: the first and the second number of those that occur, and each row's pair."""
    least, most = (int(second.min()), int(second.max())) if len(second) else (0, 0)
    keys, place = distinct(first.astype(np.int64) * (most - least + 1) + (second - least))
    first, second = np.divmod(keys, most - least + 1)
    return first, second + least, place


def count_pairs(user: Ints, item: Ints, count: Ints | None, shape: tuple[int, int]) -> Sparse:
    """How often each user visited each item, in sorted CSR form."""
    from scipy.sparse import csr_array

    from mediadiet.data.ordering_kernels import group_by_user, tally_items

    if count is not None:
        overflows = count.sum(dtype=np.int64) > np.iinfo(np.int32).max
        return csr_array((count.astype(np.int64) if overflows else count, (user, item)), shape=shape)
    users, items = shape
    starts, (grouped, counts) = (
        np.zeros(users + 1, np.int32),
        (np.empty(len(user), np.int32) for _ in range(2)),
    )
    group_by_user(user.astype(np.int32, copy=False), item.astype(np.int32, copy=False), starts, grouped)
    bits, words = (np.zeros(items // size + 1, np.uint64) for size in (64, 64**2))
    tally_items(starts, grouped, counts, np.zeros(items, np.int32), bits, words)
    return csr_array((counts[: starts[-1]], grouped[: starts[-1]], starts), shape=shape)


def load_kernels() -> None:
    """The first kernel takes a third of a second to load, which can pass while a log is being read."""
    count_pairs(np.zeros(1, np.int32), np.zeros(1, np.int32), None, (1, 1))
