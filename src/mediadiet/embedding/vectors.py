"""Item vectors: their neighbours, and their file."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from mediadiet.arrays import Floats, Ints
from mediadiet.data.inputs import TableSource
from mediadiet.data.side_table import read_items
from mediadiet.data.vector_table import read_vector_table
from mediadiet.errors import InputError, TooLittleData
from mediadiet.results import Result, plain
from mediadiet.settings.base import accepts
from mediadiet.settings.embedding import NeighbourSettings
from mediadiet.settings.output import FORMAT
from mediadiet.storage import NOTES, VECTORS_FILE, replacing, saved_notes
from mediadiet.text import counted

HELD_OUT = "held_out"  # The column of that name.
SHOWN_MATCHES = 8  # Titles listed when a search fits several.


@dataclass(frozen=True, eq=False, repr=False)
class Vectors(Result):
    """Row `i` of `values` is the vector of `items[i]`.

    Vectors that mediadiet learned note each item's `reach` in their log. They also have
    `held_out`, items by folds by axes: the vectors with which each fold of users, dealt by `seed`, was
    measured.
    """

    items: pl.Series
    values: Floats
    reach: Ints | None = None
    titles: pl.Series | None = None
    held_out: Floats | None = None
    seed: int = 0

    @accepts(NeighbourSettings)
    def similar(
        self,
        item: str | int,
        *,
        # Settings. scripts/sync_settings.py writes these from settings/.
        top: int = 10,
    ) -> pl.DataFrame:
        """The items nearest to one, by cosine similarity.

        Parameters:
            item: An id, a title, or a part of exactly one title.
            top: Number of items to list.
        """
        options = dict(locals())
        row = self._find(str(item))
        units = unit_rows(self.values)
        similarity = units @ units[row]
        order = np.argsort(-similarity, kind="stable")
        nearest = order[order != row][: NeighbourSettings.pick(options).top]
        columns = {"item": self.items, "title": self.titles, "similarity": similarity}
        return pl.DataFrame({name: column[nearest] for name, column in columns.items() if column is not None})

    def where(self, rows: Ints) -> Self:
        """These rows alone."""
        columns = {name: getattr(self, name) for name in ("items", "values", "reach", "titles", "held_out")}
        return replace(self, **{name: part[rows] for name, part in columns.items() if part is not None})

    def usable(self) -> Self:
        """Without the vectors that have no direction. Raises TooLittleData if none is left."""
        rows = np.flatnonzero(np.isfinite(self.values).all(axis=1) & self.values.any(axis=1))
        if not len(rows):
            raise TooLittleData("No item has a usable vector. Check --vectors; zeros do not count.")
        return self.where(rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Parquet file with the columns `item` and `vector`."""
        with replacing(path) as draft:
            self.write(draft)

    def write(self, path: Path) -> None:
        """Write in place. The file notes each item's reach, by which a log knows vectors learned from it."""
        notes = plain({"format": FORMAT, "reach": self.reach, "seed": self.seed})
        folds = [] if self.held_out is None else [pl.Series(HELD_OUT, self.held_out)]
        self.table.with_columns(folds).write_parquet(path, metadata={NOTES: json.dumps(notes)})

    @property
    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"item": self.items, "vector": pl.Series(self.values)})

    @property
    def summary(self) -> dict[str, Any]:
        return {"items": len(self.items), "dimensions": self.values.shape[1]}

    @property
    def findings(self) -> list[str]:
        return [f"Vectors of {self.values.shape[1]} dimensions for {counted(len(self.items), 'item')}."]

    def _find(self, wanted: str) -> int:
        row = self.items.index_of(wanted)
        if row is not None:
            return row
        if self.titles is None:
            raise InputError(
                f"No item has the id {wanted!r}. To search by title, give the items table (--items)."
            )
        titles, folded = self.titles.str.to_lowercase(), wanted.strip().lower()
        rows = (titles == folded).arg_true()
        if rows.is_empty():
            rows = titles.str.contains(folded, literal=True).arg_true()
        if rows.is_empty():
            raise InputError(
                f"No item with a vector has {wanted!r} as its id or in its title. Try a shorter part."
            )
        if len(rows) > 1:
            shown = "; ".join(
                f"{self.titles[row]} (id {self.items[row]})" for row in rows.head(SHOWN_MATCHES)
            )
            raise InputError(
                f"{len(rows):,} titles fit {wanted!r}, such as {shown}. Give the whole title or the id."
            )
        return int(rows[0])


def read_vectors(path: TableSource, *, items: TableSource | None = None) -> Vectors:
    """Read saved vectors, or any table with an id and one column for each dimension.

    Parameters:
        path: A file, a frame, or the result folder of an earlier run.
        items: A table with titles, which `Vectors.similar` can then search and show.
    """
    if isinstance(path, str | os.PathLike) and (Path(path) / VECTORS_FILE).is_file():
        path = Path(path) / VECTORS_FILE
    ids, values, _ = read_vector_table(path)
    notes = saved_notes(path) or {}
    reach, held_out = notes.get("reach"), None
    if notes and isinstance(path, str | os.PathLike):
        with Path(path).open("rb") as file:
            columns = pl.read_parquet(file)
        held_out = columns[HELD_OUT].to_numpy() if HELD_OUT in columns.columns else None
    titles = None if items is None else read_items(items, ids=ids).titles(ids)
    return Vectors(
        ids, values, None if reach is None else np.array(reach), titles, held_out, notes.get("seed", 0)
    )


def as_vectors(vectors: Vectors | TableSource | None, category: str | None) -> Vectors | None:
    """What a user gave as `vectors`, read if it is a file or a frame."""
    if vectors is not None and category is not None:
        raise InputError("--category and --vectors both say how alike items are. Give one of them.")
    return vectors if vectors is None or isinstance(vectors, Vectors) else read_vectors(vectors)


def unit_rows(values: Floats) -> Floats:
    """Each row scaled to length 1; a row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
    units: Floats = values / np.where(lengths > 0, lengths, 1)[:, None]
    return units
