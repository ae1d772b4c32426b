from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import sklearn_crfsuite
from enumeration import bio_order, paths, plain_scores, random_inputs, random_weights
from scipy.special import log_softmax

from spacy_da.crf.adagrad import AdaGrad
from spacy_da.crf.arrays import Inputs, Sparse, any_order, bounds, ranges
from spacy_da.crf.decode import Decoder, emission_scores
from spacy_da.crf.lbfgs import LBFGS
from spacy_da.crf.objective import FROZEN, Objective

EXACT = LBFGS(max_iterations=1000, tolerance=1e-13)


def learnable(n_sequences=40, length=5, seed=0):
    random = np.random.default_rng(seed)
    inputs = random_inputs(random, [length] * n_sequences, n_features=12)
    truth = random_weights(random, 3, n_features=12)
    noisy = emission_scores(truth, inputs) + random.gumbel(size=(inputs.starts[-1], 8))
    codes = Decoder(truth.transitions, any_order(3)).viterbi(noisy, inputs.starts)
    return Objective(inputs, 12, any_order(3), codes, penalty=0.5)


def with_sequences(objective, sequences):
    inputs = objective.inputs
    tokens = inputs.tokens_of(sequences)
    counts = np.diff(inputs.sparse.offsets)[tokens]
    ids = inputs.sparse.ids[ranges(inputs.sparse.offsets[tokens], counts)]
    chosen = Inputs(bounds(inputs.lengths[sequences]), Sparse(bounds(counts), ids))
    return replace(objective, inputs=chosen, codes=objective.codes[tokens])


def marginals(weights, inputs):
    decoder = Decoder(weights.transitions, any_order(weights.n_labels))
    return decoder.posterior(emission_scores(weights, inputs), inputs.starts).marginals


def test_lbfgs_reaches_the_loss_and_marginals_of_crfsuite():
    objective = learnable()
    inputs = objective.inputs
    rows = inputs.sparse.matrix(12).toarray().reshape(40, 5, 12)
    x = [[{str(f): float(v) for f, v in enumerate(row) if v} for row in seq] for seq in rows]
    peer = sklearn_crfsuite.CRF(
        c2=0.5,
        all_possible_states=True,
        all_possible_transitions=True,
        epsilon=1e-9,
        delta=1e-12,
        verbose=True,
    ).fit(x, objective.codes.astype(str).reshape(40, 5).tolist())
    fit = EXACT.fit(objective)
    assert fit.loss == pytest.approx(peer.training_log_.last_iteration["loss"], rel=1e-6)
    theirs = [
        [token[label] for label in "012"] for seq in peer.predict_marginals(x) for token in seq
    ]
    np.testing.assert_allclose(marginals(fit.shared, inputs), theirs, atol=1e-4)


@pytest.mark.parametrize("optimiser", [EXACT, AdaGrad(dropout=0.2)])
def test_weight_two_is_a_duplicate_and_weight_zero_a_deletion(optimiser):
    objective, counts = learnable(), np.arange(40) % 3
    weighted = optimiser.fit(replace(objective, sequence_weights=counts))
    listed = optimiser.fit(with_sequences(objective, np.repeat(np.arange(40), counts)))
    np.testing.assert_allclose(weighted.shared.matrix, listed.shared.matrix, atol=1e-5)


def test_adagrad_approaches_the_exact_optimum_under_a_prior_and_domain_weights():
    objective = replace(
        learnable(),
        prior=random_weights(np.random.default_rng(1), 3, n_features=12),
        feature_penalties=np.linspace(0.2, 8, 12),
        domains=np.arange(40) % 2,
        specific={1: 2.0},
    )
    found, exact = AdaGrad(epochs=1000, rate=0.6, negligible=0).fit(objective), EXACT.fit(objective)
    for domain in (0, 1):
        ours, best = found.for_domain(domain), exact.for_domain(domain)
        np.testing.assert_allclose(ours.matrix, best.matrix, atol=0.05)


@pytest.mark.parametrize("optimiser", [EXACT, AdaGrad()])
def test_a_frozen_feature_stays_at_its_prior_wherever_the_fit_starts(optimiser):
    prior, start = (random_weights(np.random.default_rng(n), 3, n_features=12) for n in (1, 2))
    penalties = np.where(np.arange(12) < 4, FROZEN, 0.1)
    fit = optimiser.fit(replace(learnable(), prior=prior, feature_penalties=penalties), start)
    np.testing.assert_allclose(fit.shared.sparse[:4], prior.sparse[:4], atol=1e-4)
    assert not np.allclose(fit.shared.sparse[4:], prior.sparse[4:], atol=0.1)


def test_a_warm_start_may_gain_labels_and_features():
    start = random_weights(np.random.default_rng(1), 2, n_features=7)
    fit = AdaGrad(epochs=1, rate=1e-6).fit(learnable(), start)
    np.testing.assert_allclose(fit.shared.sparse[:7, :2], start.sparse, atol=1e-3)
    np.testing.assert_allclose(fit.shared.transitions[:2, :2], start.transitions, atol=1e-3)
    assert fit.shared.shape == (3, 0, 12)


def test_the_same_seed_and_threads_give_the_same_model_and_threads_learn_as_well():
    objective = learnable(3000)
    one, two, again, other = (
        AdaGrad(threads=threads, seed=seed, dropout=0.1).fit(objective).shared
        for threads, seed in [(1, 0), (2, 0), (2, 0), (2, 1)]
    )
    np.testing.assert_array_equal(two.matrix, again.matrix)
    assert not np.array_equal(two.matrix, other.matrix)
    assert not np.array_equal(two.matrix, one.matrix)
    gap = marginals(one, objective.inputs) - marginals(two, objective.inputs)
    assert np.abs(gap).mean() < 0.02


def test_dropout_shifts_weight_to_a_weaker_redundant_feature():
    # Feature 0 or 1 always gives the label; feature 2 or 3 agrees with it nine times in ten.
    random = np.random.default_rng(0)
    codes = random.integers(2, size=2000)
    ids = np.column_stack([codes, 2 + (codes ^ (random.random(2000) < 0.1))]).astype(np.int32)
    inputs = Inputs(bounds([1] * 2000), Sparse(bounds([2] * 2000), ids.ravel()))
    objective = Objective(inputs, 4, any_order(2), codes)
    plain, dropped = (AdaGrad(dropout=p).fit(objective).shared.sparse for p in (0, 0.5))
    assert dropped[2, 0] / dropped[0, 0] > 1.3 * plain[2, 0] / plain[0, 0]


def test_a_very_long_sequence_trains_to_finite_weights():
    fit = AdaGrad(epochs=2).fit(learnable(1, 100_000))
    assert np.isfinite(fit.loss) and np.isfinite(fit.shared.matrix).all()


def test_an_early_stop_is_explained(caplog):
    fit = LBFGS(max_iterations=2).fit(learnable())
    assert "reached max_iterations" in fit.stopped and fit.stopped in caplog.text
    assert EXACT.fit(learnable()).stopped.startswith("converged")


def test_an_l1_penalty_reaches_the_sparse_weights_of_crfsuite():
    objective = replace(learnable(200), l1=4.0)
    rows = objective.inputs.sparse.matrix(12).toarray().reshape(200, 5, 12)
    x = [[{str(f): float(v) for f, v in enumerate(row) if v} for row in seq] for seq in rows]
    peer = sklearn_crfsuite.CRF(
        c1=4.0, c2=0.5, all_possible_states=True, all_possible_transitions=True
    ).fit(x, objective.codes.astype(str).reshape(200, 5).tolist())
    theirs = np.array(
        [[peer.state_features_.get((str(f), y), 0) for y in "012"] for f in range(12)]
    )
    ours = AdaGrad(epochs=300, decay=0.01, negligible=0).fit(objective).shared.sparse
    np.testing.assert_allclose(ours, theirs, atol=0.05)
    assert (ours[theirs == 0] == 0).mean() > 0.8
    with pytest.raises(ValueError, match="use AdaGrad"):
        EXACT.fit(objective)


def test_a_large_l1_penalty_holds_shared_and_domain_weights_at_the_prior():
    prior = random_weights(np.random.default_rng(1), 3, n_features=12)
    objective = replace(learnable(), l1=1e6, prior=prior, specific={0: 0.1})
    np.testing.assert_array_equal(AdaGrad().fit(objective).for_domain(0).matrix, prior.matrix)


def test_fits_side_by_side_equal_fits_in_turn():
    objective, optimisers = learnable(400), [AdaGrad(dropout=0.2, seed=n) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda optimiser: optimiser.fit(objective), optimisers))
    for optimiser, fit in zip(optimisers, together, strict=True):
        assert (fit.shared.matrix == optimiser.fit(objective).shared.matrix).all()


@pytest.mark.parametrize("seed", range(10))
def test_skipping_unlikely_labels_keeps_the_loss_of_a_bio_sequence(seed):
    random = np.random.default_rng(seed)
    inputs, weights = random_inputs(random, [6]), random_weights(random, 3)
    weights.sparse[:] *= 4  # so that some labels are unlikely enough
    every, totals = paths(plain_scores(weights, inputs), weights.transitions, bio_order())
    gold = np.argsort(-totals)[20]
    objective = Objective(inputs, 6, bio_order(), every[gold])
    loss = AdaGrad(epochs=1).fit(objective, weights).loss  # taken before the only step
    assert loss == pytest.approx(-log_softmax(totals)[gold], abs=1e-2)
