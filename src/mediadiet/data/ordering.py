"""Sorting a log's rows. NumPy sorts plain integers many times as fast as anything sorts by several keys."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from mediadiet.arrays import Ints, Sparse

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
