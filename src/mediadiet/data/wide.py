"""A people-by-outlets table, as surveys give, turned into one row for each user and outlet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from mediadiet.data import names
from mediadiet.data.account import NO_VISITS, Account
from mediadiet.data.cells import as_ids, as_text, missing, parse_numbers
from mediadiet.data.roles import given_column, named_column
from mediadiet.data.table import SAMPLE_ROWS, SHOWN_COLUMNS, Table
from mediadiet.errors import InputError
from mediadiet.results import printable

ANSWERS = dict.fromkeys(("yes", "y", "true", "x", "checked", "selected"), "1")
ANSWERS |= dict.fromkeys(("no", "n", "false", "unchecked", "not selected"), "0")
# Numbers that describe the person, not their visits.
TRAITS = (
    "age weight weights wt survey_weight gender sex income education wave year region party ideology group id"
)
TRAITS += " total sum " + names.TIME_NAMES


def lengthen(table: Table, user: str | int | None) -> tuple[Table, list[str]]:
    """The table with the columns user, item and count, and a note on the columns that are no outlets."""
    if not table.named:
        raise InputError(f"{table.name} has no header. With --wide, its first row must name the outlets.")
    at = given_column(table, "user", user) if user is not None else named_column(table, "user", []) or 0
    dropped = Account()
    rows = table.whole(dropped)
    ids = as_ids(rows[str(at)], table.name)
    parts, others = [], []
    for position, name in enumerate(table.header):
        if position == at:
            continue
        counts = (
            _counts(rows[str(position)], table, name) if name and not names.is_one_of(name, TRAITS) else None
        )
        if counts is not None:
            part = pl.DataFrame({"0": ids, "2": counts, "line": rows["line"]}).drop_nulls("2")
            parts.append(part.select("0", pl.lit(name).alias("1"), "2", "line"))
        elif name:
            others.append(name)
    if not parts:
        raise InputError(
            f"No column of {table.name} holds counts, 0 and 1, or yes and no, as --wide needs. "
            f"Its columns are: {table.listing()}."
        )
    long = pl.concat(parts)
    dropped.drop(NO_VISITS, table.place, rows.filter(~rows["line"].is_in(long["line"].implode())))

    def read(positions: Sequence[int], account: Account) -> Iterator[pl.DataFrame]:
        account.add(dropped)
        yield long

    shown = printable(", ".join(others[:SHOWN_COLUMNS]))
    notes = [f"These columns of {table.name} were not read as outlets: {shown}."] if others else []
    header, sample = ["user", "item", "count"], long.head(SAMPLE_ROWS)
    return replace(table, header=header, sample=sample, read=read, separator=",", rows=len(long)), notes


def _counts(cells: pl.Series, table: Table, name: str) -> pl.Series | None:
    """A column's visits as text, null where there are none; or None if it mostly holds something else."""
    text = as_text(cells).str.strip_chars().str.to_lowercase().replace(ANSWERS)
    text = text.set(missing(text), None)
    numbers = parse_numbers(text, f"column {name!r} of {table.name}", table.separator, whole=True)
    if (numbers == numbers.floor()).sum() * 2 < text.count():
        return None
    # Surveys code a refusal as a negative number. Other text stays, to be counted as unreadable.
    return as_text(numbers).fill_null(text).set((numbers <= 0).fill_null(False), None)
