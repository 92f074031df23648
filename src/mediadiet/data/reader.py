"""From files and frames to a log."""

from dataclasses import replace
from typing import Any

import polars as pl

from mediadiet.data.log import Log
from mediadiet.data.side_table import read_items, read_users
from mediadiet.settings.base import accepts
from mediadiet.settings.reading import ReadingSettings


@accepts(ReadingSettings)
def read_log(source: Any, *, items: Any = None, users: Any = None, **options: Any) -> Log:
    """Read a log."""
    log = source if isinstance(source, Log) else _read(source)
    if items is not None:
        log = replace(log, item_table=read_items(items))
    if users is not None:
        log = replace(log, user_table=read_users(users))
    return log


def _read(source: Any) -> Log:
    if not isinstance(source, pl.DataFrame):
        source = pl.read_parquet(source) if str(source).endswith("parquet") else pl.read_csv(source)
    parts = {}
    for name, column in zip(("user", "item"), source, strict=False):
        text = column.cast(pl.String)
        parts[name], parts[name + "s"] = text.rank("dense").to_numpy() - 1, text.unique().sort()
    for column in source:
        if "time" in column.name:
            column = column.str.to_datetime() if column.dtype == pl.String else column
            scale = 1000 if column.dtype.is_numeric() and column[0] > 1e11 else 10**6
            parts["time"] = (column * scale if column.dtype.is_numeric() else column.dt.epoch()).to_numpy()
        if column.name in ("duration", "count"):
            parts[column.name] = column.to_numpy().astype("f4" if column.name == "duration" else "i4")
    return Log.from_codes(**parts)
