"""The command line. Commands import the API only when they run, so that --help is quick."""

import gc
import logging
import sys
from typing import Annotated

import typer

from .. import __version__
from ..errors import InputError
from ..terminal import printable, printable_output
from . import corpora
from .compare import compare
from .convert import convert
from .diagnose import diagnose
from .drift import drift
from .evaluate import evaluate
from .safety import abandon_threads, exit_on_signals, is_out_of_memory
from .suggest import suggest
from .tag import discard_output, tag
from .train import train

_OUT_OF_MEMORY = (
    "Error: Out of memory. Give less data or shorter texts at a time, use fewer --processes or "
    "--threads, or run on a larger machine."
)

app = typer.Typer(
    help="Adapt spaCy taggers, entity recognisers and text classifiers to your own text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
# Typer's own help and errors have colours, so only the commands' output is filtered.
for _command in (train, evaluate, tag, compare, diagnose, suggest, drift, convert):
    app.command(no_args_is_help=True)(printable_output()(_command))
app.add_typer(corpora.app, name="corpora")


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        typer.echo(f"spacy-da {__version__}")
        raise typer.Exit


class _Messages(logging.Handler):
    """Looks up stderr each time, since a progress display takes it over."""

    last = ""  # a search may give the same warning at each fit

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() == self.last or getattr(record, "is_in_verdict", False):
            return
        self.last = record.getMessage()
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    logger = logging.getLogger("spacy_da")
    logger.setLevel(logging.INFO)
    logger.addHandler(messages := _Messages())
    try:
        app(arguments, prog_name="spacy-da")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        if is_out_of_memory(error):
            sys.exit(_OUT_OF_MEMORY)
        if not isinstance(error, OSError):
            raise
        try:
            sys.stdout.flush()
        except OSError:  # such as a full disk behind stdout
            discard_output()
        sys.exit(printable(f"Error: {error}."))
    finally:
        logger.removeHandler(messages)
        logger.setLevel(logging.NOTSET)


def run() -> None:
    """The program. Imports and corpora make many lasting objects, so the collector is slowed."""
    gc.set_threshold(200_000)
    exit_on_signals()
    try:
        main()
    except SystemExit as stop:
        abandon_threads(stop)
        raise
    finally:
        gc.freeze()  # or it would walk them all once more on the way out
