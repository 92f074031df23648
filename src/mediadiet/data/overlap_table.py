"""Tables of audience overlap: a list of pairs, or a square matrix."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mediadiet.arrays import Floats
from mediadiet.data import names
from mediadiet.data.account import Account
from mediadiet.data.cells import as_ids, blank, tidy
from mediadiet.data.formats.header import Expected
from mediadiet.data.grids import check_whole, number_grid, refuse_rows
from mediadiet.data.sources import find_source
from mediadiet.data.table import TOTAL_LABELS, Table
from mediadiet.errors import InputError
from mediadiet.settings.network import MAX_OUTLETS

SAME = 1e-6  # Two values for one pair agree if they differ by no more than this share.


class Overlaps(NamedTuple):
    """Outlets in sorted order, and a symmetric matrix over them with NaN where the table says nothing."""

    name: str
    outlets: pl.Series
    values: Floats


def read_overlap_table(source: Any) -> Overlaps:
    """Read pairs or a matrix. A pair may be given in either direction or in both."""
    expected = Expected(names.known(names.OVERLAP, *names.PAIR_ENDS) - {"a", "b", "n"})
    table, account = find_source(source, "the overlap table").only_table(expected), Account()
    rows = table.whole(account)
    check_whole(account)
    outlets, values = _matrix(table, rows) or _pairs(table, rows)
    _check_agreement(table, outlets, values, values.T)
    return Overlaps(table.name, outlets, np.fmax(values, values.T))


def check_outlets(name: str, count: int) -> None:
    """Refuse more outlets than a network can have."""
    if count > MAX_OUTLETS:
        raise InputError(f"{name} has {count:,} outlets; the limit is {MAX_OUTLETS:,}. Keep the largest.")


def _ids(table: Table, rows: pl.DataFrame, position: int) -> pl.Series:
    ids = tidy(as_ids(rows[str(position)], table.name)).rename("outlet")
    refuse_rows(table, rows, blank(ids), "names no outlet. Fill it in, or remove the row")
    return ids


def _matrix(table: Table, rows: pl.DataFrame) -> tuple[pl.Series, Floats] | None:
    """The matrix, if the header names the same outlets as the first column, or the table is a bare square."""
    header = tidy(pl.Series("outlet", table.header))
    labels = tidy(as_ids(rows["0"], table.name))
    if not table.named:
        return None
    if header[1:].is_in(labels.implode()).sum() * 2 > len(header) - 1:
        down, start = _ids(table, rows, 0), 1
    elif (
        len(rows) == len(header)
        and all(_numeric(table, at) for at in range(len(header)))
        and not _ends(table)
    ):
        down, start = header, 0
    else:
        return None
    positions = [
        position
        for position, name in enumerate(header)
        if position >= start and name and (name in down or names.name_key(name) not in TOTAL_LABELS)
    ]
    across = header.gather(positions)
    for side in (down, across):
        if len(twice := side.filter(side.is_duplicated())):
            raise InputError(
                f"{table.name} lists the outlet {twice[0]!r} twice. Keep one row and one column."
            )
    # A triangle without its diagonal lacks one outlet's row and another's column, but no more.
    lonely = max(
        down.filter(~down.is_in(across.implode())), across.filter(~across.is_in(down.implode())), key=len
    )
    outlets = pl.concat([down, across]).unique().sort()
    check_outlets(table.name, len(outlets))
    values = np.full((len(outlets), len(outlets)), np.nan)
    values[np.ix_(outlets.search_sorted(down), outlets.search_sorted(across))] = number_grid(
        table, rows, positions
    )
    if len(lonely) > 1 or (len(lonely) and not np.isnan(values.diagonal()).all()):
        raise InputError(
            f"In {table.name}, {lonely[0]!r} has a row or a column but not both. Name the same outlets in each."
        )
    order = outlets.search_sorted(pl.concat([down, across]).unique(maintain_order=True)).to_numpy()
    return outlets, _without_padding(values, order)


def _without_padding(values: Floats, order: Any) -> Floats:
    """A triangular matrix may have zeros, not blanks, on its empty side. `order` is that of the file's rows."""
    rank = np.argsort(order)
    above = rank[:, None] < rank[None, :]
    for side in (above, above.T):
        if not np.nan_to_num(values[side]).any():
            values[side] = np.nan
            break
    return values


def _numeric(table: Table, position: int) -> bool:
    texts = table.texts(position)
    return texts.str.contains(r"^[+-]?[.,]?\d[\d\s.,'eE+-]*$").sum() * 2 >= len(texts)


def _ends(table: Table) -> list[int]:
    """The two columns of outlets, if their names tell."""
    found = [names.best_named(table.header, ranking) for ranking in names.PAIR_ENDS]
    named = all(len(end) == 1 for end in found) and names.best_named(table.header, names.OVERLAP)
    return [end[0] for end in found] if named else []


def _pairs(table: Table, rows: pl.DataFrame) -> tuple[pl.Series, Floats]:
    present = [position for position, name in enumerate(table.header) if name and len(table.texts(position))]
    value = names.best_named(table.header, names.OVERLAP)
    others = [position for position in present if position not in value]
    words = [position for position in others if not _numeric(table, position)]
    ends = _ends(table) or (words if len(words) == 2 else others[:2] if len(present) == 3 else [])
    value = value or [position for position in others if position not in ends]
    if len(ends) != 2 or len(value) != 1:
        raise InputError(
            f"{table.name} is neither a square matrix nor a list of pairs with the columns outlet_a, outlet_b "
            f"and overlap. Its columns are: {table.listing()}."
        )
    a, b = (_ids(table, rows, end) for end in ends)
    overlap = number_grid(table, rows, value)[:, 0]
    unknown = pl.Series(np.isnan(overlap)) & (a != b)
    refuse_rows(table, rows, unknown, "has no overlap for {} and {}. Write a number, or remove the row", a, b)
    outlets = pl.concat([a, b]).unique().sort()
    check_outlets(table.name, len(outlets))
    cells = outlets.search_sorted(a).to_numpy(), outlets.search_sorted(b).to_numpy()
    low, high = np.full((2, len(outlets), len(outlets)), np.nan)
    np.fmin.at(low, cells, overlap)
    np.fmax.at(high, cells, overlap)
    _check_agreement(table, outlets, low, high)
    return outlets, high


def _check_agreement(table: Table, outlets: pl.Series, one: Floats, other: Floats) -> None:
    for a, b in np.argwhere(one < 0)[:1].tolist():
        raise InputError(
            f"{table.name} gives {outlets[a]!r} and {outlets[b]!r} a negative overlap, {one[a, b]:g}. Correct it."
        )
    for a, b in np.argwhere(np.abs(one - other) > SAME * np.abs(one))[:1].tolist():
        raise InputError(
            f"{table.name} gives two values for {outlets[a]!r} and {outlets[b]!r}: {one[a, b]:.10g} and "
            f"{other[a, b]:.10g}. Keep one. Overlap is a number of people, the same in both directions."
        )
