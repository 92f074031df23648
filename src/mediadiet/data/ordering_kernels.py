"""Grouping rows by shard and by user, and counting visits, in place of a general sort."""

import numpy as np

from mediadiet.arrays import Hashes, Ints
from mediadiet.compiling import kernel, trailing_zeros


@kernel
def deal(user: Ints, shard: Ints, column: Ints, places: Ints, grouped: Ints) -> None:
    """Copy each row of `column` to the next of its shard's `places` in `grouped`."""
    for row in range(len(user)):
        own = np.uint32(shard[np.uint32(user[row])])
        grouped[np.uint64(places[own])] = column[row]
        places[own] += 1


@kernel
def group_by_user(user: Ints, item: Ints, starts: Ints, grouped: Ints) -> None:
    """Fill `grouped` with the items user by user, and the zeros in `starts` with where each user begins."""
    for row in range(len(user)):
        starts[user[row]] += 1
    for each in range(1, len(starts)):
        starts[each] += starts[each - 1]
    for row in range(len(user)):
        starts[user[row]] -= 1
        grouped[starts[user[row]]] = item[row]


@kernel
def tally_items(starts: Ints, grouped: Ints, counts: Ints, tally: Ints, bits: Hashes, words: Hashes) -> None:
    """Turn `starts` and `grouped` into a sorted CSR matrix with the values `counts`, in place.

    The last three are zeros: a number and a bit for each item, and a bit for each word of those bits. Walking
    the bits that are set gives a user's items in order.
    """
    one, written = np.uint64(1), 0
    for user in range(len(starts) - 1):
        for item in grouped[starts[user] : starts[user + 1]]:
            tally[item] += 1
            bits[item >> 6] |= one << np.uint64(item & 63)
            words[item >> 12] |= one << np.uint64(item >> 6 & 63)
        starts[user] = written
        for top in range(len(words)):
            while words[top]:
                word = top << 6 | np.int64(trailing_zeros(words[top]))
                words[top] &= words[top] - one
                while bits[word]:
                    found = word << 6 | np.int64(trailing_zeros(bits[word]))
                    bits[word] &= bits[word] - one
                    grouped[written], counts[written], tally[found] = found, tally[found], 0
                    written += 1
    starts[-1] = written
