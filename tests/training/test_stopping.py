"""Deadlines and signals stop a fit on its way. The clock is a counter, so nothing is timed."""

import itertools
import threading

import numpy as np
import pytest
from fixtures.toy import sentences

import spacy_da
from spacy_da.adapt.parallel import side_by_side
from spacy_da.crf import objective
from spacy_da.crf.adagrad import AdaGrad
from spacy_da.crf.lbfgs import LBFGS
from spacy_da.progress import Stopped, stage, stopping_if
from spacy_da.training.prepare import prepare
from spacy_da.training.request import Request


@pytest.fixture(scope="module")
def problem():
    return prepare(Request.of(task="pos", source=sentences(60))).problem


@pytest.mark.parametrize("optimizer", [AdaGrad(epochs=1), LBFGS(max_iterations=1)])
def test_a_fit_can_be_stopped_within_a_pass(problem, monkeypatch, optimizer):
    monkeypatch.setattr(objective, "_PORTION", 100_000)
    sweeps, sweep = [], objective.Worker.sweep
    monkeypatch.setattr(objective.Worker, "sweep", lambda *a: sweeps.append(len(a[1])) or sweep(*a))
    with pytest.raises(Stopped), stopping_if(lambda: bool(sweeps)):
        problem.replace(optimizer=optimizer).solved()
    assert len(sweeps) == 1 and sweeps[0] < 30


def test_portions_leave_the_exact_optimum_as_it_is(problem, monkeypatch):
    whole = problem.replace(optimizer=LBFGS(max_iterations=5)).model.matrix
    monkeypatch.setattr(objective, "_PORTION", 100_000)
    cut = problem.replace(optimizer=LBFGS(max_iterations=5)).model.matrix
    np.testing.assert_allclose(cut, whole, atol=1e-6)


def test_ctrl_c_ends_the_fits_beside_it():
    started, outcomes = threading.Event(), []

    def interrupted():
        started.wait(1)  # on one core, the other call never starts
        raise KeyboardInterrupt

    def endless():
        with stage("fitting") as progress, pytest.raises(Stopped):
            outcomes.append(started.set())
            while True:
                progress(0.5)

    with pytest.raises(KeyboardInterrupt):
        side_by_side([interrupted, endless])
    assert len(outcomes) == started.is_set()


def test_ctrl_c_does_not_wait_for_work_that_never_reports():
    started, released, finished = threading.Event(), threading.Event(), []

    def call():
        if threading.current_thread() is threading.main_thread():
            started.wait(1)
            raise KeyboardInterrupt
        started.set()
        finished.append(released.wait(30))

    with pytest.raises(KeyboardInterrupt):
        side_by_side([call, call])
    assert not finished
    released.set()


@pytest.mark.parametrize("budget", [0.5, 5, 50, 200, 500])
def test_a_budget_bounds_all_but_one_plain_fit(monkeypatch, budget):
    ticks = itertools.count()
    monkeypatch.setattr("time.monotonic", lambda: next(ticks))
    data = {"source": sentences(60), "target": sentences(40, 1), "unlabeled": sentences(80, 2)}
    nlp = spacy_da.train(task="ner", **data, budget=budget)
    assert next(ticks) < budget + 20
    assert "raise --budget" in nlp.meta["spacy_da"]["verdict"]["lines"][-1]
    assert [entity.text for entity in nlp("The kinase binds Myc.").ents] == ["Myc"]
