"""--base PIPELINE --distill, with components that declare nothing."""

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Span

import spacy_da
from spacy_da import InputError
from spacy_da.data.records import Record
from spacy_da.starts.teacher.label_store import LabelStore, fingerprint
from spacy_da.starts.teacher.teacher import Teacher
from spacy_da.tasks import get_task

ASKED, LIMIT = [], []
NAMES = {"Paris": "GPE", "Rome": "GPE", "Oslo": "GPE", "Monday": "DATE", "Friday": "DATE"}


@Language.component("toy_llm")
def toy_llm(doc):
    if LIMIT and len(ASKED) >= LIMIT[0]:
        raise ConnectionError("the quota is spent")
    assert not doc.ents and not doc.has_annotation("TAG")
    ASKED.append(doc.text)
    doc.ents = [Span(doc, t.i, t.i + 1, NAMES[t.text]) for t in doc if t.text in NAMES]
    doc.cats = {"early": float("Monday" in doc.text), "late": float("Friday" in doc.text)}
    for token in doc:
        token.tag_ = "NNP" if token.is_title else "W"
    return doc


class Prompted:
    def __init__(self, prompt):
        self.prompt, self.calls = prompt, 0

    def __call__(self, doc):
        self.calls += 1
        return doc


@Language.factory("toy_prompted")
def make_prompted(nlp, name):
    return Prompted("Find names.")


def pipeline(*components):
    nlp = spacy.blank("en")
    for name in components:
        nlp.add_pipe(name)
    return nlp


@pytest.fixture(autouse=True)
def fresh(tmp_path, monkeypatch):
    monkeypatch.setenv("SPACY_DA_CACHE", str(tmp_path / "cache"))
    ASKED.clear(), LIMIT.clear()


@pytest.fixture(scope="module")
def text(toy):
    return [doc.text.strip() for doc in toy.docs("news", 120, 1, labelled=False)]


def distil(text, task="ner", out=None, **arguments):
    arguments.setdefault("base", pipeline("toy_llm"))
    return spacy_da.train(out, task=task, distill=True, unlabeled=text, **arguments)


def test_an_interrupted_run_goes_on_and_only_the_student_is_saved(text, tmp_path):
    LIMIT.append(25)
    with pytest.raises(InputError, match=r"failed after 25 of .* the quota is spent"):
        distil(text)
    LIMIT.clear()
    distil(text, out=tmp_path / "m")
    assert sorted(ASKED) == sorted(set(text))
    student = spacy.load(tmp_path / "m")
    found = [(span.text, span.label_) for span in student("the bank sold Rome on Friday .").ents]
    assert student.pipe_names == ["da_ner"] and found == [("Rome", "GPE"), ("Friday", "DATE")]


def test_corrections_and_the_users_names_win_over_the_teacher(text, toy):
    target, test = toy.docs("news", 30, 5), toy.docs("news", 30, 6)
    for doc in *target, *test:  # the user marks no dates, and Oslo is no place of theirs
        doc.ents = [Span(doc, 3, 4, "PLACE")] * (doc[3].text != "Oslo")
    with pytest.raises(InputError, match=r"\(DATE, GPE\) include none of yours \(PLACE\)"):
        distil(text, target=target)
    student = distil(text, target=target, test=test, label_map={"GPE": "PLACE"})
    assert len(ASKED) == len(set(ASKED))
    verdict, places = student.meta["spacy_da"]["verdict"], sum(len(doc.ents) for doc in test)
    assert verdict["test"]["before"] == pytest.approx(2 * places / (places + len(test)))
    assert verdict["test"]["after"] == 1
    assert "left out: DATE" in " ".join(verdict["lines"])


def test_tags_and_classes_are_learnt(text):
    sentence = "the bank sold Rome on Friday ."
    assert " ".join(t.tag_ for t in distil(text, "pos")(sentence)) == "W W W NNP W NNP W"
    assert distil(text, "textcat")(sentence).cats["late"] > 0.5


def test_a_teacher_that_merges_tokens_is_read_by_characters():
    nlp = pipeline()
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "New York"}])
    nlp.add_pipe("merge_entities")
    task = get_task("ner")
    [record] = Teacher(nlp, task, {}).label([Record.from_words(["in", "New", "York", "now"])])
    assert task.tags(record) == ["O", "B-GPE", "I-GPE", "O"]


def test_a_teacher_that_labels_nothing_is_refused_and_not_remembered(text, tmp_path):
    with pytest.raises(InputError, match=r"set no doc\.ents"):
        distil(text, base=pipeline("toy_prompted"))
    assert not list(tmp_path.rglob("*.jsonl"))


def test_another_prompt_or_other_rules_make_another_teacher():
    nlp = pipeline("toy_prompted", "entity_ruler")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "Rome"}])
    first = fingerprint(nlp)
    nlp("Using it changes nothing.")
    assert fingerprint(nlp) == first
    nlp.get_pipe("toy_prompted").prompt = "Find places."
    second = fingerprint(nlp)
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "Oslo"}])
    assert len({first, second, fingerprint(nlp)}) == 3


def test_a_line_that_was_cut_short_loses_only_itself(tmp_path):
    path = tmp_path / "labels.jsonl"
    path.write_text('["a", [[0, 1, "X"]]]\n["b", [[0,')
    LabelStore(path).add("c", [])
    assert LabelStore(path).labels == {"a": [(0, 1, "X")], "c": []}
