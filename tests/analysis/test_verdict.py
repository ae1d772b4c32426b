import random
from dataclasses import replace

import numpy as np
import pytest
from constructed import document, nonsense, problem_of, reviews, tagged
from scipy.stats import binomtest

import spacy_da
from spacy_da.adapt.findings import Estimate, Reason, SeldomFound
from spacy_da.adapt.folds import target_folds
from spacy_da.adapt.resampling import estimate, on_new_text
from spacy_da.analysis.regressions import Regression
from spacy_da.analysis.verdict import Incumbent, Lack, Measured, Sizes, Verdict
from spacy_da.analysis.wording import conclusions, details
from spacy_da.data.records import Record
from spacy_da.tasks import TASKS

BASE, PLAIN = Incumbent("base", "models/news"), Incumbent("labels alone")


def verdict(gain, margin, regressions=(), best=BASE, **fields):
    expected = Estimate(0.5, 0.5 + gain, (gain - margin, gain + margin), (0.4, 0.8), 100)
    measured = Measured(expected, None, best, {BASE: 0.2, best: 0.5}, list(regressions), {})
    usual = {"task": TASKS["ner"], "measured": measured, "reason": Reason.CROSS_VALIDATED}
    return Verdict(
        sizes=Sizes(0, 100, 1000), blend={"fine-tune": 1}, incumbent=BASE, **usual | fields
    )


def as_counts(hits):
    return np.column_stack([hits, np.ones((len(hits), 2))])


@pytest.mark.parametrize(
    ("gain", "answer"),
    [(0.11, "yes"), (0.05, "probably"), (0.02, "unclear"), (-0.05, "unclear"), (-0.11, "no")],
)
def test_the_answer_follows_the_interval(gain, answer):
    assert verdict(gain, 0.1).answer == answer


def test_the_verdict_is_the_score_the_answer_any_warnings_and_one_step():
    found = verdict(0.15, 0.1, [Regression("DATE", 0.79, 0.06, 12)], best=PLAIN)
    score, answer, warning, step = conclusions(found)
    assert score == (
        "Expected F1 on your text: 65.0 (95% interval 40.0 to 80.0), against 20.0 for the base "
        "pipeline models/news and 50.0 for a plain model of your labels alone."
    )
    assert answer.startswith("Did adapting help? Yes: +15.0 points")
    assert "DATE fell from 79.0 to 6.0" in warning and "label 100 more" in step
    assert "fine-tune" in details(found)[-1]


@pytest.mark.parametrize(("score", "place"), [(0.39, 0), (0.6, 2), (0.81, 0)])
def test_a_test_score_outside_the_interval_comes_first(score, place):
    lines = conclusions(verdict(0.15, 0.1, on_test=Estimate(0.2, score, (0, 1), (0, 1), 50)))
    assert lines[place].startswith("Test F1") and ("outside" in lines[place]) == (place == 0)


@pytest.mark.parametrize(
    ("gain", "fields", "step"),
    [
        (-0.2, {}, "use the base pipeline models/news"),
        (0.2, {"wants_text": True}, "--unlabeled"),
        (0.2, {"measured": None, "lack": Lack.DOCUMENTS}, "ten or more documents"),
        (
            0.2,
            {"task": TASKS["textcat"], "findings": (SeldomFound({"fraud": (0, 6)}),)},
            "of fraud",
        ),
    ],
)
def test_there_is_one_next_step(gain, fields, step):
    [line] = [line for line in conclusions(verdict(gain, 0.1, **fields)) if line.startswith("Next")]
    assert step in line


def test_a_plain_fit_is_not_compared_with_itself():
    nlp = spacy_da.train(task="textcat", target=reviews(20, "a", 0.9), method="baseline")
    first, second, *_ = nlp.meta["spacy_da"]["verdict"]["lines"]
    assert "against" not in first and "nothing was adapted" in second


@pytest.mark.parametrize("right", [0, 140, 200])
def test_independent_items_get_wilsons_interval(right):
    counts = as_counts(np.arange(200) < right)
    wanted = binomtest(right, 200).proportion_ci(method="wilson")
    assert estimate(counts, counts).score_interval == pytest.approx(tuple(wanted), abs=0.004)


def test_the_interval_holds_for_a_few_documents_that_differ():
    chance, documents, held = np.random.default_rng(0), np.arange(120) // 15, np.zeros(2)
    for _ in range(60):
        counts = as_counts(chance.random(120) < chance.uniform(0.3, 1, 8)[documents])
        intervals = (estimate(counts, counts, 0, g).score_interval for g in (documents, None))
        held += [low <= 0.65 <= high for low, high in intervals]
    assert held[0] >= 54 and held[1] < 51


def in_documents(names):
    records = [replace(tagged(f"w{n}/A x/B"), document=name) for n, name in enumerate(names)]
    return problem_of("pos", {}, records)


def test_marked_documents_are_resampled_whole():
    def width(names):
        problem, counts = in_documents(names), 20 * as_counts(np.arange(100) % 5 > 0)
        return np.ptp(on_new_text(problem, problem.target, counts, counts).score_interval)

    alike, apart = [f"d{n // 5}" for n in range(100)], [f"d{n % 5}" for n in range(100)]
    assert width(alike) < 0.08 < width([None] * 100) < 0.2 < width(apart)
    assert width([f"d{n}" for n in range(100)]) == width([None] * 100)


def test_many_classified_texts_do_not_make_the_score_on_new_text_certain():
    records = [Record(f"text {n}", label="ab"[n % 2]) for n in range(2000)]
    problem, counts = problem_of("textcat", {}, records), as_counts(np.arange(2000) % 5 > 0)
    interval = on_new_text(problem, problem.target, counts, counts).score_interval
    # 2 * 1.96 * hypot(sqrt(0.8 * 0.2 / 2000), 0.1 * 0.8 * 0.2)
    assert np.ptp(interval) == pytest.approx(0.072, abs=0.003)


@pytest.mark.parametrize("n_documents", [2, 3, 7])
def test_no_document_is_in_two_folds(n_documents):
    names = [f"doc{n % n_documents}" for n in range(70)]
    folds = target_folds(in_documents(names), 5)
    assert len(folds) == min(n_documents, 5)
    assert sum(len({names[n] for n in fold}) for fold in folds) == n_documents


def test_compare_without_a_test_file_never_scores_what_it_learnt(tmp_path):
    chance = random.Random(0)
    target = [document(word, chance.choice(["pos", "neg"])) for word in nonsense(60, 0)]
    data = {"task": "textcat", "source": reviews(20, "a", 1), "target": target}
    rows = spacy_da.compare(**data, methods=["fine-tune"], report=tmp_path / "r.html")
    assert [row["method"] for row in rows] == ["baseline", "fine-tune"]
    assert all(row["score"] < 0.7 for row in rows)
    assert spacy_da.compare(target, **data, methods=["fine-tune"])[1]["score"] > 0.9
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "in cross-validation on your labels" in page and "test file" not in page


def test_compare_and_the_verdict_agree():
    data = {"task": "textcat", "source": reviews(60, "a", 0.9), "target": reviews(30, "t", 0.3, 1)}
    row = spacy_da.compare(**data, methods=["fine-tune"])[1]
    found = spacy_da.train(**data, method="fine-tune").meta["spacy_da"]["verdict"]
    assert row["score"] == found["expected"]["after"] > 0.8


@pytest.mark.parametrize("n_labels", [0, 9])
def test_compare_says_what_it_lacks(n_labels):
    target = reviews(n_labels, "t", 1) or None
    with pytest.raises(spacy_da.InputError, match="Add --test PATH, or --target"):
        spacy_da.compare(task="textcat", source=reviews(9, "a", 1), target=target)
