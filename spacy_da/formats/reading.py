"""What every reader shares: placing errors, counting losses, and fitting records to the layer."""

import logging
import math
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import Any, TypeVar
from unicodedata import normalize

from ..data.bio import without_prefix
from ..data.layers import Layer
from ..data.records import MAX_LABELS, Mention, Record
from ..data.spacy_docs import covering_labels, split_at_mentions
from ..errors import InputError
from .names import column_index, in_order
from .options import MAX_TOKENS, MAX_WEIGHT, UNKNOWN, USUAL_UNKNOWN, ReadOptions

logger = logging.getLogger("spacy_da")

Raw = TypeVar("Raw")

# A reader gives this as a record's `document` to say that a document starts with the record.
NEW_DOCUMENT = "new"
SAMPLE = 50  # rows

_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_LABELLED = "texts without labels skipped"
# As data frames and spreadsheets write them
EMPTY_CELLS = (None, "", "NaN", "nan", "<NA>", "#N/A")


class BadRecord(InputError):
    """A fault `row` lines below a record's first, or in a file's layout. Its place comes later."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class UnknownLayout(BadRecord):
    """Something is not where it is looked for, so other flags may read the record."""


class Parsed(str):
    """A piece of the input as it was written, which carries the value that it was parsed into."""

    value: Any

    @classmethod
    def of(cls, source: str, value: Any) -> "Parsed":
        parsed = cls(source)
        parsed.value = value
        return parsed


def quote(value: Any) -> str:
    shown = repr(value)
    return shown if len(shown) <= 70 else shown[:67] + "..."


def narrow(candidates: Iterable[Raw], *tests: Callable[[Raw], object]) -> list[Raw]:
    """Those that pass each test in turn. A test that none passes is left out."""
    kept = list(candidates)
    for test in tests:
        kept = list(filter(test, kept)) or kept
    return kept


def only(columns: Sequence[Raw], role: str = "label") -> Raw | None:
    """The one column that can hold the labels or the texts. Between two, the user must choose."""
    if len(columns) > 1:
        flags = (shlex.quote(f"text={c}" if role == "text" else str(c)) for c in columns)
        raise (UnknownLayout if role == "text" else BadRecord)(
            f"the {role}s could be in {' or in '.join(map(repr, columns))}. Choose with "
            f"--column {' or --column '.join(flags)}."
        )
    return columns[0] if columns else None


def chosen_column(choice: str, header: Sequence[str], width: int) -> int:
    if (index := column_index(choice, header, width)) is None:
        names = f", or one of: {', '.join(header)}" if header else ""
        raise BadRecord(f"there is no column {choice!r}. Give a number from 1 to {width}{names}.")
    return index


class Reading:
    """One pass over one source, which may be many files."""

    def __init__(self, layer: Layer, labelled: bool, options: ReadOptions) -> None:
        self.layer, self.kind, self.labelled, self.options = layer, layer.kind, labelled, options
        self.marker = UNKNOWN if options.unknown is None else options.unknown
        self.has_sets = layer.kind == "classes" and layer.several
        self.wants_labels = labelled or layer.is_given
        self.wants_tags = self.wants_labels and layer.kind != "classes"  # a label beside each word
        self._no_tags = (self.marker, "_", "") if layer.kind == "words" else (self.marker,)
        self.counts: Counter[str] = Counter()
        self.negative_classes: set[str] = set()  # such as NOT_SPAM, from a rejected SPAM
        self.is_from_python = False
        self.folder: Any = None  # the outermost one, if the input is a folder or an archive
        # The start of the file that is being read: as it is written, and as rows if it has any
        self.opening, self.sample = "", list[Any]()
        self.memory: dict[str, Any] = {}  # what a reader has learnt of the whole input
        self.n_labels = 0
        self._version: tuple[Any, Any] | None = None
        self._best: dict[Any, tuple[Any, Record]] = {}
        self._doubts: dict[str, str | None] = {}  # an error for each question, until it is settled
        self.file, self._line = "", 0  # that are being read
        self._renamed: dict[str | None, str | None] = {None: None}
        self._notes: set[str] = set()
        self._layouts: dict[str, None] = {}  # a set that keeps its order
        self._first_unlabelled = ""

    def records(
        self, name: str, pieces: Iterable[tuple[int, Raw]], parse: Callable[[Raw], Record | None]
    ) -> Iterator[Record]:
        """Parse and check each piece of input, given with its line or row number."""
        document = None
        for number, raw in pieces:
            self.file, self._line, self._version = name, number, None
            try:
                if isinstance(raw, str):
                    self.check_decoded(raw)
                record = parse(raw)
                if record is not None:
                    record.origin = record.origin or f"{name}:{number}"
                    if record.document == NEW_DOCUMENT:
                        record.document = document = record.origin
                    elif not isinstance(raw, Record):
                        record.document = record.document or document
                    record = self._fit(record)
            except BadRecord as fault:
                self.reject(name, number, raw, fault)
                continue
            if record is not None and self._version:
                self._keep_best(record, *self._version)
            elif record is not None:
                yield record

    def is_version(self, task: Any, rank: Any, why: str) -> None:
        """Say that a tool exports this record's task more than once. The highest rank counts."""
        if self.labelled and task not in (None, ""):
            self._version = (why, str(task)), (rank, in_order(self.file))

    def _keep_best(self, record: Record, task: tuple[str, str], rank: Any) -> None:
        self.count(task[0], (key := (task, record.text)) in self._best)
        if key not in self._best or rank >= self._best[key][0]:
            self._best[key] = rank, record

    def best_versions(self) -> Iterator[Record]:
        """They are known only at the end of the input."""
        yield from (record for _, record in self._best.values())

    def reject(self, name: str, number: int, raw: Any, fault: BadRecord) -> None:
        """Stop at a bad record, unless the caller takes it or has said to skip it."""
        error = InputError(f"{name}:{number + fault.row}: {fault}")
        if self.options.on_bad is not None:
            self.options.on_bad(error, str(raw).encode(errors="backslashreplace").decode())
        elif self.options.skip_bad:
            self.count("bad records skipped")
            if self.counts["bad records skipped"] <= 3:
                logger.warning("Skipped %s", error)
        else:
            raise error from fault

    def check_decoded(self, raw: str) -> None:
        if not raw.isascii() and (found := _SURROGATE.search(raw)):
            raise BadRecord(
                f"byte 0x{ord(found[0]) & 0xFF:02x} is not {self.options.encoding} text. Save the "
                "file as UTF-8, or name its encoding, as in --encoding cp1252.",
                raw.count("\n", 0, found.start()),
            )

    def sampled(self, row: Any) -> Any:
        """Keep a copy of one of the first rows, from which to advise on flags."""
        if len(self.sample) < SAMPLE:
            self.sample.append(copy(row))
        return row

    def count(self, what: str, number: int = 1) -> None:
        if number:
            self.counts[what] += number

    def note(self, choice: str, name: str = "") -> None:
        """Tell of a choice made for the user, once however many files need it."""
        if choice not in self._notes:
            self._notes.add(choice)
            logger.warning("%s: %s", name or self.file, choice)

    def doubt(self, question: str, error: str) -> None:
        """Stop with this error at the end of the input, unless some record settles the question."""
        self._doubts.setdefault(question, f"{self.file}:{self._line}: {error}")

    def settle(self, question: str) -> None:
        self._doubts[question] = None

    def raise_doubts(self) -> None:
        if doubt := next(filter(None, self._doubts.values()), None):
            raise InputError(doubt)

    def unsettled(self, questions: Iterable[str]) -> list[str]:
        return [question for question in questions if self._doubts.get(question, "") is not None]

    def skip_line(self, line: str) -> None:
        """Count a line that is neither a record's nor a comment, and show the first."""
        self.count("odd lines skipped")
        if self.counts["odd lines skipped"] == 1:
            self.note(f"skipped the line {quote(line)}, which is unlike the others.")

    def describe(self, layout: str) -> None:
        """Say which format and columns are read, for the line that `report` writes."""
        self._layouts[layout] = None

    def usual_unknown(self, label: str) -> bool:
        """Whether this is a usual marker of an unknown label that the options leave as one."""
        options = self.options
        return label in USUAL_UNKNOWN and options.unknown is None and label not in options.label_map

    @property
    def labels(self) -> set[str]:
        return {label for label in self._renamed.values() if label is not None}

    def report(self, name: str, records: Iterable[Record]) -> Iterator[Record]:
        """Pass the records on. Then say how they were read, or why they hold no labels."""
        texts, labels = 0, set[str | None]()
        for record in records:
            texts += 1
            if self.labelled:
                is_per_word = self.kind == "words"  # then its marks would be slow to make
                own = (
                    record.get(self.layer)
                    if is_per_word
                    else [m[2] for m in record.marks(self.layer)]
                )
                self.n_labels += len(own) - own.count(None)
                labels.update(own)
            yield record
        labels.discard(None)
        for what, number in self.counts.items():
            if texts or what != _NOT_LABELLED:
                logger.warning("%s: %s: %s", name, what, f"{number:,}")
        self.raise_doubts()
        if self.kind == "spans":
            _refuse_word_tags(name, self.labels)
        was_read = self._first_unlabelled or len(self._renamed) > 1
        if self.labelled and was_read and not (texts if self.layer.is_exhaustive else labels):
            raise InputError(f"{self._first_unlabelled or name}: {self._missing_labels()}")
        found, (item, kind) = _counted(texts, "text"), self.layer.nouns
        if self.labelled and self.kind == "classes":
            found += f" of {_counted(len(labels), 'class')}"
        elif self.labelled:
            found += f", {_counted(self.n_labels, item)} of {_counted(len(labels), kind)}"
        layouts = "; ".join(list(self._layouts)[:3]) or "it is"
        logger.info("Read %s as %s: %s.", name, layouts, found)
        spellings: dict[str, str] = {}
        for label in sorted(self.labels):
            plain = re.sub(r"(?<=\w)\.$", "", normalize("NFKC", label).casefold())
            if (first := spellings.setdefault(plain, label)) != label:
                self.note(f"two labels are nearly alike. To join them: --map {label}={first}", name)

    def _missing_labels(self) -> str:
        if len(self._renamed) > 1 and not self.layer.is_exhaustive:
            return f"no labels found: each is marked as unknown ({self.marker}, -1 or -100)."
        return (
            f"no labels found in {next(iter(self._layouts), 'the input')}. "
            f"--task {self.layer.name} needs {self.layer.needs}. Check --task, --format and "
            "--column; text without labels goes to --unlabeled."
        )

    def _skip_unlabelled(self, record: Record) -> Any:
        self._first_unlabelled = self._first_unlabelled or record.origin
        self.count(_NOT_LABELLED)

    def _fit(self, record: Record) -> Record | None:
        if not record.text or record.text.isspace():
            self.count("empty records skipped")
            return None
        if not record.text.isascii() and (found := _SURROGATE.search(record.text)):
            raise BadRecord(f"the text holds half a character, {found[0]!a}. Remove it.")
        if record.words and len(record.words) > MAX_TOKENS:
            raise BadRecord(
                f"a sequence of {len(record.words):,} tokens is past the limit of {MAX_TOKENS:,}. "
                "Split it into sentences, with a blank line after each."
            )
        record.weight = as_weight(record.weight)
        record.fields.pop("probabilities", None)  # a model's output, stale once a file is edited
        if self.kind == "spans":
            return self._fit_mentions(record)
        if self.kind == "words":
            return self._fit_tags(record)
        return self._fit_class(record)

    def _fit_tags(self, record: Record) -> Record | None:
        if self.labelled and record.mentions and record.get(self.layer) is None:
            record = _tagged_by_spans(record, self.layer)
        record.mentions, record.unknown = None, []
        if not self.labelled:
            record.set(self.layer, None)
            return record
        if (tags := record.get(self.layer)) is None or record.words is None:
            return self._skip_unlabelled(record)
        if len(tags) != len(record.words):
            raise BadRecord(f"{len(record.words)} words have {len(tags)} tags. Match them.")
        if self.layer.is_text:
            return record.with_layer(self.layer, list(map(self._spelt, record.words, tags)))
        rename = self._renamed.get if self._renamed.keys() >= set(tags) else self._rename
        record.set(self.layer, list(map(rename, tags)))
        return record

    def _spelt(self, word: str, label: str | None) -> str | None:
        """A label that is free text. An underscore is the lemma only of an underscore."""
        if label is None or label == self.marker or word.isspace():
            return None
        if self.layer.spelling is None:
            return None if label in self._no_tags and label != word else label
        try:
            return self.layer.spelling(label)
        except ValueError as error:
            raise BadRecord(f"{error}. Check --task and --column.") from None

    def _fit_class(self, record: Record) -> Record | None:
        given = record.get(self.layer)
        if not self.labelled:
            record.set(self.layer, None)
        elif given in EMPTY_CELLS:
            return self._skip_unlabelled(record)
        elif self.layer.several:
            classes = set(map(self._rename, given))
            record.set(self.layer, sorted(filter(None, classes)))
            if None in classes:  # it has other classes, which are unknown
                record.only_types = frozenset(filter(None, classes))
            elif record.only_types:
                record.only_types = frozenset(filter(None, map(self._rename, record.only_types)))
            if record.only_types == frozenset():
                self.count("texts of unknown class skipped")
                return None
        elif (label := self._rename(given)) is None:
            self.count("texts of unknown class skipped")
            return None
        else:
            record.set(self.layer, label)
        return record

    def _fit_mentions(self, record: Record) -> Record | None:
        if record.mentions is None and self.labelled:
            return self._skip_unlabelled(record)
        if record.mentions is None or not self.wants_labels:
            record.mentions, record.unknown, record.kb_ids = None, [], {}
            return record
        if self.options.label_map.get("O") == self.marker and self.layer.is_exhaustive:
            record.unknown = record.outside(record.mentions)
        if not record.mentions and not record.unknown:
            return record
        mentions: list[tuple[Mention, str]] = []  # each with its concept
        unknown = [_trim(record.text, mention) for mention in record.unknown]
        for mention in record.mentions:
            start, end, given = _trim(record.text, mention)
            if not self.labelled:
                mentions.append((Mention(start, end), record.kb_id(mention)))
            elif not given and self.marker:
                span = quote(record.text[start:end])
                raise UnknownLayout(f"the span {span} has no label. Give it one, or {self.marker}.")
            elif (label := self._rename(given or "")) is None:
                unknown.append(Mention(start, end))
            elif label == "O":
                self.count("spans labelled or mapped to O dropped")
            else:
                mentions.append((Mention(start, end, label), record.kb_id(mention)))
        if self.layer.is_given:
            self.count("mentions of unknown type skipped", len(unknown))
            unknown = []
        record.mentions, record.unknown = list(dict(mentions)), unknown
        record.kb_ids = {mention: kb_id for mention, kb_id in mentions if kb_id}
        self.count("repeated spans dropped", len(mentions) - len(record.mentions))
        if record.words is None:
            inside = sum(mention.cuts_word(record.text) for mention in record.mentions)
            self.count("spans that start or end inside a word (are the offsets right?)", inside)
        split = split_at_mentions(record)
        cuts = len(split.words or ()) - len(record.words or ())
        self.count("cuts made in tokens at a span's edge", cuts)
        return split

    def _rename(self, given: str | None) -> str | None:
        """Apply the label map and the unknown marker, and hold the number of labels down."""
        if given is not None and given not in self._renamed:
            label = given.strip()
            if label not in self.options.label_map:  # one label, however it was typed
                label = normalize("NFC", label.replace("\xa0", " "))
            if label not in self.options.label_map and re.fullmatch(r"-?\d+\.0+", label):
                label = label.partition(".")[0]  # a data frame with a gap writes 1 as 1.0
            # A class of -1 is judged once all classes are known.
            unknown = self.usual_unknown(label) and (label, self.kind) != ("-1", "classes")
            if label in self.options.label_map:
                label = self.options.label_map[label]
                label = without_prefix(label) if self.kind == "spans" else label
            unknown |= label in self._no_tags
            self._renamed[given] = None if unknown else label
            if len(self._renamed) > MAX_LABELS and len(self.labels) > MAX_LABELS:
                del self._renamed[given]
                raise BadRecord(
                    f"{quote(given)} is past the limit of {MAX_LABELS:,} distinct labels. If "
                    "these are words or ids, choose the labels with --column."
                )
        return self._renamed[given]


def _refuse_word_tags(name: str, types: set[str]) -> None:
    """One type may be called B-cell, but several with such prefixes are tags of single words."""
    tags = sorted(label for label in types if label.startswith(("B-", "I-")))
    if len(tags) > 1 and (len(tags) == len(types) or len({tag[2:] for tag in tags}) < len(tags)):
        raise InputError(
            f"{name}: the spans have the labels {tags[0]} and {tags[1]}, which tag single words. "
            "Join each entity's words into one span, labelled with its type alone."
        )


def _counted(number: int, noun: str) -> str:
    plural = re.sub("(?<=s)$", "e", re.sub("y$", "ie", noun)) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def _tagged_by_spans(record: Record, layer: Layer) -> Record:
    """Tags that a tool keeps as spans. Spans on few of the words are entities, and give no tags."""
    mentions = [_trim(record.text, mention) for mention in record.mentions or ()]
    covered = sum(end - start for start, end, _ in mentions)
    if not record.unknown and covered < len("".join(record.text.split())) / 2:
        return record
    if record.words is None:
        record.cut_at_spaces()
    record.mentions = mentions
    record = split_at_mentions(record)
    return record.with_layer(layer, covering_labels(record, mentions))


def as_weight(given: Any) -> float:
    try:
        weight = float(given)
    except (TypeError, ValueError, OverflowError):
        weight = math.nan
    if not 0 <= weight <= MAX_WEIGHT:
        raise BadRecord(
            f"the weight is {quote(given)}. Write a number of 0 or more, such as 1.5, and at most "
            f"{MAX_WEIGHT:g}."
        )
    return weight


def _trim(text: str, mention: Mention) -> Mention:
    """The mention without the spaces that a drag of the mouse takes in."""
    start, end, label = mention
    covered = text[start:end]
    if not covered.strip() or start < 0 or end > len(text):
        raise BadRecord(f"the span {start}-{end} misses the words of its text. Check --offsets.")
    if covered == covered.strip():
        return mention
    return Mention(end - len(covered.lstrip()), start + len(covered.rstrip()), label)
