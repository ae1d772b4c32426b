from collections import Counter
from itertools import product

import numpy as np
import pytest

from spacy_da.crf.arrays import aligned_zeros, padded
from spacy_da.crf.decode import Decoder
from spacy_da.crf.spans import COINCIDES, CROSSES, LEAST, NESTS, Spans, mark_overlaps
from spacy_da.data.bio import spans_from_tags
from spacy_da.tasks import TASKS

LABELS = ["O", "B-x", "I-x", "B-y", "I-y"]


@pytest.mark.parametrize("seed", range(5))
def test_span_probabilities_agree_with_a_sum_over_every_path(seed):
    chance, allowed = np.random.default_rng(seed), TASKS["ner"].allowed(LABELS)
    scores, transitions = aligned_zeros(5, padded(5)), chance.normal(size=(5, 5))
    scores[:, :5] = 2 * chance.normal(size=(5, 5))
    masses, total = Counter(), 0
    for path in product(range(5), repeat=5):
        if allowed[(5, *path), (*path, 5)].all():
            mass = np.exp(scores[range(5), path].sum() + transitions[path[:-1], path[1:]].sum())
            masses.update(dict.fromkeys(spans_from_tags(LABELS[n] for n in path), mass))
            total += mass
    listed = Decoder(transitions, allowed).spans(scores, np.array([0, 5]))
    found = {(a, b, LABELS[n][2:]): p for a, b, n, p in zip(*listed, strict=True)}
    wanted = {span: mass / total for span, mass in masses.items() if mass / total > LEAST}
    assert found == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(("way", "loser"), [(NESTS, 3), (CROSSES, 2), (COINCIDES, 0)])
def test_the_less_likely_of_two_overlapping_spans_is_marked(way, loser):
    firsts, ends = np.array([[0, 0, 1, 5, 6], [2, 2, 3, 9, 7]], np.int32)
    chances, beaten = np.array([0.5, 0.6, 0.4, 0.3, 0.9], np.float32), np.zeros(5, bool)
    mark_overlaps(Spans(firsts, ends, ends, chances), way, beaten)
    assert np.flatnonzero(beaten).tolist() == [loser]
