"""The command line: the only code that prints. Commands import the library only when they run."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Annotated, TextIO

import typer

from mediadiet.cli import answers, items, simulations
from mediadiet.errors import MediadietError
from mediadiet.memory import share_freed_memory
from mediadiet.signals import stopping_cleanly
from mediadiet.version import __version__

app = typer.Typer(
    help="Measure selective exposure: audience camps, narrowing diets, and what goes with widening.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    simulations.demo,
    answers.inspect,
    answers.analyze,
    answers.communities,
    answers.diversity,
    answers.compare,
    answers.slant,
    items.embed,
    items.similar,
    simulations.benchmark,
):
    app.command()(command)
app.add_typer(simulations.simulate, name="simulate")


@app.callback(invoke_without_command=True)
def _version(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        typer.echo(f"mediadiet {__version__}")
        raise typer.Exit


def main() -> None:
    """Run the command line. A mistake of the user's ends in one message and status 2."""
    gc.set_threshold(50_000)  # At the usual 700, collecting takes a sixth of the time that imports do.
    share_freed_memory()
    atexit.register(gc.freeze)  # Collecting Numba's objects on the way out would take a third of a second.
    sys.stdout, sys.stderr = _tolerant(sys.stdout), _tolerant(sys.stderr)
    try:
        with stopping_cleanly():
            try:
                app(prog_name="mediadiet")
            finally:
                sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        sys.exit(1)
    except (MediadietError, MemoryError, OSError) as error:
        from mediadiet.cli.terminal import say

        say(f"Error: {_cause(error)}".split("\n"), to=sys.stderr)
        sys.exit(2)
    finally:
        _drop_unwritable(sys.stdout)
        _drop_unwritable(sys.stderr)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Try --shards or a lower --max-outlets, or a larger machine."
    if isinstance(error, OSError):
        place = error.filename or "the output"
        return f"Cannot use {place}: {error.strerror or error}. Free some space, or choose another place."
    return str(error)


def _tolerant(stream: TextIO | None) -> TextIO:
    """A stream that spells out what its encoding lacks. One that was closed takes everything and drops it."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return stream or io.StringIO()


def _drop_unwritable(stream: TextIO) -> None:
    """Or else Python tries once more on its way out, and prints a traceback."""
    try:
        stream.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
