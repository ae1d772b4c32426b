import numpy as np

from spacy_da.adapt.auto.chances import chances


def test_what_usually_works_wins_a_noisy_tie_whatever_the_leads_are_measured_from():
    right = np.random.default_rng(0).permuted(np.tile(np.arange(40) % 2, (2, 1)), axis=1)
    counts = np.stack([right, np.ones_like(right), np.ones_like(right)], axis=-1)
    found = [chances(counts, leads, 0.03, 0) for leads in ([0.03, 0], [0, -0.03])]
    assert found[0].tolist() == found[1].tolist() and found[0][0] > 0.75
