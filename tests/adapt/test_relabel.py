import random
from dataclasses import replace

import numpy as np
import pytest
from constructed import accuracy, named, nonsense, problem_of, reviews, run, sentences
from summaries import all_said

import spacy_da
from spacy_da import InputError
from spacy_da.adapt.corrections import label_quality
from spacy_da.adapt.counting import count_items
from spacy_da.adapt.held_out import CrossValidation
from spacy_da.adapt.problem import IGNORED
from spacy_da.data.records import Mention, Record
from spacy_da.training.prepare import prepare
from spacy_da.training.request import Request

NOUNS, VERBS = nonsense(60, 1), nonsense(60, 2)


def careless(records, swap, share=1.0, seed=0):
    chance = random.Random(seed)

    def given(tag):
        return swap.get(tag, tag) if chance.random() < share else tag

    return [replace(record, tags=list(map(given, record.tags))) for record in records]


@pytest.mark.parametrize("corrected_are_in_source", [True, False])
def test_a_few_corrections_undo_a_labellers_steady_error(corrected_are_in_source):
    clean, new = sentences(600, NOUNS, VERBS), sentences(200, NOUNS, VERBS, seed=1)
    source = careless(clean if corrected_are_in_source else clean[30:], {"N": "V", "V": "N"})
    problem = problem_of("pos", source, clean[:30], new, ["lower[0]", "lower[-1]"])
    assert accuracy(problem, new) < 0.7 and accuracy(run("relabel", problem), new) > 0.97


def test_several_labellers_outvote_each_other_and_each_text_counts_once():
    clean, new = sentences(150, NOUNS, VERBS), sentences(200, NOUNS, VERBS, seed=1)
    sources = {name: careless(clean, {"N": "V", "V": "N"}, 0.2, name) for name in "abc"}
    problem = problem_of("pos", sources, clean[:50], new)
    assert len(problem.data.labellers) == 3
    solved = run("relabel", problem)
    used = solved.source[solved.sequence_weights[solved.source] > 0]
    assert len(used) == len({r.text for r in clean} - {r.text for r in clean[:50]})
    truth = problem_of("pos", dict.fromkeys("abc", clean), clean[:50], new).codes
    wrong = [((p.codes != truth) & (p.codes >= 0))[p.tokens(used)].sum() for p in (problem, solved)]
    assert wrong[1] < wrong[0] / 2


def test_a_labellers_quality_is_that_worked_out_by_hand():
    right = ["Ann/PER met Acme/ORG", "Bo/PER left Rome/LOC", "the Big_Co/ORG won"]
    given = ["Ann/PER met Acme/LOC", "Bo left/PER Rome/LOC", "the Big/ORG Co won", "no one came"]
    problem = problem_of("ner", list(map(named, given)), list(map(named, right)))
    assert problem.parts[:4].tolist() == [IGNORED] * 3 + [0]
    found = label_quality(problem, problem.data.labellers[0])
    assert (found.precision, found.recall, found.size) == (2 / 5, 2 / 5, 3)
    assert set(found.confusions) == {("ORG", "LOC", 1), ("PER", "O", 1), ("O", "PER", 1)}


def test_a_short_text_that_recurs_by_chance_stays_in_the_source():
    long = "a b c d e f g h/X"
    target = [named("Hi"), named(long), *(named(f"{word} is here/X now") for word in NOUNS)]
    problem = problem_of("ner", [named("Hi"), named(long), named("Bye/X")], target)
    assert problem.parts[:3].tolist() == [0, IGNORED, 0] and not problem.data.labellers


@pytest.mark.parametrize("corrected_are_in_source", [True, False])
def test_auto_notices_bad_labels_on_the_same_words(corrected_are_in_source):
    clean, new = reviews(400, "a", 0.9), reviews(100, "a", 0.9, seed=1)
    flipped = [replace(r, label="neg" if r.label == "pos" else "pos") for r in clean]
    source = flipped if corrected_are_in_source else flipped[60:]
    nlp = spacy_da.train(task="textcat", source={"llm": source}, target=clean[:60])
    docs = nlp.pipe(record.text for record in new)
    assert sum(doc.cats[record.label] > 0.5 for doc, record in zip(docs, new, strict=True)) > 90
    verdict = nlp.meta["spacy_da"]["verdict"]
    if corrected_are_in_source:
        assert verdict["label_quality"][0]["precision"] == 0
        assert (
            verdict["before"].endswith("the labels of llm") and verdict["rivals"][0]["score"] == 0
        )
        assert "the labels of llm have an accuracy of 0.0" in all_said(verdict)


def people(n, seed):
    return [named(f"we met {name.title()}/PER in town .") for name in nonsense(n, seed)]


def test_types_that_a_partial_input_never_marks_survive():
    drugs = drugs_and_people()
    data = {"task": "ner", "source": people(100, 4), "method": "fine-tune"}

    def found(target):
        nlp = spacy_da.train(**data, target=target)
        return [entity.label_ for entity in nlp("we met Zzq in town and took qqz .").ents]

    assert found(drugs) == ["DRUG"]
    assert found([replace(r, only_types=frozenset({"DRUG"})) for r in drugs]) == ["PER", "DRUG"]


def drugs_and_people():
    """The people are unmarked."""
    names = zip(nonsense(60, 5), nonsense(60, 6), strict=True)
    return [named(f"we met {who.title()} in town and took {what}/DRUG .") for who, what in names]


def test_a_partial_input_is_scored_on_its_own_types_and_on_all_its_words():
    target = [replace(record, only_types=frozenset({"DRUG"})) for record in drugs_and_people()]
    problem = problem_of("ner", people(100, 4), target)
    first, number = problem.target[:1], problem.labels.index
    path = problem.codes[problem.tokens(first)].copy()
    assert path[2] == number("B-PER") and count_items(problem, first, path).tolist() == [[1, 1, 1]]
    path[2] = number("B-DRUG")
    assert count_items(problem, first, path).tolist() == [[1, 2, 1]]


@pytest.mark.parametrize("only_entities", [False, True])
def test_auto_does_not_spread_a_partial_inputs_type_over_the_others(only_entities):
    target = [
        replace(record, unknown=record.outside(record.mentions))
        if only_entities
        else replace(record, only_types=frozenset({"DRUG"}))
        for record in drugs_and_people()
    ]
    nlp = spacy_da.train(task="ner", source=people(100, 4), target=target)
    assert [(e.text, e.label_) for e in nlp("we met Zzq in town .").ents] == [("Zzq", "PER")]
    assert (nlp.meta["spacy_da"]["verdict"]["expected"] is None) == only_entities


def test_labels_without_any_outside_word_are_refused():
    marked = [replace(record, unknown=record.outside(record.mentions)) for record in people(20, 0)]
    with pytest.raises(InputError, match="no word is known to be outside"):
        spacy_da.train(task="ner", source=marked, target=marked[:5])


def test_a_fold_also_hides_the_noisy_sentences_around_its_own():
    noisy = [
        Record.from_words(f"we met P{n} on day {n} of it all".split(), mentions=[])
        for n in range(2000)
    ]
    target = [
        replace(noisy[n], mentions=[Mention(7, 8 + len(str(n)), "PER")])
        for n in range(50, 2000, 100)
    ]
    problem = prepare(Request.of(task="ner", source=noisy, target=target)).problem
    hidden = CrossValidation(problem, 4).hiding(problem, problem.target[:1])
    assert np.setdiff1d(problem.source, hidden.source).tolist() == [*range(45, 50), *range(51, 56)]
