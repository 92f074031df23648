"""Short names for the array types in signatures, and a few operations that are needed everywhere."""

from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]
Sparse: TypeAlias = Any  # scipy.sparse.csr_array, which ships without types


def sum_by(codes: Ints, values: Floats | Ints | Bools, size: int = 0) -> Floats:
    """The sum of the values of each code, for at least `size` codes."""
    return np.bincount(codes, values, size).astype(float, copy=False)


def opens(keys: Ints) -> Bools:
    """Whether each place starts a run of equal keys."""
    starts = np.ones(len(keys), bool)
    starts[1:] = keys[1:] != keys[:-1]
    return starts


def bin_of(values: NDArray[Any], edges: NDArray[Any]) -> Ints:
    """How many of the sorted `edges` each value has reached. Polars searches five times as fast as NumPy.

    >>> bin_of(np.array([7, 0, 5]), np.array([5, 6])).tolist()
    [2, 0, 1]
    """
    return pl.Series(edges).search_sorted(pl.Series(values), "right").to_numpy().astype(np.int32)


def positions(ids: pl.Series, among: pl.Series) -> Ints:
    """The position of each id in `among`, or -1."""
    if ids is among:
        return np.arange(len(ids), dtype=np.int32)
    found = ids.to_frame("id").join(
        among.to_frame("id").with_row_index(), "id", "left", maintain_order="left"
    )
    return found["index"].cast(pl.Int32).fill_null(-1).to_numpy()
