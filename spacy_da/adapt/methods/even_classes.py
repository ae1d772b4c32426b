"""Making a rare class count, by larger weights and a larger margin."""

import numpy as np

from ..counting import idf
from ..problem import Problem
from ..rare_classes import class_sizes
from ..settings import Share
from ..steps import step


@step("even-classes", needs=["one label"])
def even_classes(problem: Problem, weight: Share = 0.5, margin: Share = 0.5) -> Problem:
    """A class r times as rare as the commonest gets the weight r^weight, and margin * log(r).

    The margin also applies to the labels that self-training gives itself. No class is held at its
    share of the labels, since users pick examples of a rare class to label. A few labels cannot
    tell a rare class's words from chance ones, so the words' frequencies come from all the text.
    """
    if not problem.data.task.classifies_spans:
        return problem
    known = problem.labelled[problem.codes[problem.labelled] >= 0]
    sizes = class_sizes(problem, known) + 0.5
    rarity = np.where(sizes > 1, sizes.max() / sizes, 1)
    factors = rarity[problem.codes[known]] ** weight
    problem = problem.scaled(known, factors / factors.mean())
    if problem.feature_penalties is not None:
        texts = np.union1d(problem.labelled, problem.unlabeled)
        problem = problem.penalised((idf(problem, problem.labelled) / idf(problem, texts)) ** 2)
    return problem.replace(margin=problem.margin + margin * np.log(rarity))
