"""Running a pipeline over records."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..data.long_runs import make_doc
from ..data.records import Mention, Record
from ..data.spacy_docs import SPANS_KEY, doc_syntax, from_doc, to_doc, tokenize
from ..errors import InputError
from ..pipeline.component import Component
from ..pipeline.factories import PROBABILITY
from ..tasks import Task, get_task

# A batch is large enough to hide the cost of passing it to a worker, and still takes little memory.
_BATCH_CHARACTERS, _BATCH_RECORDS = 200_000, 1000
_BLANK_LINE = re.compile(r"\n\s*\n")


def find_task(nlp: Language, task: str | None = None) -> tuple[Task, Component | None]:
    """The task, by default that of our last component, and our component for it."""
    ours = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Component)]
    if task is None and not ours:
        raise InputError(
            "The pipeline has no spacy-da component, so name the task: "
            "--task pos, ner, entity-type or textcat."
        )
    chosen = get_task(task or ours[-1].task)
    component = next((pipe for pipe in reversed(ours) if pipe.task == chosen.name), None)
    return chosen, component


def check_taggable(nlp: Language, record: Record, task: Task) -> None:
    if task.name == "entity-type" and record.mentions is None and len(nlp.pipe_names) <= 1:
        raise InputError(
            f"{record.origin}: the text marks no mentions, and no earlier component finds any. "
            "Give JSONL with `spans`, or add da_entity_typer to a pipeline that sets entities."
        )


def batches(
    records: Iterable[Record], is_awaited: Callable[[], bool] = lambda: False
) -> Iterator[list[Record]]:
    """Group the records. A batch ends early if whoever feeds the input is waiting for an answer.

    The records before a bad one are yielded before its error is raised.
    """
    batch, size = [], 0
    try:
        for record in records:
            batch.append(record)
            size += len(record.text)
            if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_RECORDS or is_awaited():
                yield batch
                batch, size = [], 0
    except InputError:
        yield from [batch] if batch else []
        raise
    yield from [batch] if batch else []


def tag_records(
    nlp: Language, records: Iterable[Record], task: Task, probabilities: bool = False
) -> Iterator[Record]:
    """The records with the pipeline's labels, and with the field `probabilities` if asked."""
    for batch in batches(records):
        yield from tag_batch(nlp, batch, task, probabilities)


def tag_batch(
    nlp: Language, records: Sequence[Record], task: Task, probabilities: bool = False
) -> list[Record]:
    component = find_task(nlp, task.name)[1]
    spans_key = component.spans_key if component else SPANS_KEY
    with _computing_probabilities(component if probabilities else None):
        docs = annotate(nlp, records, task, spans_key)
    tagged = []
    for record, doc in zip(records, docs, strict=True):
        if task.name == "textcat":
            best = max(doc.cats, key=doc.cats.__getitem__, default=None)
            result = replace(record, label=best)
        else:
            result = from_doc(doc, task.name, spans_key)
            if task.name == "pos" and component is not None:  # all may be below min_probability
                result.tags = list(task.tags(result))
            result.origin, result.document = record.origin, record.document
        if component is None or len(nlp.pipeline) > 1:
            _keep_syntax(doc, result)
        result.multiwords = record.multiwords
        result.fields, result.weight = dict(record.fields), record.weight
        if probabilities:
            result.fields["probabilities"] = _probabilities(doc, result, task)
        tagged.append(result)
    return tagged


def _keep_syntax(doc: Doc, record: Record) -> None:
    """CoNLL-U output shows what the pipeline's other components have predicted."""
    record.syntax = doc_syntax(doc)
    if record.syntax and len(record.words or ()) != len(doc):
        tokenized = from_doc(doc, "pos")
        record.words, record.spaces = tokenized.words, tokenized.spaces


def annotate(
    nlp: Language, records: Sequence[Record], task: Task, spans_key: str = SPANS_KEY
) -> list[Doc]:
    """Docs are made here, since `nlp.max_length` guards spaCy's parser and not our components."""
    docs = [_blank_doc(nlp, record, task, spans_key) for record in records]
    for record, doc in zip(records, docs, strict=True):
        if "\n" in record.text and (starts := paragraph_starts(record.text)):
            _start_sentences(doc, starts)
    return list(nlp.pipe(docs))


def origin_fields(record: Record) -> dict[str, Any]:
    """Where a record was read. In a file that has no lines, the number counts its records."""
    file, _, line = record.origin.rpartition(":")
    if not line.isdecimal():
        return {"origin_file": record.origin}
    return {"origin_file": file, "origin_line": int(line)}


def paragraph_starts(text: str) -> list[int]:
    """The offset after each blank line."""
    return [found.end() for found in _BLANK_LINE.finditer(text)]


def _start_sentences(doc: Doc, offsets: list[int]) -> None:
    """No entity crosses the start of a sentence, in our components or in spaCy's."""
    firsts = np.searchsorted(doc.to_array("IDX"), offsets)  # type: ignore[arg-type]
    marks: Any = doc.to_array("SENT_START")  # type: ignore[arg-type]
    marks[firsts[firsts < len(doc)]] = 1
    doc.from_array(["SENT_START"], marks)  # type: ignore[list-item]


def _blank_doc(nlp: Language, record: Record, task: Task, spans_key: str) -> Doc:
    """The record's text, with only the annotation that the task takes as input."""
    if task.name == "entity-type" and record.mentions is not None:
        bare = replace(record, mentions=[Mention(start, end) for start, end, _ in record.mentions])
        doc = to_doc(tokenize(bare, nlp.tokenizer), nlp.vocab, task.name)
        doc.spans[spans_key] = doc.spans.pop(SPANS_KEY)
        return doc
    check_taggable(nlp, record, task)
    return bare_doc(nlp, record)


def bare_doc(nlp: Language, record: Record) -> Doc:
    """A Doc of the record's own tokens, if it has any, and with no annotation."""
    if record.words is None:
        return make_doc(nlp.tokenizer, record.text)
    return to_doc(Record(record.text, record.words, record.spaces), nlp.vocab, "pos")


@contextmanager
def _computing_probabilities(component: Component | None) -> Iterator[None]:
    """The setting is put back afterwards, since the pipeline may be the caller's."""
    if component is None:
        yield
        return
    before, component.probabilities = component.probabilities, True
    try:
        yield
    finally:
        component.probabilities = before


def _probabilities(doc: Doc, record: Record, task: Task) -> Any:
    def rounded(share: float | None) -> float | None:
        return None if share is None else round(share, 4)

    if task.name == "textcat":
        return {label: rounded(share) for label, share in doc.cats.items()}
    if task.name == "pos":
        return [rounded(token._.get(PROBABILITY)) for token in doc]
    spans = (doc.char_span(start, end, label or 0) for start, end, label in record.mentions or ())
    return [rounded(span._.get(PROBABILITY)) if span else None for span in spans]
