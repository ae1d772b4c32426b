import numpy as np
import pytest
from constructed import accuracy, document, named, nonsense, predicted, problem_of, reviews, run
from scipy.sparse import csr_array

from spacy_da import InputError
from spacy_da.adapt.methods.class_shift import estimate_priors
from spacy_da.adapt.methods.label_propagation import propagate
from spacy_da.adapt.pseudo_labels import surest

METHODS = ["bootstrap", "bootstrap-balanced", "entropy", "soft-em"]


@pytest.mark.parametrize("method", [*METHODS, "label-propagation", "da-2-ssl", "scl"])
def test_the_targets_own_words_are_learnt_from_the_shared_ones(method):
    text = reviews(400, "t", 0.5, seed=2)
    sources = {"a": reviews(200, "a", 0.9), "b": reviews(200, "b", 0.9, seed=1)}
    problem = problem_of("textcat", sources, unlabeled=text, dropout=0.5 * (method != "entropy"))
    assert accuracy(problem, text) < 0.85
    assert accuracy(run(method, problem), text) > 0.93


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_co_training_learns_them_where_each_half_of_the_words_suffices(seed):
    source, text = reviews(400, "a", 0.9, synonyms=12), reviews(400, "t", 0.5, seed, synonyms=12)
    problem = problem_of("textcat", source, unlabeled=text, dropout=0.5)
    assert accuracy(problem, text) < 0.85
    assert accuracy(run("co-training", problem, rounds=[0.2, 0.4, 0.6, 0.8]), text) > 0.93


def test_the_surest_share_is_taken_from_each_class():
    problem = problem_of("textcat", reviews(10, "a", 1))
    labels, confidence = np.array([0, 0, 0, 0, 1, 1]), np.array([0.9, 0.6, 0.8, 0.7, 0.2, 0.3])
    assert surest(problem, labels, confidence, 0.5).tolist() == [0, -1, 0, -1, -1, 1]


def test_self_labelling_works_on_a_bounded_sample():
    problem = problem_of("textcat", reviews(50, "a", 1), unlabeled=reviews(500, "t", 1))
    assert len(problem.sample(problem.unlabeled, 120)) == 120
    solved = run("bootstrap", problem, sample=120, rounds=[1])
    assert (solved.codes[solved.tokens(solved.unlabeled)] >= 0).sum() == 120


def test_propagation_reaches_the_closed_form():
    random = np.random.default_rng(0)
    graph, seeds = random.random((6, 6)), random.dirichlet([1, 1], 6)
    spread = np.array([0, 0, 0.6, 0.6, 0.6, 0.6])
    means = graph / graph.sum(axis=1, keepdims=True)
    exact = np.linalg.solve(np.eye(6) - spread[:, None] * means, (1 - spread[:, None]) * seeds)
    np.testing.assert_allclose(propagate(csr_array(graph), seeds, spread), exact, atol=1e-5)


def test_em_recovers_known_class_shares():
    # Two classes of equal share in training show sign a with the chances 0.8 and 0.3.
    signs = np.array([[0.8, 0.3]] * 7500 + [[0.2, 0.7]] * 2500)  # 0.9 * 0.8 + 0.1 * 0.3 = 0.75
    marginals = signs / signs.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(estimate_priors(marginals, np.ones(2) / 2), [0.9, 0.1], atol=0.01)


def test_the_prior_shift_settles_an_undecided_text_for_the_common_class():
    source = [
        document(f"{label}{n % 2}" if n % 4 else "vague", label)
        for n in range(80)
        for label in "xy"
    ]
    for label in "xy":
        text = [document(f"{label}1")] * 90 + [document("vague")] * 10
        assert set(
            predicted(run("prior-shift", problem_of("textcat", source, unlabeled=text)))
        ) == {label}


def test_the_prior_shift_moves_nothing_when_the_text_is_the_source():
    source = reviews(300, "a", 0.5, positive=0.1)
    problem = problem_of("textcat", source, unlabeled=source, margin=5, temperature=10)
    before, after = (p.marginals(p.unlabeled) for p in (problem, run("prior-shift", problem)))
    assert before.mean(axis=0).min() > 0.15  # so the model's shares are not the labels'
    np.testing.assert_allclose(after, before, atol=0.005)


def test_shares_are_matched_to_the_labels_or_to_those_stated():
    source, text = reviews(400, "a", 0.7, positive=0.3), reviews(400, "a", 0.7, seed=1)
    problem = problem_of("textcat", source, unlabeled=text)
    labelled = np.mean([record.label == "pos" for record in source])
    for settings, share in [({}, labelled), ({"shares": {"pos": 0.8}}, 0.8)]:
        found = predicted(run("match-shares", problem, **settings)).count("pos") / 400
        assert found == pytest.approx(share, abs=0.02)
    with pytest.raises(InputError, match="'spam'.*neg, pos"):
        run("match-shares", problem, shares={"spam": 0.5})


def memorising():
    """Names follow "the" half of the time, and so do some other words."""
    names, others = nonsense(12, 0), nonsense(300, 1)
    source = [named(f"the {names[n % 12]}/GENE binds it") for n in range(150)]
    source += [named(f"the {word} binds it") for word in others[:150]]
    source += [named(f"a {word} holds it") for word in others[150:]]
    text = [named(f"the {name}/GENE binds it") for name in nonsense(100, 2)]
    text += [named(f"a {word} holds it") for word in nonsense(200, 3)]
    templates = ["lower[0]", "lower[-1]"]
    return problem_of("ner", source, unlabeled=text, templates=templates), text


@pytest.mark.parametrize(
    ("method", "settings"), [("rate-matching", {"factor": 0.999}), ("recall", {"entity": 15})]
)
def test_new_names_are_found_once_recall_is_favoured(method, settings):
    problem, text = memorising()
    assert "B-GENE" not in predicted(problem)
    solved = run(method, problem, **settings)
    assert accuracy(solved, text) == 1


@pytest.mark.parametrize(("positive", "expected"), [(0.56, 0.5), (0.9, 0.9)])
def test_shares_are_held_only_where_the_classes_seem_not_to_have_shifted(positive, expected):
    source, text = reviews(2000, "a", 0.7), reviews(1000, "a", 0.7, 1, positive)
    solved = run("steady-shares", problem_of("textcat", source, unlabeled=text))
    assert predicted(solved).count("pos") / 1000 == pytest.approx(expected, abs=0.025)
