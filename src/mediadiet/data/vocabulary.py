"""Ids become integers as they stream past."""

import numpy as np
import polars as pl

from mediadiet.arrays import Hashes, Ints

FIRST_SLOTS = 1 << 12
SLOTS_PER_ID = 3  # So sparse that most ids are found in the first slot tried.
SMALL_INTEGERS = 1 << 24  # Ids below this are looked up by their value.
STEP = 1 << 16  # NumPy widens the indices that it takes by; this many stay in the cache.


class Vocabulary:
    """Numbers ids in the order met.

    This is a hash table probed a whole batch at a time, which lets the processor overlap its cache misses;
    with many users that is several times as fast as a Categorical. Ids are told apart by 64 bits of hash, so
    the chance that any two of a million are confused is 3 in 100 million.
    """

    def __init__(self) -> None:
        self._texts = [pl.Series(dtype=pl.String)]
        self._size = 0
        self._hashes: Hashes = np.zeros(FIRST_SLOTS, np.uint64)  # 0 marks a free slot
        self._codes = np.zeros(FIRST_SLOTS, np.int32)
        self._small = np.zeros(SMALL_INTEGERS, np.int32)  # 1 + the code of each; untouched pages are free

    def encode(self, ids: pl.Series) -> Ints:
        """The code of each id, none of which is null. An integer stands for its digits."""
        if ids.dtype.is_integer() and _are_small(numbers := ids.cast(pl.Int64, strict=False)):
            return self._encode_small(numbers.to_numpy())
        return self._encode_text(ids.cast(pl.String))

    def _encode_small(self, numbers: Ints) -> Ints:
        codes: Ints = self._small.take(numbers)
        unseen = np.flatnonzero(codes == 0)
        if len(unseen):
            numbers = numbers[unseen]
            self._small[numbers] = unseen  # Of the rows with one id, one writes last.
            new = numbers[self._small.take(numbers) == unseen]
            self._small[new] = 1 + self._number(pl.Series(new).cast(pl.String))
            codes[unseen] = self._small.take(numbers)
        codes -= 1
        return codes

    def _encode_text(self, ids: pl.Series) -> Ints:
        hashes = np.maximum(ids.hash().to_numpy(), np.uint64(1))
        slots, absent = self._probe(hashes)
        codes = self._codes.take(slots)
        if len(absent):
            new, first, inverse = np.unique(hashes[absent], return_index=True, return_inverse=True)
            # A gathered string would keep its whole batch in memory; adding to it makes a copy.
            fresh = self._number((ids.gather(absent[first]) + "").rename(""))
            codes[absent] = fresh[inverse]
            self._add(new, fresh)
        return codes

    def _number(self, new: pl.Series) -> Ints:
        self._texts.append(new)
        self._size += len(new)
        return np.arange(self._size - len(new), self._size, dtype=np.int32)

    @property
    def ids(self) -> pl.Series:
        """The id of each code. One that came both as a number and as text is there twice; see `merged`."""
        return pl.concat(self._texts, rechunk=True)

    def _probe(self, hashes: Hashes) -> tuple[Ints, Ints]:
        """The slot that holds each hash or is free for it, and which hashes are not held."""
        mask = len(self._hashes) - 1
        slots = hashes.view(np.int64) & mask
        pending = np.flatnonzero(self._hashes.take(slots) != hashes)
        absent = [pending[:0]]
        while len(pending):
            free = self._hashes[slots[pending]] == 0
            absent.append(pending[free])
            pending = pending[~free]
            slots[pending] = (slots[pending] + 1) & mask
            pending = pending[self._hashes[slots[pending]] != hashes[pending]]
        return slots, np.concatenate(absent)

    def _add(self, hashes: Hashes, codes: Ints) -> None:
        if self._size * SLOTS_PER_ID > len(self._hashes):
            held = self._hashes != 0
            hashes, codes = np.r_[self._hashes[held], hashes], np.r_[self._codes[held], codes]
            slots = 1 << (self._size * SLOTS_PER_ID).bit_length()
            self._hashes, self._codes = np.zeros(slots, np.uint64), np.zeros(slots, np.int32)
        while len(hashes):
            where, _ = self._probe(hashes)
            self._hashes[where] = hashes  # Where several want one slot, one wins and the rest try again.
            won = self._hashes[where] == hashes
            self._codes[where[won]] = codes[won]
            hashes, codes = hashes[~won], codes[~won]


def _are_small(numbers: pl.Series) -> bool:
    return not numbers.has_nulls() and bool(numbers.is_between(0, SMALL_INTEGERS - 1).all())


def merged(codes: Ints, names: pl.Series, *, in_place: bool = False) -> tuple[Ints, pl.Series]:
    """Codes into `names`, which may repeat, as codes into its distinct values in sorted order.

    A null name becomes the code -1.
    """
    order = names.arg_sort(nulls_last=True).head(names.count())
    ordered = names.gather(order)
    first = ordered.ne_missing(ordered.shift())
    position = np.full(len(names), -1, np.int32)
    position[order.to_numpy()] = first.cum_sum().to_numpy() - 1
    out = codes if in_place else np.empty(len(codes), np.int32)
    for start in range(0, len(codes), STEP):
        out[start : start + STEP] = position.take(codes[start : start + STEP])
    return out, ordered.filter(first)
