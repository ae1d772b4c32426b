import json
import random
import re

import numpy as np
import pytest
import spacy
from fixtures.toy import jsonl
from sklearn.linear_model import LogisticRegression

import spacy_da
from spacy_da import InputError
from spacy_da.adapt.recipes import recipe_names
from spacy_da.adapt.thresholds import best_threshold
from spacy_da.crf.arrays import UNKNOWN, Inputs, Sparse, any_order
from spacy_da.crf.lbfgs import LBFGS
from spacy_da.crf.objective import Objective
from spacy_da.formats import read
from spacy_da.tagging.files import tag_files
from spacy_da.tagging.worker import Order
from spacy_da.tasks import layer_of

TASK = "textcat-multilabel"
CUES = {"billing": ["invoice", "refund"], "login": ["password", "locked"], "app": ["crash", "slow"]}


def tickets(n, seed=0, wrong=None):
    """`wrong` is a class that the labels always leave out."""
    chance, made = random.Random(seed), []
    for _ in range(n):
        labels = [name for name in sorted(CUES) if chance.random() < 0.35]
        words = [chance.choice(CUES[name]) for name in labels]
        words += chance.choices(["hello", "please", "my", "help", "the", "again", "now"], k=8)
        text = " ".join(chance.sample(words, len(words)))
        made.append({"text": text, "labels": [name for name in labels if name != wrong]})
    return made


def test_the_engine_agrees_with_a_logistic_regression_for_each_class():
    from scipy.sparse import csr_array

    chance = np.random.default_rng(0)
    x, codes = chance.normal(size=(60, 5)), chance.integers(UNKNOWN, 2, size=(60, 3))
    inputs = Inputs(np.arange(61), Sparse.from_matrix(csr_array(x)))
    fit = LBFGS(tolerance=1e-12).fit(Objective(inputs, 5, any_order(3), codes, penalty=0.5))
    for ours, answers in zip(fit.shared.sparse.T, codes.T, strict=True):
        theirs = LogisticRegression(fit_intercept=False, tol=1e-9)
        assert ours == pytest.approx(
            theirs.fit(x[answers >= 0], answers[answers >= 0]).coef_[0], abs=1e-3
        )


def test_the_threshold_is_near_half_the_best_f1_for_true_probabilities():
    """Lipton et al. (2014) prove that it is the best."""
    chance = np.random.default_rng(0)
    scores = chance.normal(-3, 2, 200_000)
    right = chance.random(len(scores)) < 1 / (1 + np.exp(-scores))
    found = scores > (threshold := best_threshold(scores, right))
    f1 = 2 * (found & right).sum() / (found.sum() + right.sum())
    assert 1 / (1 + np.exp(-threshold)) == pytest.approx(f1 / 2, abs=0.04)


def test_tag_writes_the_classes_that_reach_a_half(tmp_path):
    spacy_da.train(out := tmp_path / "out", task=TASK, target=tickets(80))
    gold = tickets(50, seed=1)
    (tmp_path / "in.jsonl").write_text(jsonl({"text": row["text"]} for row in gold))
    tag_files(Order(str(out)), str(tmp_path / "in.jsonl"), str(tmp_path / "out.jsonl"))
    tagged = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert tagged == gold and {len(row["labels"]) for row in gold} >= {0, 1, 2}
    for row, doc in zip(gold, spacy.load(out).pipe(row["text"] for row in gold), strict=True):
        assert [name for name, share in doc.cats.items() if share >= 0.5] == row["labels"]
        assert len(doc.cats) == 3 and all(0 <= share <= 1 for share in doc.cats.values())


def test_a_few_labels_correct_a_machines():
    noisy, target = tickets(400, wrong="app"), tickets(40)
    nlp = spacy_da.train(task=TASK, source=noisy, target=target)
    assert spacy_da.evaluate(nlp, tickets(100, seed=1))["per_label"]["app"]["f1"] > 0.9
    details = " ".join(nlp.meta["spacy_da"]["verdict"]["details"])
    assert "a precision of 100.0" in details and "missed app" in details


def test_a_partial_source_teaches_nothing_of_the_classes_that_it_lacks():
    data = {"source": {"old": tickets(600, 2, wrong="app")}, "target": tickets(30)}

    def f1(partial):
        reading = {"per_input": {"old": {"partial": partial}}}
        nlp = spacy_da.train(task=TASK, **data, method="baseline", **reading)
        return spacy_da.evaluate(nlp, tickets(100, seed=1))["per_label"]["app"]["f1"]

    assert f1(partial=True) > f1(partial=False) + 0.2


def test_a_base_is_corrected_and_its_other_classes_stay():
    base = spacy_da.train(task=TASK, source=tickets(200, wrong="app"))
    text = [row["text"] for row in tickets(200, 3)]
    nlp = spacy_da.train(task=TASK, base=base, target=tickets(60, 4), unlabeled=text)
    assert spacy_da.evaluate(nlp, tickets(100, seed=1))["score"] > 0.9


def test_one_class_is_enough():
    rows = [row | {"labels": [x for x in row["labels"] if x == "app"]} for row in tickets(60)]
    nlp = spacy_da.train(task=TASK, target=rows)
    assert nlp("my crash again").cats["app"] > 0.5 > nlp("my help again").cats["app"]


@pytest.mark.parametrize("method", recipe_names())
def test_every_method_works_or_says_why_not(method):
    sources = {"a": tickets(60, 1), "b": tickets(60, 2)}
    data = {"source": sources, "target": tickets(20), "unlabeled": tickets(60, 3)}
    try:
        nlp = spacy_da.train(task=TASK, **data, method=method)
    except InputError as error:
        assert "any number of classes" in str(error)
    else:
        assert spacy_da.evaluate(nlp, tickets(50, seed=4))["score"] > 0.8


TEXTS = ["I cannot pay or log in", "just saying hello", "send me the bill"]
FILES = {
    "cells.csv": "text,labels\n{},billing;login\n{},\n{},billing\n",
    "commas.csv": 'Text,Tags\n{},"billing, login"\n{},\n{},billing\n',
    "bars.tsv": "text\tlabel\n{}\tbilling | login\n{}\t\n{}\tbilling\n",
    "lists.csv": "text,labels\n{},\"['billing', 'login']\"\n{},[]\n{},['billing']\n",
    "columns.csv": "id,text,billing,login\n0,{},1,1\n1,{},0,0\n2,{},1,0\n",
    "crosses.csv": "billing;login;message;notes\nx;X;{};\n;;{};seen twice\nx;;{};\n",
    "words.csv": "text,billing,login\n{},TRUE,yes\n{},False,no\n{},1.0,0.0\n",
    "decimals.csv": "text,billing,login\n{},1.00,1E+00\n{},0.00,0E+00\n{},1.00,0E+00\n",
    "fields.jsonl": jsonl(
        {"text": "TEXT", "billing": a, "login": b} for a, b in [(1, True), (0, False), (1, False)]
    ),
    "cats.jsonl": jsonl(
        {"text": "TEXT", "cats": {"billing": a, "login": b}} for a, b in [(1, 1), (0, 0), (1, 0)]
    ),
    "prodigy.jsonl": jsonl(
        {"text": "TEXT", "accept": chosen, "answer": "accept", "_view_id": "choice"}
        for chosen in (["billing", "login"], [], ["billing"])
    ),
    "fast.txt": "__label__billing __label__login {}\n{}\n__label__billing {}\n",
}


@pytest.mark.parametrize("name", FILES)
def test_classes_are_read_as_people_write_them(tmp_path, name):
    content = FILES[name].replace("TEXT", "{}")
    for text in TEXTS:
        content = content.replace("{}", text, 1)
    (tmp_path / name).write_text(content)
    found = [(record.text, record.get(layer_of(TASK))) for record in read(tmp_path / name, TASK)]
    assert found == list(zip(TEXTS, [["billing", "login"], [], ["billing"]], strict=True))


@pytest.mark.parametrize("name", ["cells.csv", "columns.csv", "cats.jsonl", "fast.txt"])
def test_textcat_points_to_this_task(tmp_path, name):
    content = FILES[name].replace("TEXT", "{}").replace("{}", TEXTS[0])
    (tmp_path / name).write_text(content + "pay now,login\n" * (name == "cells.csv"))
    with pytest.raises(InputError, match=TASK):
        list(read(tmp_path / name, "textcat"))


def test_a_yes_or_no_says_nothing_of_the_other_classes():
    asked = {"text": "my bill", "label": "login", "answer": "reject", "_view_id": "classification"}
    rows = [asked, asked | {"label": "billing", "answer": "accept"}]
    found = [(r.get(layer_of(TASK)), r.only_types) for r in read(rows, TASK)]
    assert found == [([], {"login"}), (["billing"], {"billing"})]


@pytest.mark.parametrize(
    ("labels", "message"),
    [("Food, drink", "one class or several"), ([0, 1, 0], "does not name its classes")],
)
def test_doubtful_classes_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        list(read([{"text": text, "labels": labels} for text in TEXTS], TASK))


def test_a_report_shows_a_texts_other_classes_beside_the_missed_one(tmp_path):
    nlp = spacy_da.train(task=TASK, source=tickets(200), method="baseline")
    gold = [{"text": "hello my invoice refund please", "labels": ["billing", "login"]}]
    spacy_da.evaluate(nlp, gold, report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    marks = re.findall(r"<mark( class=.main.)?[^>]*>[^<]*<small><bdi>(\w+)", page)
    assert [(bool(main), label) for main, label in marks] == [
        (True, "login"),
        (False, "billing"),
        (False, "billing"),
    ]
