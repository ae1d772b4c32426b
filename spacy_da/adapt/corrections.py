"""Target texts that are also in a source. They correct it, and show how its labeller errs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy import ndarray

from ..crf.arrays import UNKNOWN
from ..data.records import Record
from ..tasks.entities import OUTSIDE
from ..tasks.task import score
from .copies import Copy, LabelledTexts, letters_of
from .counting import count_items
from .data import Corpora, tags_of
from .findings import LabelQuality
from .labellers import Labeller
from .problem import IGNORED, Problem

RECURRING = 8  # a text with fewer tokens may occur twice by chance
_MIN_COVERED = 0.25  # a source with this share of the target's tokens is a labeller of its texts
_NEAR, _NEAR_SHARE = 10, 400  # sentences on either side, or fewer in a small source
_CONFUSIONS = 3  # the most that are reported


def first_copies(problem: Problem, sequences: ndarray) -> ndarray:
    """(S,): for each of the sequences, the first of them with the same words, and span if any.

    Every other sequence stands for itself.
    """
    tokens, texts = problem.data.tokens, problem.data.records[sequences]
    words = [ids.tobytes() for ids in np.split(tokens.ids, tokens.starts[1:-1])]
    keys: list[Hashable] = [words[text] for text in texts.tolist()]
    if tokens.spans is not None:
        places = tokens.spans[sequences] - tokens.starts[texts, None]
        keys = list(zip(keys, *places.T.tolist(), strict=True))
    seen: dict[Hashable, int] = {}
    originals = np.arange(len(problem.parts))
    originals[sequences] = list(map(seen.setdefault, keys, sequences.tolist()))
    return originals


def with_layer(
    problem: Problem, labeller: Labeller, labelled: Sequence[Record], first: int = 0
) -> Labeller:
    """The labeller with its `codes`, from its labels for the problem's texts from `first` on."""
    task, texts = problem.data.task, problem.data.records
    tags = tags_of(task, labelled)
    if not task.classifies_spans:
        words = (word for record in labelled for word in record.words or ())
        tags = [tag for word, tag in zip(words, tags, strict=True) if not word.isspace()]
    sequences = np.flatnonzero((texts >= first) & (texts < first + len(labelled)))
    codes = np.full_like(problem.codes, UNKNOWN)
    codes[problem.tokens(sequences)] = task.codes(tags, problem.labels)
    return replace(labeller, codes=codes)


def with_corrections(problem: Problem, corpora: Corpora) -> Problem:
    """Where a text is in a source and in the target, the target's labels win.

    A source that has much of the target's text becomes one of `problem.data.labellers`, as does
    one that a known labeller made.
    """
    if not corpora.labellers and not (len(problem.source) and len(problem.target)):
        return problem
    task, labellers, corrected, first = problem.data.task, {}, [], 0
    near = defaultdict[int, list[int]](list)
    sizes = np.diff(problem.data.tokens.starts)[problem.data.records]
    for number, (name, records) in enumerate(corpora.sources.items()):
        texts = LabelledTexts(task, records)
        found = list(map(texts.copies, corpora.target))
        copies, share = _copies_of_target(problem, corpora, texts, found, first)
        if (name in corpora.labellers or share >= _MIN_COVERED) and number in problem.sources:
            as_file = Labeller("source labels", name, texts.label, labels_new_text=False)
            others = corpora.records if name in corpora.labellers else corpora.labelled
            before, after = others[:first], others[first + len(records) :]
            labelled = [*texts.label(before), *records, *texts.label(after)]
            labellers[number] = with_layer(problem, corpora.labellers.get(name, as_file), labelled)
            if name not in corpora.labellers and not task.labels_whole_texts:
                for text, some in enumerate(found, len(corpora.labelled) - len(corpora.target)):
                    near[text] += [
                        first + n for copy in some[:1] for n in _around(copy.record, records)
                    ]
        else:
            copies = copies[sizes[copies] >= RECURRING]
        corrected.append(copies)
        first += len(records)
    problem = problem.replace(
        data=replace(problem.data, labellers=labellers, near_copies=dict(near))
    )
    return problem.hiding(np.concatenate(corrected), IGNORED)


def _around(number: int, records: Sequence[Record]) -> range:
    """The records that probably share a document, and so its names, with this one."""
    reach = min(_NEAR, len(records) // _NEAR_SHARE)
    return range(max(number - reach, 0), min(number + reach + 1, len(records)))


def near_copies(problem: Problem, held: ndarray) -> ndarray:
    """The noisy sequences around these of the target. New text has none such to learn from."""
    texts, near = problem.data.records, problem.data.near_copies
    return np.flatnonzero(
        np.isin(texts, [n for text in texts[held].tolist() for n in near.get(text, ())])
    )


def _copies_of_target(
    problem: Problem, corpora: Corpora, source: LabelledTexts, found: list[list[Copy]], first: int
) -> tuple[ndarray, float]:
    """The source's sequences that the target labels too, and their share of the target's text."""
    task, texts = problem.data.task, problem.data.records
    target = [record for record in corpora.target if record.weight]
    found = [copies for copies, record in zip(found, corpora.target, strict=True) if record.weight]
    held = sorted({copy.record for copies in found for copy in copies})
    sequences = np.flatnonzero(np.isin(texts - first, held))
    if task.classifies_spans:  # the same text may hold other mentions
        again = LabelledTexts(task, target).label([source.records[n] for n in held])
        sequences = sequences[[tag is not None for tag in tags_of(task, again)]]
    covered = sum(sum({c.start: c.size for c in copies}.values()) for copies in found)
    return sequences, len(sequences) and covered / sum(len(letters_of(r)) for r in target)


def best_labeller(problem: Problem) -> Labeller | None:
    """Among those that labelled all of the target. One that can label new text comes first."""
    target = problem.target[problem.has_label(problem.codes)[problem.target]]

    def rank(labeller: Labeller) -> tuple[bool, float]:
        given = labeller.codes[problem.tokens(target)]
        return labeller.labels_new_text, score(count_items(problem, target, given).sum(axis=0))

    labellers = problem.data.labellers.values()
    covering = (
        each
        for each in labellers
        if each.labels_new_text or problem.has_label(each.codes)[target].all()
    )
    return max(covering, key=rank, default=None)


def label_quality(problem: Problem, labeller: Labeller) -> LabelQuality:
    """The labeller's score on the target texts that it labelled too."""
    sequences = problem.target[problem.has_label(labeller.codes)[problem.target]]
    instances, task = problem.tokens(sequences), problem.data.task
    gold, given = problem.codes[instances], labeller.codes[instances]
    names, classes = task.classes(problem.labels)
    if labeller.types is not None:
        is_other = ~np.isin(names, list(labeller.types))[classes[gold]]
        gold = np.where(is_other & (gold >= 0), OUTSIDE, gold)
        problem = problem.relabelled(sequences, gold)
    correct, found, wanted = count_items(problem, sequences, given).sum(axis=0).tolist()
    pairs = _confused(problem, gold, given).most_common(_CONFUSIONS)
    confusions = [(right, wrong, n) for (right, wrong), n in pairs]
    precision, recall = correct / max(found, 1), correct / max(wanted, 1)
    return LabelQuality(labeller.name, precision, recall, len(sequences), confusions)


def _confused(problem: Problem, gold: ndarray, given: ndarray) -> Counter[tuple[str, str]]:
    """Each right class with the one that was given in its place. O stands for none."""
    task, known = problem.data.task, (gold >= 0) & (given >= 0)
    names, classes = task.classes(problem.labels)
    if task.has_sets:
        rows, columns = np.nonzero(known & (gold != given))
        errors = zip(columns.tolist(), gold[rows, columns].tolist(), strict=True)
        return Counter((names[n], "O") if missed else ("O", names[n]) for n, missed in errors)
    opens, wrong = task.opens_item(problem.labels), known & (classes[gold] != classes[given])
    wrong &= opens[gold] | (opens[given] & ~np.isin(classes[gold], classes[opens]))
    pairs = zip(classes[gold[wrong]].tolist(), classes[given[wrong]].tolist(), strict=True)
    return Counter((names[a], names[b]) for a, b in pairs)
