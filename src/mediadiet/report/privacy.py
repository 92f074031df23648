"""What keeps a result folder safe to send: it names no item that fewer than five people saw.

A URL such as `mail/inbox/<an address>` can identify its reader. The figures count such items like any other,
and on the way to the disk each gets an alias. One that the items table lists is public, and keeps its name.
"""

import hashlib
import re
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self, TypeVar, cast

import numpy as np
import polars as pl

from mediadiet.data.log import Log
from mediadiet.data.read.sites import site_keys
from mediadiet.data.shards import Shards, item_reach
from mediadiet.data.side_table import SideTable
from mediadiet.data.stats import LogStats
from mediadiet.embedding.vectors import Vectors
from mediadiet.network.network import Network
from mediadiet.settings.base import MIN_NAMED_REACH
from mediadiet.text import printable

T = TypeVar("T")

PER_USER_WARNING = (
    "These results were saved with --per-user, so they can name people, and items that fewer than five "
    "people saw. Save them without it before sending them to others."
)

# An address or a code. Anything else, such as a film called "It" or "1917", could be our word or figure.
_ADDRESS = r"\p{L}[/@.:=?#]+\w|\w[/@.:=?#]+\p{L}|\w{3}\p{L}[_-]?\d{2}"
_PUNCTUATION = ".,;:!?()[]'\"“”‘’"


@dataclass(frozen=True, eq=False)
class Aliases:
    """What to write in place of each rare item and outlet. Without any, it changes nothing."""

    items: dict[str, str]
    outlets: dict[str, str]
    named_items: pl.Series | None = None  # the log's other items

    @classmethod
    def none(cls) -> Self:
        """For `--per-user`, and for an overlap table, which holds no one to identify."""
        return cls({}, {})

    @classmethod
    def of(cls, source: Shards | Log | Network) -> Self:
        """A network that was built earlier has only its sample to count in, which errs on the safe side."""
        if isinstance(source, Network):
            if source.audience is None or source.source is None:
                return cls.none()
            stats, outlets = source.source, item_reach(source.audience.log)
            ids = source.outlets.rename("item").to_frame()
            outlets = ids.join(outlets, "item", "full", coalesce=True).fill_null(0).sort("item")
            return cls._of_reach(stats, outlets if stats.outlets is None else outlets.clear(), outlets)
        if isinstance(source, Log):
            return cls._of_reach(source.stats, item_reach(source), item_reach(source.by_outlet()))
        items = outlets = pl.DataFrame({"item": source.stats.items, "reach": source.reach})
        if source.stats.outlets is not None:
            outlets = source.outlet_count.reach
        return cls._of_reach(source.stats, items, outlets)

    @classmethod
    def _of_reach(cls, stats: LogStats, items: pl.DataFrame, outlets: pl.DataFrame) -> Self:
        rare = _rare(items, stats.item_table)
        of_items = of_outlets = _numbered(rare, "item")
        if stats.outlets is not None:
            from_items_table = "outlet" not in stats.origin.columns
            of_outlets = {} if from_items_table else _numbered(_rare(outlets, stats.outlet_table), "outlet")
        return cls(of_items, of_outlets, items["item"].filter(~items["item"].is_in(rare.implode())))

    def applied(self, value: T) -> T:
        """A copy of a table, a summary, a page or any nesting of them, with aliases for the rare names.

        In a column or key such as `item`, `outlet_a` or `titles`, every rare name is replaced. In any other
        text, those are that look like an address or a code; sentences choose the rest by reach themselves.
        """
        return cast(T, self._walk(value, {})) if self.items or self.outlets else value

    @property
    def explanation(self) -> list[str]:
        """For whoever is sent the results, and meets an alias in them."""
        noun = "outlet" if self.outlets and not self.items else "item"
        sentence = (
            f"An {noun} that fewer than five people saw could identify them. Unless the table of items lists "
            f"it, these results call it by an alias such as “(rare {noun} 1)”. It counts in every figure."
        )
        return [sentence] if self.items or self.outlets else []

    def without_rare(self, vectors: Vectors) -> Vectors:
        """A vector under an alias could not be looked up, and would still be its few users' profile."""
        if self.named_items is None:
            return vectors
        return vectors.where(vectors.items.is_in(self.named_items.implode()).arg_true().to_numpy())

    def _walk(self, value: Any, names: dict[str, str]) -> Any:
        if isinstance(value, str):
            return names.get(value) or (self._text(value) if self._addresses else value)
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, dict):
            return {
                self._walk(key, {}): self._walk(part, self._names(key, value)) for key, part in value.items()
            }
        if isinstance(value, list | tuple):
            parts = [self._walk(part, names) for part in value]
            return getattr(value, "_make", type(value))(parts)  # `_make` builds a named tuple.
        if isinstance(value, pl.DataFrame):
            table = value.with_columns(
                self._column(part, self._names(part.name, value.columns)) for part in value
            )
            by_id = value.schema.get("item") == pl.String and value["item"].is_sorted()
            return _aliases_last(table, value["item"]) if by_id else table
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: self._walk(getattr(value, f.name), {}) for f in fields(value)})
        return value

    def _names(self, column: Any, columns: Any) -> dict[str, str]:
        """The aliases for a column's whole cells. A title is that of the item or outlet in its row."""
        if (noun := _noun(column)) is None:
            return {}
        if noun == "title":
            noun = next((name for name in ("item", "outlet") if name in columns), noun)
        return {"item": self.items, "outlet": self.outlets}.get(noun, self._either)

    def _column(self, column: pl.Series, names: dict[str, str]) -> pl.Series:
        if column.dtype in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        if column.dtype == pl.String:
            column = column.replace(names) if names else column
            texts = column.drop_nulls().unique().to_list() if self._addresses else []
            return column.replace({text: alias for text in texts if (alias := self._text(text)) != text})
        if column.dtype == pl.List(pl.String):
            return pl.Series(column.name, self._walk(column.to_list(), names), column.dtype)
        return column

    def _text(self, text: str) -> str:
        def alias(found: re.Match[str]) -> str:
            word = found[0].strip(_PUNCTUATION)
            return self._addresses.get(found[0]) or found[0].replace(word, self._addresses.get(word, word))

        return self._addresses.get(text) or re.sub(r"\S+", alias, text)

    @cached_property
    def _either(self) -> dict[str, str]:
        return self.items | self.outlets

    @cached_property
    def _addresses(self) -> dict[str, str]:
        names = pl.Series(list(self._either), dtype=pl.String)
        addresses = names.filter(names.str.contains(_ADDRESS))
        return {spelling: self._either[name] for name in addresses for spelling in (name, printable(name))}


@lru_cache(maxsize=1000)
def _noun(column: Any) -> str | None:
    """`item`, `outlet` or `title`, for a column that holds such names."""
    found = re.fullmatch(r"(item|outlet|title)s?(_\w+)?", str(column).lower())
    return None if found is None else found[1]


def _rare(reach: pl.DataFrame, table: SideTable | None) -> pl.Series:
    """The ids with too few people that the table does not list. To list a site is not to list its pages."""
    ids = reach.filter(pl.col("reach") < MIN_NAMED_REACH)["item"]
    if table is None or ids.is_empty():
        return ids
    listed = site_keys(ids).is_in(table.ids.implode()) if table.sites else table.rows_of(ids).is_not_null()
    return ids.filter(~listed)


def _numbered(ids: pl.Series, noun: str) -> dict[str, str]:
    """The numbers are shuffled, by a seed that only the ids give: in order, they would hint at spellings."""
    seed = hashlib.sha256(ids.str.join("\n").item().encode()).digest()
    numbers = np.random.default_rng(list(seed)).permutation(len(ids)) + 1
    return {name: f"(rare {noun} {number})" for name, number in zip(ids, numbers.tolist(), strict=True)}


def _aliases_last(table: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """For a table that was in order of `ids`. Between the items 101 and 103, an alias would hide nothing."""
    number = pl.when(pl.col("item") != ids).then(pl.col("item").str.extract(r"(\d+)\)$").cast(pl.Int64))
    return table.sort(number, maintain_order=True)
