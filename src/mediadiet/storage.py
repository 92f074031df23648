"""Writing that is all or nothing, so that Ctrl-C, a kill or a full disk leaves earlier results whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polars.exceptions import PolarsError

from mediadiet.errors import InputError


def check_place(target: str | os.PathLike[str]) -> None:
    """Refuse a place that cannot be written, before the work that is meant for it."""
    nearest = next((path for path in Path(target).resolve().parents if os.path.lexists(path)), Path())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {target}: {nearest} is not a writable folder. Choose another place.")


@contextmanager
def replacing(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path at which to write a file or folder, which then takes the place of `target`."""
    final = Path(target).resolve()
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{final.name}.", dir=final.parent))
        draft, earlier = scratch / final.name, scratch / f"{final.name}.earlier"
        try:
            yield draft
            if draft.is_dir() and final.is_dir():  # Unlike a file, a folder cannot be renamed over another.
                final.rename(earlier)
            draft.replace(final)
        finally:
            if earlier.exists() and not final.exists():
                earlier.rename(final)
            shutil.rmtree(scratch, ignore_errors=True)
    except (OSError, PolarsError) as error:
        if isinstance(error, PolarsError) and "os error" not in str(error):  # Polars wraps a full disk.
            raise
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot write {target}: {cause}. Free some space or choose another place."
        ) from error
