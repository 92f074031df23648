"""The result folder. It appears whole or not at all, and never costs the user a file of their own."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from mediadiet.errors import InputError
from mediadiet.report.workbook import write_workbook
from mediadiet.results import as_json
from mediadiet.storage import check_place, replacing

MANIFEST = ".mediadiet"  # Marks a folder as ours, and lists the files in it that we wrote.


def check_folder(target: str | os.PathLike[str]) -> None:
    """Refuse a place that results may not go to. Call this before the work, too."""
    folder = Path(target).resolve()
    if Path.cwd().is_relative_to(folder):
        raise InputError(
            f"{target} is or holds the current folder, which cannot be replaced. Name a new one."
        )
    check_place(target)
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not (folder / MANIFEST).is_file()):
        raise InputError(
            f"{target} exists and is not a folder that mediadiet wrote. Name a new or empty one."
        )


@contextmanager
def result_folder(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder to fill. It then replaces `target`, keeping whatever the user added there."""
    check_folder(target)
    with replacing(target) as draft:
        draft.mkdir()
        yield draft
        # A simulated log is left off the list, so that analyzing it into its own folder does not remove it.
        ours = [path.relative_to(draft).as_posix() for path in _files(draft) if path.suffix != ".csv"]
        (draft / MANIFEST).write_text("\n".join([MANIFEST, *ours, ""]), "utf-8")
        _carry_over(Path(target), draft)


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    """Write `summary.json`."""
    (folder / "summary.json").write_text(as_json(summary), "utf-8")


def write_tables(folder: Path, summary: dict[str, Any], tables: dict[str, pl.DataFrame]) -> None:
    """Write `summary.json`, `tables/` and `tables.xlsx`."""
    write_summary(folder, summary)
    (folder / "tables").mkdir()
    for name, table in tables.items():
        table.write_parquet(folder / "tables" / f"{name}.parquet")
    write_workbook(tables, folder / "tables.xlsx")


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _carry_over(earlier: Path, draft: Path) -> None:
    if not (earlier / MANIFEST).is_file():
        return
    ours = set((earlier / MANIFEST).read_text("utf-8").splitlines())
    for path in _files(earlier):
        name = path.relative_to(earlier)
        if name.as_posix() not in ours and not (draft / name).exists():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, draft / name, follow_symlinks=False)
