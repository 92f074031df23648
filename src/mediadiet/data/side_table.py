"""Tables that describe items or users."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from mediadiet.arrays import Floats
from mediadiet.errors import InputError


@dataclass(frozen=True, eq=False)
class SideTable:
    """Text columns that describe items or users, found by id."""

    name: str
    rows: pl.DataFrame

    @property
    def columns(self) -> list[str]:
        return self.rows.columns[1:]

    def column(self, name: str, ids: pl.Series) -> pl.Series:
        found = {column.lower(): column for column in self.rows.columns}.get(name.lower())
        if found is None:
            raise InputError(f"{self.name} has no column {name!r}. It has: {', '.join(self.rows.columns)}.")
        return ids.replace_strict(self.rows.to_series(), self.rows[found], default=None).rename(found)

    def numbers(self, name: str, ids: pl.Series) -> Floats:
        return self.column(name, ids).cast(pl.Float64).to_numpy()

    def times(self, name: str, ids: pl.Series, timezone: str) -> pl.Series:
        return self.column(name, ids).str.to_datetime(time_unit="us", time_zone=timezone)

    def titles(self, ids: pl.Series) -> pl.Series:
        return self.column("title", ids).fill_null(ids) if "title" in self.columns else ids


def read_items(source: Any) -> SideTable:
    if isinstance(source, SideTable):
        return source
    if isinstance(source, pl.DataFrame):
        return SideTable("the table", source.cast(pl.String))
    if str(source).endswith("parquet"):
        return SideTable(str(source), pl.read_parquet(source).cast(pl.String))
    return SideTable(str(source), pl.read_csv(source, infer_schema=False))


def read_users(source: Any) -> SideTable:
    return read_items(source)
