import random

import numpy as np
import pytest
import spacy
from fixtures.toy import for_task
from scipy.special import expit, logit
from summaries import all_said

import spacy_da
from spacy_da.adapt.calibrating import fit_curve
from spacy_da.analysis.evaluation import predict_matches
from spacy_da.data.records import Mention, Record
from spacy_da.model.calibration import Calibration, Curve
from spacy_da.tasks import TASKS


def test_a_known_curve_is_recovered():
    chance = np.random.default_rng(0)
    said = expit(chance.normal(3, 3, 20_000))
    right = chance.random(len(said)) < expit(0.4 * logit(said) - 1)
    assert fit_curve(lambda curve: curve(said), right) == pytest.approx((0.4, -1), abs=0.05)


@pytest.mark.parametrize("right", [True, False])
def test_a_sample_that_is_all_of_one_kind_gives_no_certainty(right):
    said = np.linspace(0.5, 0.9, 20)
    found = fit_curve(lambda curve: curve(said), np.full(20, right))(said)
    assert (np.diff(found) > 0).all() and found.min() > 0.01 and (found.mean() > 0.9) == right


def test_classes_keep_their_order_and_their_sum():
    rows = np.array([[0.64, 0.36, 0.0], [1 / 3] * 3])
    assert Curve(0.5, 9).of_classes(rows) == pytest.approx(np.array([[4 / 7, 3 / 7, 0], rows[1]]))


def test_a_model_without_a_calibration_keeps_its_values():
    values, none = np.array([[0.0, 0.25, 1.0]]), Calibration.from_json({})
    assert none.entities(values) is values and none.labels.of_classes(values) is values


@pytest.mark.parametrize("curve", [[0, 0], [-1, 0], [1, float("nan")], [float("inf"), 0]])
def test_an_impossible_curve_is_refused(curve):
    with pytest.raises(ValueError, match="calibration"):
        Calibration.from_json({"labels": curve})


def noisy(n, seed):
    """One word each, whose label it tells three times in four."""
    chance, records = random.Random(seed), []
    for k in range(n):
        kind = chance.randrange(2)
        word, label = f"{['ann', 'zip'][kind]}{chance.randrange(3)}", "AB"[kind]
        label = label if chance.random() < 0.75 else "BA"[kind]
        marks = {"tags": [label, None], "mentions": [Mention(0, 4, label)], "label": label}
        records.append(Record.from_words([word, f"n{seed}x{k}"], **marks))
    return records


@pytest.mark.parametrize("task", TASKS)
def test_saved_probabilities_are_as_high_as_the_precision(task, tmp_path):
    overconfident = {"fit": {"temperature": 0.2}}
    data = {"target": for_task(noisy(300, 0), task), "method": "baseline", "config": overconfident}
    spacy_da.train(tmp_path / "out", task=task, **data)
    nlp, gold = spacy.load(tmp_path / "out"), for_task(noisy(400, 1), task)
    assert "Probabilities are calibrated on" in all_said(nlp)

    def predictions():
        matches = predict_matches(nlp, TASKS[task], gold, probabilities=True)
        return np.array([(m.probabilities[x], x in m.gold) for m in matches for x in m.predicted])

    calibrated, component = predictions(), nlp.pipeline[-1][1]
    probability, precision = calibrated.mean(axis=0)
    assert probability == pytest.approx(precision, abs=0.1)
    if task in ("pos", "ner"):
        component.min_probability = 0.97
        assert len(predictions()) < 40
        component.min_probability = 0
    component.set_model(component.crf.staged(calibration=Calibration()))
    assert predictions()[:, 0].mean() > precision + 0.12
    assert (predictions()[:, 1] == calibrated[:, 1]).all()


@pytest.mark.parametrize(
    ("n_labels", "cause"),
    [(0, "without target labels"), (5, "under 10 distinct"), (12, "under 20")],
)
def test_the_verdict_says_when_there_was_nothing_to_calibrate_on(n_labels, cause):
    data = {"source": noisy(20, 0), "target": noisy(n_labels, 1) or None}
    nlp = spacy_da.train(task="textcat", method="baseline", **data)
    verdict = nlp.meta["spacy_da"]["verdict"]
    assert any("not calibrated" in line and cause in line for line in verdict["details"])
    assert verdict["calibration"] is None
    assert nlp.get_pipe("da_textcat").crf.stages.calibration == Calibration()
