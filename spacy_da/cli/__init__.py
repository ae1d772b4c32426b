"""The command line. Commands import the API only when they run, so that --help is quick."""

import gc
import logging
import sys
from typing import Annotated

import typer

from .. import __version__
from ..errors import InputError
from . import corpora
from .compare import compare
from .convert import convert
from .diagnose import diagnose
from .evaluate import evaluate
from .suggest import suggest
from .tag import discard_output, tag
from .train import train

app = typer.Typer(
    help="Adapt spaCy taggers, entity recognisers and text classifiers to your own text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (train, evaluate, tag, compare, diagnose, suggest, convert):
    app.command(no_args_is_help=True)(_command)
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
        if record.getMessage() == self.last:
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
    except OSError as error:  # such as a full disk behind stdout
        try:
            sys.stdout.flush()
        except OSError:
            discard_output()
        sys.exit(f"Error: {error}.")
    finally:
        logger.removeHandler(messages)
        logger.setLevel(logging.NOTSET)


def run() -> None:
    """The program. Imports and corpora make many lasting objects, so the collector is slowed."""
    gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()  # or it would walk them all once more on the way out
