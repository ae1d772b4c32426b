"""Reading the word lists that --lexicon names, and giving them to a problem."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..adapt.lexicon_labels import with_partial_labels
from ..adapt.problem import Problem
from ..errors import InputError
from ..features.lexicon import NAMELESS, Lexicon
from ..progress import stage

logger = logging.getLogger("spacy_da")

_MAX_LABELS = 1000


def _named(lexicon: Any) -> list[tuple[str | None, Any]]:
    """From "[LABEL=]PATH", a list of those, or a mapping of labels to a path or to entries."""
    if isinstance(lexicon, Mapping):
        return [(str(label), given) for label, given in lexicon.items()]
    named: list[tuple[str | None, Any]] = []
    for item in lexicon if isinstance(lexicon, list | tuple) else [lexicon]:
        if not isinstance(item, str | os.PathLike):
            raise InputError(f"A lexicon is [LABEL=]PATH or {{LABEL: entries}}, not {item!r:.80}.")
        label, _, path = os.fspath(item).partition("=")
        named.append((label, path) if label and path and not os.path.exists(item) else (None, item))
    return named


def _read_text(path: Any, encoding: str) -> str:
    try:
        text = Path(path).expanduser().read_text(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"Cannot read the lexicon {path}: {error.strerror}.") from None
    except (UnicodeError, LookupError):
        text = "\0"
    if "\0" in text:
        raise InputError(f"The lexicon {path} is not {encoding} text. Give its --encoding.")
    return text


def read_lexicon(
    lexicon: Any, encoding: str, label_map: Mapping[str, str], log: list[dict[str, Any]]
) -> Lexicon:
    """A line is an entry, or else an entry and its labels, parted by tabs."""
    entries: dict[str, list[str]] = defaultdict(list)
    for n, (label, given) in enumerate(_named(lexicon), 1):
        path = os.fspath(given) if isinstance(given, str | os.PathLike) else None
        text = _read_text(path, encoding) if path is not None else "\n".join(map(str, given))
        count, default = 0, label or f"{NAMELESS}{n}"
        for number, line in enumerate(text.split("\n"), 1):
            entry, tab, rest = line.strip().partition("\t")
            if tab and label:
                raise InputError(
                    f"{path or 'The lexicon'}:{number}: {line[:60]!r} has a second column, but the "
                    f"list is labelled {label}. Keep one column, or leave out {label}=."
                )
            for name in filter(None, map(str.strip, rest.split("\t"))) if tab else (default,):
                if entry:
                    entries[label_map.get(name, name)].append(entry.rstrip())
            count += bool(entry)
        if not count:
            raise InputError(f"The lexicon {path or label} holds no entries.")
        digest = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
        entry_of_log = {"role": "lexicon", "name": label, "path": path, "records": count}
        log.append({**entry_of_log, "sha256": digest})
    if len(entries) > _MAX_LABELS:
        raise InputError(
            f"The lexicons hold {len(entries):,} labels, such as {next(iter(entries))!r}. A line "
            "must be an entry, or an entry, a tab and its label: remove any other columns."
        )
    with stage("reading the lexicon"):
        return Lexicon.of(entries)


def with_lexicon(problem: Problem, lexicon: Lexicon) -> tuple[Problem, str]:
    """Its matches as features and as partial labels, and a line for the verdict."""
    task, tokens = problem.data.task, problem.data.tokens
    listed = {name for some in lexicon.classes for name in some if not name.startswith(NAMELESS)}
    foreign = sorted(listed - set(task.names(problem.data.labels)))
    if foreign and task.name != "textcat":
        logger.warning(
            "The labelled data never has the lexicon's %s, so those entries are only features.",
            ", ".join(foreign[:8]),
        )
    templates = ["text[0]"]
    if problem.featurizer.has_places:
        templates += ["text[head]", "text[first]+text[last]"]
    elif not task.classifies_spans:
        templates += ["text[-1]", "text[1]"]
    matches = lexicon.find(tokens)
    if not len(matches.firsts):
        logger.warning("No entry of the lexicon occurs in the training text, so it has no effect.")
    problem, taught = problem.with_codes_view(lexicon, templates), 0
    if task.name != "textcat":
        problem, taught = with_partial_labels(problem, lexicon, matches)
    return problem, (
        f"The lexicon matches {len(matches.firsts):,} times in the training text; {taught:,} of "
        "those are labels on unlabelled text."
    )
