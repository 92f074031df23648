"""A log too large for memory, split by user into scratch files."""

import itertools
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl

from mediadiet.data.assembly import Assembly, origin_of
from mediadiet.data.joining import join, read_tables
from mediadiet.data.log import Log, Origin
from mediadiet.data.read.cells import tidy_ids
from mediadiet.data.read.cleaning import Reading, ReadingPlan
from mediadiet.data.read.sources import SourcePart, find_source
from mediadiet.data.reader import ahead, carry_out, check_reading
from mediadiet.data.selection import Selection
from mediadiet.data.side_table import SideTable
from mediadiet.errors import InputError
from mediadiet.execution import run_tasks
from mediadiet.settings.base import RunSettings
from mediadiet.settings.reading import ReadingSettings

HELD_ROWS = 4_000_000  # A task writes whenever it holds this many: files of a fair size, in little memory.


@dataclass(frozen=True, eq=False)
class ScratchFiles:
    """Arrow files in `folder`, each user's rows all in one shard. It is small enough to send."""

    folder: Path
    numbers: list[int]  # of the shards that have rows
    plan: ReadingPlan
    origin: Origin
    dropped: dict[str, int]  # rows in no shard, by reason
    selection: Selection
    item_table: SideTable | None = None
    user_table: SideTable | None = None

    def load(self, shard: int) -> Log:
        """One shard's log, perhaps without rows. Its `dropped` counts only what was left out after reading.

        Numbering the ids is most of the work, so the first load keeps its result for the later ones.
        """
        ready = self.folder / f"{shard}.log"
        if ready.is_file():
            with ready.open("rb") as saved:
                kept: Log = pickle.load(saved)
            return replace(kept, user_table=self.user_table)
        log = self.selection.apply(
            join(self.rows(shard), self.item_table, self.user_table, self.plan.settings)
        )
        draft = ready.with_suffix(f".{uuid4().hex}")  # A task may be killed, or run twice at once.
        with _writing(self.folder):
            with draft.open("wb") as file:
                pickle.dump(replace(log, user_table=None), file, pickle.HIGHEST_PROTOCOL)
            draft.replace(ready)
        return log

    def rows(self, shard: int, files: int | None = None) -> Log:
        """One shard, or its first files, as read."""
        if not self.folder.is_dir():
            raise InputError(f"A worker cannot see {self.folder}. Choose a scratch folder that all share.")
        paths = sorted((self.folder / str(shard)).glob("*.arrow"))[:files]
        rows = _joined([pl.read_ipc(path.read_bytes()) for path in paths])
        assembly = Assembly(self.plan, len(rows))
        assembly.add(rows)
        return assembly.finish(origin=self.origin)


def estimate_rows(source: Any, settings: ReadingSettings) -> int:
    """Roughly how many rows a log has, from its first file and the sizes of the others."""
    if settings.wide:  # A survey is small, and read whole.
        return 0
    return ReadingPlan.of(find_source(source, "the log", settings.encoding), settings).estimated_rows


def split_log(
    source: Any,
    scratch: Path,
    count: int,
    settings: ReadingSettings,
    selection: Selection,
    run: RunSettings,
    *,
    items: Any = None,
    users: Any = None,
) -> ScratchFiles:
    """Split a log into `count` shards under `scratch`, which the caller removes, with one task for each file.

    On a cluster, every worker must see the files and `scratch` at the same paths.
    """
    folder = scratch.absolute() / "shards"

    def split(plan: ReadingPlan, reading: Reading) -> None:
        shutil.rmtree(folder, ignore_errors=True)  # An earlier reading may have been found wrong.
        folder.mkdir(parents=True)
        tasks = list(enumerate(plan.source.parts))
        for part in run_tasks(
            _split_part, tasks, run, label="Splitting the log", shared=(plan, folder, count)
        ):
            reading.add(part)

    _, plan, reading = carry_out(source, settings, items, split)
    check_reading(plan, reading)
    dropped = dict(sorted(reading.account.dropped.items()))
    numbers = sorted(int(path.name) for path in folder.iterdir())
    shards = ScratchFiles(folder, numbers, plan, origin_of(plan, reading), dropped, selection)
    users = plan.source.survey if users is None else users
    if items is None and users is None:
        return shards
    some = shards.rows(shards.numbers[0], files=1)
    item_table, user_table = read_tables(some, items, users)
    return replace(shards, item_table=item_table, user_table=user_table)


def _split_part(plan: ReadingPlan, folder: Path, count: int, task: tuple[int, SourcePart]) -> Reading:
    (index, part), reading = task, Reading()
    held: list[pl.DataFrame] = []
    writes = itertools.count()

    def write() -> None:
        rows = _joined(held)
        held.clear()
        number = next(writes)
        rows = rows.with_columns(shard=_shard_of(rows["user"], count))
        for (shard,), piece in rows.partition_by("shard", as_dict=True, include_key=False).items():
            # The name depends on the rows alone, so a task that runs again overwrites its own files.
            path = folder / str(shard) / f"{index}-{number}.arrow"
            with _writing(folder):
                path.parent.mkdir(exist_ok=True)
                piece.write_ipc(path)

    for rows in ahead(plan.rows(part, reading)):
        ids = [rows[role] for role in ("user", "item") if rows.schema.get(role, pl.String).is_integer()]
        held.append(rows.with_columns(column.shrink_dtype() for column in ids))
        if sum(map(len, held)) >= HELD_ROWS:
            write()
    if held:
        write()
    return reading


def _joined(batches: list[pl.DataFrame]) -> pl.DataFrame:
    """Ids become text if any batch has them as text."""
    return pl.concat(batches, how="vertical_relaxed")


def _shard_of(users: pl.Series, count: int) -> pl.Series:
    """A user may come as a number in one batch and as text in another, so digits go by their value."""
    texts = None if users.dtype.is_integer() else tidy_ids(users)
    numbers = (users if texts is None else texts).cast(pl.Int128, strict=False)
    hashes = numbers.hash() if texts is None else numbers.hash().zip_with(numbers.is_not_null(), texts.hash())
    return (hashes % count).cast(pl.UInt32)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"Cannot write to {folder}: {error}. Choose a scratch folder with room, which all workers share."
        ) from error
