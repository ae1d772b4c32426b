"""The edit that turns a word into its lemma, as a label that other words can share.

`*` stands for the longest stretch that stays, and `?` for any other letter that stays. So
`?ä*er>?a*` turns Häuser into Haus, and Wälder into Wald. `lower:` or `title:` first changes the
word's case. These are the edit trees of Chrupała (2008), written as patterns.
"""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache

KEEP, LOWER = "*>*", "lower:*>*"
_CASES: dict[str, Callable[[str], str]] = {"lower:": str.lower, "": str, "title:": str.capitalize}
_LONGEST = 100  # letters; comparing two words takes time by the square
_SPECIAL = re.compile(r"[*?>:\\]")
_EDIT = re.compile(r"(lower:|title:|)((?:\\.|[^>\\])*)>((?:\\.|[^>\\])*)", re.DOTALL)
_SYMBOL = re.compile(r"\\.|.", re.DOTALL)


@lru_cache(maxsize=200_000)
def edit_of(word: str, lemma: str) -> str:
    if max(len(word), len(lemma)) > _LONGEST:
        return KEEP
    options: list[tuple[int, int, str]] = []  # the earliest case wins a tie
    for case, change in _CASES.items():
        if case != "lower:" or lemma == lemma.lower():
            kept, patterns = _patterns(change(word), lemma)
            options.append((-kept, len(options), case + patterns))
    return min(options)[2]


def _patterns(word: str, lemma: str) -> tuple[int, str]:
    """How many letters stay, and the edit."""
    if word == lemma:
        return len(word), KEEP
    matcher, before, after = SequenceMatcher(None, word, lemma, autojunk=False), "", ""
    stem, kept = matcher.find_longest_match(), 0
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            marks = "*" if start <= stem.a < end else "?" * (end - start)
            before, after, kept = before + marks, after + marks, kept + end - start
        else:
            before += _SPECIAL.sub(r"\\\g<0>", word[start:end])
            after += _SPECIAL.sub(r"\\\g<0>", lemma[new_start:new_end])
    return kept, f"{before}>{after}"


@lru_cache(maxsize=4096)
def _compiled(edit: str) -> tuple[str, re.Pattern[str], str]:
    """The change of case, what the word must match, and a template for the groups that stay."""
    if (parts := _EDIT.fullmatch(edit)) is None:
        raise ValueError(f"{edit!r} is not an edit")
    before, after = _SYMBOL.findall(parts[2]), _SYMBOL.findall(parts[3])
    groups = {"*": "(.+)", "?": "(.)"}
    if [s for s in before if s in groups] != [s for s in after if s in groups] or before.count(
        "*"
    ) > 1:
        raise ValueError(f"{edit!r} is not an edit")
    pattern = "".join(groups.get(symbol) or re.escape(symbol[-1]) for symbol in before)
    letters = ("{}" if s in groups else s[-1] * (1 + (s in "{}")) for s in after)
    return parts[1], re.compile(pattern, re.DOTALL), "".join(letters)


def edited(word: str, edit: str) -> str | None:
    """The lemma, or None if the edit does not fit the word."""
    case, pattern, template = _compiled(edit)
    found = pattern.fullmatch(_CASES[case](word))
    return found and template.format(*found.groups())
