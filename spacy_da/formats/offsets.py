"""From the spans that a file gives to mentions: what their offsets count, or where their text is.

Python counts characters. Tools that run in a browser or in Java count UTF-16 units, of which an
emoji takes two, and some leave out carriage returns or count bytes.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple
from unicodedata import combining, normalize

from ..data.bio import longest
from ..data.records import Mention, Record
from .reading import BadRecord, Reading, quote


class Span(NamedTuple):
    """An entity as a file gives it: by offsets, by its own text, or by both."""

    start: int | None
    end: int | None
    label: str | None
    text: str | None = None
    row: int = 0  # its line within the record


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


# How many units a character takes, for each way of counting but Python's own.
_WIDTHS: dict[str, Callable[[str], int]] = {
    "utf-16": utf16_length,
    "no-cr": lambda character: int(character != "\r"),
    "utf-16-no-cr": lambda character: utf16_length(character.strip("\r")),
    "bytes": lambda character: len(character.encode(errors="surrogatepass")),
}
_CAUSES = {
    "characters": "characters",
    "utf-16": "UTF-16 units, in which an emoji takes two",
    "no-cr": "characters without the carriage returns",
    "utf-16-no-cr": "UTF-16 units without the carriage returns",
    "bytes": "bytes",
    "tokens": "tokens",
}
_MISFIT, _WITH_SPACES, _EXACT = range(3)  # how well a span fits the words of its text
_COUNTED_DIFFERENTLY = re.compile("[\r\U00010000-\U0010ffff]")


def place(
    record: Record, spans: Sequence[Span], reading: Reading, usual: str = "characters"
) -> list[Mention]:
    """The spans' mentions. `usual` is how the format counts, unless the spans show otherwise."""
    chosen = reading.options.offsets
    by_text = [s for s in spans if s.text is not None and (s.start is None or chosen == "search")]
    spans = [span for span in spans if span not in by_text] if by_text else spans
    found = _search(record.text, by_text, reading) if by_text else []
    counting = chosen if chosen and chosen != "search" else usual
    mentions = _counted(record, spans, counting)
    if any(span.text is not None for span in spans):
        return _confirmed(record, spans, mentions, reading) + found
    if not chosen and spans:
        _check_counting(record, spans, mentions, counting, reading)
    return mentions + found


def _counted(record: Record, spans: Sequence[Span], counting: str) -> list[Mention]:
    """The mentions if offsets count in this way. One that falls on no character is at -1."""
    if counting == "characters":
        return [Mention(span.start or 0, span.end or 0, span.label) for span in spans]
    if counting == "tokens":
        words = record.words or []
        starts = dict(enumerate(record.word_starts()))
        ends = {index + 1: starts[index] + len(word) for index, word in enumerate(words)}
    else:
        units = accumulate(map(_WIDTHS[counting], record.text), initial=0)
        starts = ends = {unit: index for index, unit in enumerate(units)}
    return [Mention(starts.get(s.start or 0, -1), ends.get(s.end or 0, -1), s.label) for s in spans]


def _confirmed(
    record: Record, spans: Sequence[Span], mentions: list[Mention], reading: Reading
) -> list[Mention]:
    """The mentions under the first way of counting that gives every span its own text."""

    def misfits(mentions: list[Mention]) -> list[Span]:
        pairs = zip(spans, mentions, strict=True)
        return [s for s, m in pairs if s.text is not None and not _spells(record.text, m, s.text)]

    if not (wrong := misfits(mentions)):
        return mentions
    for counting, cause in _CAUSES.items():
        if not misfits(other := _counted(record, spans, counting)):
            reading.count(f"texts whose offsets were found to count {cause}")
            return other
    start, end, _, expected, row = wrong[0]
    raise BadRecord(
        f"offsets {start}-{end} give {quote(record.text[start:end])}, not {quote(expected)}. Count "
        "characters (not bytes) from 0 in the text as it is now, or pass --offsets search to find "
        "each span by its text.",
        row,
    )


def _spells(text: str, mention: Mention, expected: str) -> bool:
    covered = text[mention.start : mention.end].split()
    # Label Studio writes a line break in a span's text as a backslash and an n.
    return covered == expected.split() or covered == expected.replace("\\n", " ").split()


def _check_counting(
    record: Record, spans: Sequence[Span], mentions: list[Mention], counting: str, reading: Reading
) -> None:
    """Refuse offsets that fit the words better if they count in another way.

    Where two ways fit equally well, some other record of the input must tell them apart.
    """
    fit = [_fit(record.text, mention) for mention in mentions]
    is_settled = counting != "characters" or record.words or reading.is_from_python
    if min(fit) == _EXACT and (is_settled or not _COUNTED_DIFFERENTLY.search(record.text)):
        return
    tried = [mentions]
    for other in _CAUSES:
        if (rival := _counted(record, spans, other)) in tried:
            continue
        tried.append(rival)
        rival_fit = [_fit(record.text, mention) for mention in rival]
        if sum(rival_fit) < sum(fit) or min(rival_fit) == _MISFIT:
            reading.settle(other)
            continue
        index = next(i for i, mention in enumerate(mentions) if mention != rival[i])
        span, given, meant = spans[index], mentions[index], rival[index]
        error = (
            f"offsets {span.start}-{span.end} give {quote(record.text[given[0] : given[1]])}, "
            f"but {quote(record.text[meant[0] : meant[1]])} if they count {_CAUSES[other]}. "
            f"Pass --offsets {other} if they do, or --offsets {counting} if not."
        )
        if other == "bytes" and min(fit) > _MISFIT:  # too rare a way to doubt a mere space for
            continue
        if sum(rival_fit) > sum(fit):
            raise BadRecord(error, span.row)
        if not is_settled:
            reading.doubt(other, error)


def _fit(text: str, mention: Mention) -> int:
    covered = text[mention.start : mention.end]
    if not 0 <= mention.start < mention.end <= len(text) or mention.cuts_word(text):
        return _MISFIT
    return _EXACT if covered == covered.strip() else _WITH_SPACES if covered.strip() else _MISFIT


def _search(text: str, spans: Sequence[Span], reading: Reading) -> list[Mention]:
    """Every place where a span's text stands as whole words. The longer of two overlaps wins."""
    labels = defaultdict(list)
    for span in spans:
        labels[_pattern(span.text or "")].append(span.label)
    mentions = []
    for pattern, listed in labels.items():
        places = _places(text, pattern, re.NOFLAG) or _places(text, pattern, re.IGNORECASE)
        reading.count("entities not found in their text skipped", 0 if places else len(listed))
        # A name that is listed with several labels takes them in the order in which it occurs.
        for index, (start, end) in enumerate(places):
            mentions.append(Mention(start, end, listed[min(index, len(listed) - 1)]))
    return longest(mentions)


def _pattern(name: str) -> str:
    """The name with any spacing, and with its accents as characters of their own or not."""
    spellings = dict.fromkeys((name, normalize("NFC", name), normalize("NFD", name)))
    return "|".join(r"\s+".join(map(re.escape, spelling.split())) for spelling in spellings)


def _places(text: str, pattern: str, flags: re.RegexFlag) -> list[tuple[int, int]]:
    def is_edge(at: int) -> bool:
        # Scripts without letter case may write words without spaces.
        pair = text[at - 1 : at + 1] if at else ""
        return len(pair) < 2 or not all(
            c.lower() != c.upper() or c.isdigit() or combining(c) for c in pair
        )

    found = (match.span() for match in re.finditer(pattern, text, flags)) if pattern else ()
    return [(start, end) for start, end in found if is_edge(start) and is_edge(end)]
