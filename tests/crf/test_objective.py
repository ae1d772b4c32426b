from dataclasses import replace

import numpy as np
import pytest
from enumeration import bio_order, paths, plain_scores, random_inputs, random_weights
from scipy.special import logsumexp, softmax
from scipy.stats import entropy

from spacy_da.crf.arrays import ENTROPY, SOFT, UNKNOWN, Dense, any_order
from spacy_da.crf.lbfgs import Exact
from spacy_da.crf.objective import Layout, Objective

RANDOM = np.random.default_rng(0)
INPUTS = random_inputs(RANDOM, [4, 1, 0, 5], n_dense=4, values=True)
CODES = np.array([1, 2, 0, 1, 0, 0, 1, 2, 2, 0])
PLAIN = Objective(INPUTS, 6, any_order(3), CODES)
SOFT_ROWS = RANDOM.dirichlet(np.ones(3), 3)
MIXED = np.array([SOFT, UNKNOWN, 0, ENTROPY, SOFT - 1, UNKNOWN, 1, SOFT - 2, ENTROPY, UNKNOWN])
TERMS = {
    "hard": {},
    "constraints": {"allowed": bio_order()},
    "unknown": {"codes": np.where(np.arange(10) % 3, UNKNOWN, CODES)},
    "soft": {"codes": SOFT - CODES, "soft": SOFT_ROWS},
    "entropy": {"codes": np.full(10, ENTROPY), "allowed": bio_order()},
    "token weights": {"token_weights": RANDOM.random(10) * 3},
    "mixed": {"codes": MIXED, "soft": SOFT_ROWS, "token_weights": RANDOM.random(10)},
    "sequence weights": {"sequence_weights": np.array([0.5, 2, 1, 3])},
    "specific": {"domains": np.array([0, 1, 1, 2]), "specific": {0: 0.5, 2: 3}},
    "penalties": {"penalty": 0.3, "feature_penalties": RANDOM.random(6)},
    "prior": {"penalty": 0.3, "prior": random_weights(RANDOM, 2, 4, 3)},
    "margins": {"margins": np.array([0.5, 1, 2])},
}


def value(objective, weights):
    layout = Layout(objective)
    return Exact(layout)(layout.matrix(weights, np.float64))[0]


@pytest.mark.parametrize("term", TERMS)
def test_gradient_agrees_with_finite_differences(term):
    layout = Layout(replace(PLAIN, **TERMS[term]))
    exact, matrix = Exact(layout, threads=2), layout.matrix(None, np.float64)
    matrix[:, :3] = np.random.default_rng(1).normal(size=(len(matrix), 3)) / 2
    gradient = exact(matrix)[1]
    assert not gradient[:, 3:].any()
    for n, row in enumerate(layout.rows):
        for label in range(3):
            step = np.zeros_like(matrix)
            step[row, label] = 1e-5
            slope = (exact(matrix + step)[0] - exact(matrix - step)[0]) / 2e-5
            assert gradient[n, label] == pytest.approx(slope, abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_losses_agree_with_listing_every_path(seed):
    random = np.random.default_rng(seed)
    inputs, weights = random_inputs(random, [5]), random_weights(random, 3)
    every, totals = paths(plain_scores(weights, inputs), weights.transitions, bio_order())
    gold = every[random.integers(len(every))]
    codes = np.where(random.random(5) < 0.4, UNKNOWN, gold)
    objective = Objective(inputs, 6, bio_order(), codes)

    # log_known[t] = log P(the labels before t)
    agrees = np.cumprod((every == codes) | (codes == UNKNOWN), axis=1).astype(bool)
    log_known = [0] + [logsumexp(totals[column]) - logsumexp(totals) for column in agrees.T]
    assert value(objective, weights) == pytest.approx(-log_known[-1])
    by_token = random.random(5).astype(np.float32)
    weighted = replace(objective, token_weights=by_token)
    assert value(weighted, weights) == pytest.approx(-by_token @ np.diff(log_known))

    marginals = [np.bincount(column, softmax(totals), 3) for column in every.T]
    unlabelled = replace(objective, codes=np.full(5, ENTROPY))
    assert value(unlabelled, weights) == pytest.approx(entropy(marginals, axis=1).sum())


def test_a_certain_soft_label_is_a_hard_one():
    weights = random_weights(np.random.default_rng(2), 3, 4)
    soft = replace(PLAIN, codes=SOFT - CODES, soft=np.eye(3))
    assert value(soft, weights) == pytest.approx(value(PLAIN, weights))


def test_a_token_of_weight_zero_is_unknown_and_unknown_is_not_label_zero():
    weights, keep = random_weights(np.random.default_rng(2), 3, 4), np.arange(10) != 1
    unknown = value(replace(PLAIN, codes=np.where(keep, CODES, UNKNOWN)), weights)
    assert value(replace(PLAIN, token_weights=keep), weights) == unknown
    assert value(replace(PLAIN, codes=np.where(keep, CODES, 0)), weights) > unknown


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"token_weights": np.full(10, np.nan)}, "token weights must be finite"),
        ({"sequence_weights": np.array([1, -1, 1, 1])}, "must not be negative"),
        ({"sequence_weights": np.ones(3)}, "must hold 4 values"),
        ({"penalty": np.inf}, "penalties must be finite"),
        ({"soft": np.full((1, 3), np.nan)}, "soft labels must be finite"),
        ({"soft": np.ones((1, 3))}, "sum to 1"),
        ({"codes": CODES + 1}, "within the label set"),
        ({"codes": np.full(10, SOFT)}, "within the label set"),
        ({"n_features": 2}, "feature ids must lie"),
        ({"inputs": INPUTS._replace(dense=Dense.of(np.full((10, 2), np.inf)))}, "dense features"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Layout(replace(PLAIN, **change))


def test_dense_blocks_of_different_widths_join_side_by_side():
    wide = Dense.of(RANDOM.normal(size=(10, 6)))
    joined = Dense.join([INPUTS.dense, wide])
    expected = np.hstack([INPUTS.dense.table[INPUTS.dense.rows].reshape(10, -1), wide.table])
    np.testing.assert_array_equal(joined.table[joined.rows].reshape(10, -1), expected)


def test_the_gradient_holds_with_many_labels_and_dense_features():
    random = np.random.default_rng(0)
    inputs = random_inputs(random, [7, 2, 4], n_dense=42)
    layout = Layout(Objective(inputs, 6, any_order(53), random.integers(53, size=13)))
    here, step = (random_weights(random, 53, 42, dtype=float).matrix / n for n in (10, 1e6))
    exact = Exact(layout)
    rise = (exact(here + step)[0] - exact(here - step)[0]) / 2
    assert np.vdot(exact(here)[1], step[layout.rows]) == pytest.approx(rise, rel=1e-5)
