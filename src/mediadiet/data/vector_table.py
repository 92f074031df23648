"""Tables of item vectors."""

from typing import Any

import polars as pl

from mediadiet.arrays import Floats


def read_vector_table(source: Any) -> tuple[pl.Series, Floats, pl.DataFrame | None]:
    """The ids, their vectors, and any other columns."""
    rows = pl.read_parquet(source)
    rest = rows.drop("item", "vector")
    return rows["item"], rows["vector"].to_numpy(), rest if rest.width else None
