"""A mixture of one model per source (Margolis 2011, section 2; Jiang 2008, 6.7)."""

import numpy as np
from numpy import ndarray

from ...crf.arrays import Weights
from ...crf.decode import scores_of
from ..problem import Problem
from ..steps import method
from ..weighting import mixture_shares


def shares_by_likeness(problem: Problem) -> ndarray:
    """The mixture of the sources' word frequencies that best explains the target's words."""
    target = problem.data.word_counts(problem.target_text)
    counts = np.array([problem.data.word_counts(s) for s in problem.sources.values()], float)
    known = counts.any(axis=0) & (target > 0)
    likelihoods = (counts / counts.sum(axis=1, keepdims=True))[:, known]
    return mixture_shares(likelihoods.T, target[known])


def shares_by_labels(problem: Problem, models: list[Weights]) -> ndarray:
    """The shares of the models under which the target's labels are most probable."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    gold = problem.codes[problem.tokens(problem.target)]
    known, starts = np.flatnonzero(gold >= 0), problem.starts(problem.target)
    scores = np.array([scores_of(model, problem.inputs, problem.target)[0] for model in models])
    transitions = np.array([model.transitions for model in models])

    def loss(logits: ndarray) -> float:
        shares = softmax(np.append(0, logits))
        decoder = problem.decoder(np.tensordot(shares, transitions, 1))
        marginals = decoder.posterior(np.tensordot(shares, scores, 1), starts).marginals
        # The floor keeps labels that no source has from deciding the shares.
        return -np.log(marginals[known, gold[known]] + 0.01).sum() + 0.05 * logits @ logits

    found = minimize(loss, np.zeros(len(models) - 1), method="Powell", options={"xtol": 0.05})
    return softmax(np.append(0, found.x))


@method("mixture", needs=["sources", "text", "one label"])
def mixture(problem: Problem) -> Problem:
    """Fit one model per source, and average them by how well each suits the target.

    Their weights are averaged, and not their probabilities, so that the result is one CRF.
    """
    sources = problem.sources
    models = [problem.only(sequences).fit.shared for sequences in sources.values()]
    shares = (
        shares_by_labels(problem, models) if len(problem.target) else shares_by_likeness(problem)
    )
    for sequences, share in zip(sources.values(), shares, strict=True):
        problem = problem.scaled(sequences, share * len(sources))
    names = (problem.data.source_names[domain] for domain in sources)
    listed = ", ".join(f"{name} {share:.0%}" for name, share in zip(names, shares, strict=True))
    return problem.solved_by(Weights.mix(models, shares), f"The mixture is {listed}.")
