"""The item space in which breadth is measured: unit vectors from categories, from a file, or learned.

Vectors pull together the items of the users that they were learned from, which would pass for a narrow diet.
So learned vectors come in two folds, and each user is measured with those of the fold that they are not in.
"""

from copy import copy
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints, Sparse, positions
from mediadiet.data.log import Log
from mediadiet.data.shards import Shards
from mediadiet.embedding.placement import PeriodViewers, learn_new
from mediadiet.embedding.svd import FOLDS, learn_folds
from mediadiet.embedding.vectors import Vectors, as_vectors, unit_rows
from mediadiet.errors import InputError, TooLittleData
from mediadiet.inference.folds import fold_by_id
from mediadiet.settings.base import RunSettings


class Basis(StrEnum):
    """What says how alike two items are."""

    CATEGORIES = "categories"
    GIVEN = "given vectors"
    LEARNED = "learned vectors"


@dataclass(frozen=True, eq=False)
class ItemSpace:
    """Row `fold * len(items) + i` of `units` is the vector of `items[i]` for the users of that fold.

    A row of zeros is an item that cannot be measured. Only learned vectors have more than one fold.
    """

    basis: Basis
    items: pl.Series
    units: Floats | Sparse
    reach: Ints  # of each item, in the log that the space was made for
    seed: int  # deals users into the folds

    @classmethod
    def of_categories(cls, items: pl.Series, text: pl.Series, reach: Ints, seed: int) -> Self:
        """From each item's categories, separated by `|`."""
        return cls(Basis.CATEGORIES, items, category_shares(text)[1].sqrt(), reach, seed)

    @classmethod
    def of_vectors(cls, vectors: Vectors, log: Log, seed: int, period: Ints | None = None) -> Self:
        """From vectors that stay as they are. Those of an earlier run are extended to the log's new items.

        With a `period` for each row, a new item is placed afresh in each period, under the id that `dated`
        gives it.
        """
        vectors = vectors.usable()
        items, units = vectors.items, unit_rows(vectors.values.astype(np.float64))
        if vectors.reach is None:
            return cls(Basis.GIVEN, items, units, _reach(items, log), seed)
        stored = [units.astype(np.float32)] * FOLDS
        if vectors.held_out is not None:
            stored, seed = list(vectors.held_out.swapaxes(0, 1)), vectors.seed
        audience = PeriodViewers.of(log, items, period)
        fold = fold_by_id(log.users, FOLDS, seed, "diets")
        new = np.stack([audience.place(own, fold != held_out) for held_out, own in enumerate(stored)])
        if period is not None and vectors.held_out is not None:
            learned = learn_new(log, vectors, period, fold)
            new = np.where(learned.any(axis=2, keepdims=True), learned, new)
        parts = [np.vstack(pair) for pair in zip(stored, new, strict=True)]
        items = pl.concat([items, audience.new_items])
        return cls(Basis.GIVEN, items, np.vstack(parts), _reach(items, log), seed)

    @classmethod
    def learn(cls, log: Log, run: RunSettings, group: Ints | None = None) -> Self:
        """For each fold, vectors from the views of the users outside it, beyond each row's `group`."""
        units = learn_folds(log, run, group).reshape(FOLDS * len(log.items), -1)
        return cls(Basis.LEARNED, log.items, units, log.reach, run.seed)

    @property
    def folds(self) -> int:
        return int(self.units.shape[0] // len(self.items))

    @property
    def dimensions(self) -> int:
        return int(self.units.shape[1])

    def held_out(self, items: pl.Series) -> Floats:
        """For items of a learned space, their vectors in each fold, as `Vectors` stores them."""
        by_fold = self.units.reshape(self.folds, len(self.items), -1)
        return np.ascontiguousarray(by_fold[:, positions(items, self.items)].swapaxes(0, 1))

    def as_vectors(self) -> Vectors:
        """A learned space as vectors that can be saved. Each item's are its folds' side by side."""
        held_out = self.held_out(self.items)
        values = held_out.reshape(len(self.items), -1)
        return Vectors(self.items, values, self.reach, None, held_out, self.seed).usable()

    def fold_of(self, users: pl.Series) -> Ints:
        """The fold of each of these users."""
        return fold_by_id(users, self.folds, self.seed, "diets")

    def rows(self, log: Log) -> Ints:
        """For each row of a log, its row in `units`, or -1 if its item cannot be measured."""
        item = positions(log.items, self.items)[log.item]
        row = self.fold_of(log.users)[log.user] * len(self.items) + item.clip(0)
        known = np.asarray(abs(self.units).sum(axis=1) > 0)
        return np.where((item >= 0) & known[row], row, -1).astype(np.int32)

    def sums(self, weights: Sparse) -> Floats:
        """`weights @ units`, as a dense array."""
        weights = copy(weights)  # Its own `astype` would sort the entries.
        weights.data = weights.data.astype(self.units.dtype, copy=False)
        product = weights @ self.units
        return np.asarray(product if isinstance(product, np.ndarray) else product.toarray(), np.float64)


def choose_space(
    shards: Shards, vectors: Vectors | None, category: str | None, run: RunSettings, group: Ints | None = None
) -> ItemSpace:
    """The space of a column of categories, or of given vectors, or else one learned from the sample.

    Vectors that were learned from these very users would make the rows that they saw look narrow, so they
    give way to a space learned in folds. `group` is as for `ItemSpace.learn`.
    """
    sample, vectors = shards.sample, as_vectors(vectors, category)
    if category is not None:
        items = shards.stats.items
        return ItemSpace.of_categories(
            items, categories(sample, category, items), _reach(items, sample), run.seed
        )
    if vectors is None or _learned_from(vectors, shards):
        return ItemSpace.learn(sample, run, group)
    return ItemSpace.of_vectors(vectors, sample, run.seed)


def _learned_from(vectors: Vectors, shards: Shards) -> bool:
    """Whether the vectors' log could be a part of this one, or this one a selection from theirs."""
    if vectors.reach is None:
        return False
    reach = np.append(shards.reach, 0)[positions(vectors.items, shards.stats.items)]
    selected = shards.sample.arrivals is not None and reach.any()
    return bool((vectors.reach <= reach).all() or (selected and (reach <= vectors.reach).all()))


def categories(log: Log, column: str, items: pl.Series) -> pl.Series:
    """What a column of the log's items table says of each of `items`."""
    if log.item_table is None:
        raise InputError("--category names a column of the items table. Give that table with --items.")
    text = log.item_table.column(column, items)
    if not text.str.contains(r"[^|\s]").any():
        raise TooLittleData(f"No item of the log has a category in {column!r}. Check the ids in --items.")
    if text.filter(text != "").n_unique() == 1:
        raise TooLittleData(
            f"The log's items all have the same category in {column!r}, so no diet is wider than another. "
            "Name another column."
        )
    return text


def _reach(items: pl.Series, log: Log) -> Ints:
    return np.append(log.reach, 0)[positions(items, log.items)]


def category_shares(text: pl.Series) -> tuple[pl.Series, Sparse]:
    """The names of the categories, and items by categories: an item is shared equally among its own."""
    from scipy.sparse import csr_array

    pairs = (
        pl.DataFrame({"name": text.str.split("|")})
        .with_row_index("item")
        .explode("name")
        .with_columns(pl.col("name").str.strip_chars())
        .filter(pl.col("name") != "")
        .unique()
        .sort("item", "name")
    )
    names = pairs["name"].unique().sort()
    item, category = pairs["item"].to_numpy(), pairs["name"].rank("dense").to_numpy() - 1
    counts = np.bincount(item, minlength=len(text))
    return names, csr_array((1 / counts[item], (item, category)), shape=(len(text), len(names)))
