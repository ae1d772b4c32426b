import numpy as np
import pytest
from enumeration import bio_order, paths, plain_scores, random_inputs, random_weights
from scipy.special import logsumexp, softmax

from spacy_da.crf.arrays import UNKNOWN, any_order, bounds, padded
from spacy_da.crf.decode import Decoder, emission_scores


def cases():
    for seed in range(30):
        random = np.random.default_rng(seed)
        n_labels, n = [(3, 6), (2, 1), (9, 4), (60, 2), (4, 5)][seed % 5]
        allowed = bio_order() if n_labels == 3 else any_order(n_labels)
        if n_labels == 4:
            allowed[1:, 1:] = random.random((4, 4)) < 0.6
        weights = random_weights(random, n_labels, n_dense=4)
        yield weights, random_inputs(random, [n], n_dense=4, values=seed % 2), allowed


@pytest.mark.parametrize(("weights", "inputs", "allowed"), list(cases()))
def test_decoding_agrees_with_listing_every_path(weights, inputs, allowed):
    scores = emission_scores(weights, inputs)
    expected = plain_scores(weights, inputs)
    np.testing.assert_allclose(scores[:, : weights.n_labels], expected, atol=1e-4)
    every, totals = paths(expected, weights.transitions, allowed)
    decoder = Decoder(weights.transitions, allowed)
    best = decoder.viterbi(scores, inputs.starts)
    assert best.tolist() == every[totals.argmax()].tolist()

    posterior = decoder.posterior(scores, inputs.starts, path=best)
    shares = softmax(totals)
    assert posterior.log_z[0] == pytest.approx(logsumexp(totals), abs=1e-3)
    marginals = [np.bincount(column, shares, weights.n_labels) for column in every.T]
    np.testing.assert_allclose(posterior.marginals, marginals, atol=1e-4)
    for first in range(len(best)):
        agree = (every[:, first:] == best[first:]).all(axis=1)
        found = posterior.of_spans(np.array([first]), np.array([len(best)]))
        assert found[0] == pytest.approx(shares[agree].sum(), abs=1e-4)

    fixed = np.full(len(best), UNKNOWN)
    fixed[-1] = every[totals.argmin(), -1]
    totals[every[:, -1] != fixed[-1]] = -np.inf
    assert decoder.viterbi(scores, inputs.starts, fixed).tolist() == every[totals.argmax()].tolist()


def test_viterbi_stays_valid_even_when_scores_and_fixed_labels_ask_otherwise():
    scores = np.zeros((3, padded(3)), np.float32)
    scores[:, 2] = 50
    decoder = Decoder(np.zeros((3, 3)), bio_order())
    assert decoder.viterbi(scores, bounds([3])).tolist() == [1, 2, 2]
    path = decoder.viterbi(scores, bounds([3]), np.array([0, 2, UNKNOWN]))
    assert bio_order()[[3, *path[:-1]], path].all()


def test_empty_sequences_are_passed_over():
    scores = np.eye(2, padded(2), dtype=np.float32)
    decoder = Decoder(np.zeros((2, 2)), any_order(2))
    assert decoder.viterbi(scores, bounds([0, 1, 0, 1, 0])).tolist() == [0, 1]
    assert decoder.posterior(scores, bounds([0, 2])).log_z[0] == 0


def test_a_very_long_sequence_stays_finite():
    random = np.random.default_rng(0)
    weights, inputs = random_weights(random, 3), random_inputs(random, [100_000])
    weights.matrix[:] *= 5
    decoder = Decoder(weights.transitions, bio_order())
    posterior = decoder.posterior(emission_scores(weights, inputs), inputs.starts)
    assert np.isfinite(posterior.log_z).all()
    np.testing.assert_allclose(posterior.marginals.sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("n_labels", [5, 16, 24, 61, 110])
def test_dense_scores_are_a_matrix_product_at_any_width(n_labels):
    random = np.random.default_rng(n_labels)
    weights, inputs = random_weights(random, n_labels, 42), random_inputs(random, [5, 6], 6, 42)
    scores = emission_scores(weights, inputs)[:, :n_labels]
    np.testing.assert_allclose(scores, plain_scores(weights, inputs), atol=1e-4)


@pytest.mark.parametrize("inside_follows_begin", [True, False])
@pytest.mark.parametrize("spread", [0.3, 5])
def test_viterbi_over_many_entity_types_agrees_with_the_plain_recurrence(
    inside_follows_begin, spread
):
    random, n = np.random.default_rng(0), 81
    begins = np.arange(1, n, 2) if inside_follows_begin else np.arange(1, 41)
    insides = np.setdiff1d(np.arange(1, n), begins)
    allowed = any_order(n)
    allowed[:, insides] = False
    allowed[begins, insides] = allowed[insides, insides] = True
    transitions = random.normal(size=(n, n)).astype(np.float32)
    transitions[begins, insides] += 3
    scores = np.zeros((200, padded(n)), np.float32)
    scores[:, :n] = random.normal(size=(200, n)) * spread

    table = np.where(allowed[:n, :n], transitions, -np.inf)
    best, pointers = np.where(allowed[n, :n], scores[0, :n], -np.inf).astype(float), []
    for row in scores[1:, :n]:
        pointers.append((best[:, None] + table).argmax(axis=0))
        best = (best[:, None] + table).max(axis=0) + row
    path = [best.argmax()]
    for back in reversed(pointers):
        path.insert(0, back[path[0]])
    assert Decoder(transitions, allowed).viterbi(scores, bounds([200])).tolist() == path
