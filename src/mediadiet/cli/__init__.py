"""The command line: the only code that prints. Commands import the library only when they run."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import typer

from mediadiet.cli import answers, items, simulations
from mediadiet.errors import MediadietError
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
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Like Ctrl-C, so that drafts are cleared away.
    atexit.register(gc.freeze)  # Collecting Numba's objects on the way out would take a third of a second.
    try:
        app(prog_name="mediadiet")
    except (MediadietError, MemoryError) as error:
        from mediadiet.cli.terminal import say

        memory = "Out of memory. Try --shards or a lower --max-outlets, or a larger machine."
        say(f"Error: {memory if isinstance(error, MemoryError) else error}".split("\n"), to=sys.stderr)
        sys.exit(2)
