"""Writing that is all or nothing, so that Ctrl-C, a kill or a full disk leaves earlier results whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polars.exceptions import PolarsError

from mediadiet.errors import InputError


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
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot write {target}: {cause}. Free some space or choose another place."
        ) from error
