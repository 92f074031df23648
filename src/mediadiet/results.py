"""What every result has in common: a table, a summary, and findings in plain words."""

import json
import math
import re
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\ufffe\uffff]")


class Result:
    """Base of the results, each a `@dataclass(frozen=True, eq=False, repr=False)`."""

    @property
    def table(self) -> pl.DataFrame:
        """The main table, with the user's own ids as text."""
        raise NotImplementedError

    @property
    def summary(self) -> dict[str, Any]:
        """The figures that go into `summary.json`, as plain Python values."""
        raise NotImplementedError

    @property
    def findings(self) -> list[str]:
        """The result in a few plain sentences, the answer first. The terminal and the report show these."""
        raise NotImplementedError

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables for the result folder, by file name. None holds a user's id."""
        return {}

    @property
    def warnings(self) -> list[str]:
        """What a reader should know before trusting the result."""
        return []

    def __repr__(self) -> str:
        return printable("\n".join(self.findings), keep="\n")

    def _repr_html_(self) -> str:
        # The one import that points up: only a notebook calls this.
        return str(import_module("mediadiet.report.notebook").display(self))


def plain(value: Any) -> Any:
    """A nested value as strict JSON allows it: NumPy scalars unwrapped, NaN and infinity as None."""
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(part) for part in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(summary: dict[str, Any]) -> str:
    """A summary as the text of `summary.json`."""
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"


def printable(text: str, keep: str = "") -> str:
    """`text` with its control characters spelled out, so a label cannot steer a terminal or break XML."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else _spelled(ord(found[0])), text)


def _spelled(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """A number with its noun: `1 outlet`, `2,000 outlets`."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def p_text(p: float) -> str:
    """A p-value as a paper would print it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
