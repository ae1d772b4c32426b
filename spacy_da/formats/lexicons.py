"""Reading the word lists that --lexicon names."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..data.records import MAX_LABELS, NAMELESS
from ..errors import InputError
from .options import ReadOptions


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


def read_lexicons(
    lexicon: Any, options: ReadOptions, log: list[dict[str, Any]]
) -> dict[str, list[str]]:
    """Each label's entries. A line is an entry, or else an entry and its labels, parted by tabs."""
    encoding, label_map = options.encoding, options.label_map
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
    if len(entries) > MAX_LABELS:
        raise InputError(
            f"The lexicons hold {len(entries):,} labels, such as {next(iter(entries))!r}. A line "
            "must be an entry, or an entry, a tab and its label: remove any other columns."
        )
    return entries
