"""Reading the word lists that --lexicon names, and giving them to a problem."""

import logging

from ...adapt.problem import Problem
from ...data.records import NAMELESS
from .labels import with_partial_labels
from .view import Lexicon

logger = logging.getLogger("spacy_da")


def with_lexicon(problem: Problem, lexicon: Lexicon) -> tuple[Problem, str]:
    """Its matches as features and as partial labels, and a line for the verdict."""
    task, tokens = problem.data.task, problem.data.tokens
    listed = {name for some in lexicon.classes for name in some if not name.startswith(NAMELESS)}
    foreign = sorted(listed - set(task.names(problem.data.labels)))
    if foreign and task.name != "textcat":
        logger.warning(
            "The labelled data never has the lexicon's %s, so those entries are only features.",
            ", ".join(foreign[:8]),
        )
    templates = ["text[0]"]
    if problem.featurizer.has_places:
        templates += ["text[head]", "text[first]+text[last]"]
    elif not task.classifies_spans:
        templates += ["text[-1]", "text[1]"]
    matches = lexicon.find(tokens)
    if not len(matches.firsts):
        logger.warning("No entry of the lexicon occurs in the training text, so it has no effect.")
    problem, taught = problem.with_codes_view(lexicon, templates), 0
    if task.name != "textcat":
        problem, taught = with_partial_labels(problem, lexicon, matches)
    return problem, (
        f"The lexicon matches {len(matches.firsts):,} times in the training text; {taught:,} of "
        "those are labels on unlabelled text."
    )
