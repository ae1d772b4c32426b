"""The options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import InputError
from ..user_code import import_code

_DATA, _START, _TRAINING = "Data", "Starting points", "Training"
_TASKS = "pos, morph, lemma, ner, spancat, entity-type, textcat or textcat-multilabel."

Model = Annotated[str, Argument(metavar="MODEL", help="A pipeline's folder or installed name.")]
Task = Annotated[str, Option(help=_TASKS, show_default=False)]
Tasks = Annotated[
    list[str],
    Option("--task", help=f"{_TASKS} For train, it can be repeated.", show_default=False),
]
ModelTask = Annotated[str | None, Option("--task", help=f"{_TASKS} By default the model's.")]
Report = Annotated[str | None, Option(metavar="FILE.html", help="Also write a page with plots.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
OutputFormat = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="jsonl, conll, conllu, spacy, csv, xlsx, label-studio, doccano, prodigy, brat, "
        "pubtator or bioc. By default from the extension.",
    ),
]


def _option(panel: str, metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


Source = Annotated[
    list[str] | None, _option(_DATA, "[NAME=]PATH", "A labelled source domain. Repeatable.")
]
Target = Annotated[
    list[str] | None,
    _option(_DATA, "PATH", "A few labelled examples of your text. Repeatable; later files win."),
]
Unlabeled = Annotated[
    list[str] | None,
    _option(_DATA, "PATH", "Raw text of your domain. Repeatable.", "--unlabeled", "--unlabelled"),
]
Test = Annotated[
    list[str] | None,
    _option(_DATA, "PATH", "Labelled data to score on, never learnt from. Repeatable."),
]
Weight = Annotated[
    list[str] | None, _option(_DATA, "NAME=NUMBER", "How much a source counts. Repeatable.")
]
Lang = Annotated[str, _option(_DATA, "CODE", "spaCy's code for the language, or xx.")]

Base = Annotated[
    list[str] | None,
    _option(
        _START,
        "PIPELINE",
        "A pipeline to adapt, by its folder or installed name. Repeatable with --distill.",
    ),
]
Encoder = Annotated[
    str | None, _option(_START, "MODEL", "A Hugging Face encoder whose states become features.")
]
Distill = Annotated[
    bool,
    Option(
        "--distill",
        help="Save a fast, plain model that learns from --encoder's or --base's labels.",
        rich_help_panel=_START,
    ),
]
Lexicon = Annotated[
    list[str] | None, _option(_START, "[LABEL=]PATH", "A term list or tag dictionary. Repeatable.")
]
Rules = Annotated[
    list[str] | None, _option(_START, "PATH", "Patterns of spaCy's EntityRuler. Repeatable.")
]
Vectors = Annotated[
    str | None,
    _option(_START, "NAME", "Word vectors: a pipeline, a text file or a Hugging Face model."),
]

Config = Annotated[Path | None, _option(_TRAINING, "FILE.cfg", "Settings, or your own recipe.")]
Set = Annotated[
    list[str] | None,
    _option(_TRAINING, "KEY=VALUE", "One setting, such as fit.epochs=8. Repeatable.", "--set"),
]
Code = Annotated[Path | None, _option(_TRAINING, "FILE.py", "Python that registers your steps.")]
Threads = Annotated[int, _option(_TRAINING, "N", "Threads for one large fit.")]
Seed = Annotated[int, _option(_TRAINING, "N", "The same seed and threads give the same model.")]
MatchTokenizer = Annotated[
    bool, Option(help="Cut raw text as the labelled files are cut.", rich_help_panel=_TRAINING)
]


def pairs(flag: str, given: list[str] | None, shape: str) -> dict[str, str]:
    result: dict[str, str] = {}
    for item in given or ():
        key, _, value = (part.strip() for part in item.partition("="))
        if not key or not value:
            raise InputError(f"{flag} takes {shape}, not {item!r}.")
        if result.setdefault(key, value) != value:
            raise InputError(f"{flag} gives {key} two values, {result[key]} and {value}.")
    return result


def weights(given: list[str] | None) -> dict[str, float]:
    named = pairs("--weight", given, "NAME=NUMBER")
    try:
        return {name: float(value) for name, value in named.items()}
    except ValueError:
        raise InputError(f"--weight takes NAME=NUMBER, as in news=0.5, not {given}.") from None


def config(file: Path | None, settings: list[str] | None, code: Path | None) -> dict[str, Any]:
    from ..adapt.settings import read_config

    if code is not None:
        import_code(code)
    given = pairs("--set", settings, "KEY=VALUE")
    return read_config(file, {key: _value(text) for key, text in given.items()})


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
