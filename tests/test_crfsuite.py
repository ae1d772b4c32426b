import inspect
import pickle
import warnings
from collections import OrderedDict
from itertools import product

import numpy as np
import pycrfsuite
import pytest
import sklearn_crfsuite
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn_crfsuite import metrics, scorers

from spacy_da.crfsuite import CRF
from spacy_da.errors import InputError
from spacy_da.features.dicts import Vocabulary, encode

ALL = {"all_possible_states": True, "all_possible_transitions": True}


def sample(size, seed=0):
    """Sentences of a hidden Markov model, whose words and lengths hint at the labels."""
    random = np.random.default_rng(seed)
    X, y = [], []
    for length in random.integers(1, 9, size):
        states = (random.integers(3) + np.cumsum(random.random(length) < 0.8)) % 3
        X.append(
            [
                {
                    "bias": 1.0,
                    "word": f"w{4 * state + random.integers(8)}",
                    "title": bool(random.random() < 0.2 + 0.2 * state),
                    "length": int(random.normal(50 + 10 * state, 20)),
                }
                for state in states
            ]
        )
        y.append(["NVA"[state] for state in states])
    return X, y


TRAIN, TEST = sample(400), sample(200, seed=1)


def table(marginals):
    return np.array([[token[label] for label in "NVA"] for row in marginals for token in row])


def one_word(word, label, times=30):
    return [[{"word": word}]] * times, [[label]] * times


names = st.text("ab:é", max_size=2) | st.sampled_from([b"a", np.str_("b")])
scalars = names | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.5, np.float32(3)])
values = st.recursive(
    scalars | st.lists(names) | st.sets(names), lambda inner: st.dictionaries(names, inner)
)
tokens = st.dictionaries(names, scalars) | st.dictionaries(names, values) | st.lists(names)


@given(st.lists(tokens, min_size=1, max_size=3))
def test_features_mean_what_they_mean_to_crfsuite(sequence):
    # Its `items` lets a repeated attribute overwrite, where training sums: so split them up.
    def pieces(item):
        if not isinstance(item, dict):
            return [[name] for name in item]
        nested = (dict, list, set)
        return [
            {key: part}
            for key, value in item.items()
            for part in (pieces(value) if isinstance(value, nested) else [value])
        ]

    inputs, (attributes, _) = encode([sequence] * 25, Vocabulary({}, {}), grow=True)
    expected = np.zeros((len(sequence), len(attributes)))
    for row, item in zip(expected, sequence, strict=True):
        for piece in pycrfsuite.ItemSequence(pieces(item)).items():
            for name, value in piece.items():
                row[attributes[name]] += value
    found = inputs.sparse.matrix(len(attributes)).toarray()
    np.testing.assert_array_equal(found, np.tile(expected, (25, 1)))


@pytest.mark.parametrize("c1, c2", [(None, None), (0.1, 0.1), (0, 30), (8, 1)])
def test_results_agree_with_crfsuite(c1, c2):
    ours = CRF("lbfgs", c1=c1, c2=c2, **ALL).fit(*TRAIN)
    theirs = sklearn_crfsuite.CRF("lbfgs", c1=c1, c2=c2, **ALL).fit(*TRAIN)
    X, y = TEST
    assert ours.classes_ == theirs.classes_
    assert metrics.flat_accuracy_score(theirs.predict(X), ours.predict(X)) > 0.97
    assert ours.score(X, y) == pytest.approx(theirs.score(X, y), abs=0.01)
    assert abs(table(ours.predict_marginals(X)) - table(theirs.predict_marginals(X))).mean() < 0.015
    for name in ("state_features_", "transition_features_"):
        a, b = getattr(ours, name), getattr(theirs, name)
        pairs = np.array([(a.get(key, 0), b.get(key, 0)) for key in a | b])
        assert np.linalg.norm(pairs[:, 0] - pairs[:, 1]) < 0.3 * np.linalg.norm(pairs[:, 1])


def test_the_listed_weights_are_the_whole_model():
    crf = CRF().fit(*TRAIN)
    sequence = [{"word": "w1", "length": 70, "new": 1}, {"word": "w9", "title": True}]
    first, second = (
        np.array(
            [sum(crf.state_features_.get((a, y), 0) * v for a, v in item.items()) for y in "NVA"]
        )
        for item in pycrfsuite.ItemSequence(sequence).items()
    )
    steps = np.array([[crf.transition_features_[a, b] for b in "NVA"] for a in "NVA"])
    joint = np.exp(first[:, None] + steps + second)
    expected = np.array([joint.sum(axis=1), joint.sum(axis=0)]) / joint.sum()
    np.testing.assert_allclose(table([crf.predict_marginals_single(sequence)]), expected, atol=1e-4)
    best = np.unravel_index(joint.argmax(), joint.shape)
    assert crf.predict_single(sequence) == ["NVA"[index] for index in best]


def test_c1_makes_the_model_sparse():
    X = [[token | {"noise": str(n % 97)} for token in row] for n, row in enumerate(TRAIN[0])]
    dense, sparse = CRF().fit(X, TRAIN[1]), CRF(c1=3).fit(X, TRAIN[1])
    assert len(sparse.state_features_) < len(dense.state_features_) / 4
    assert set(sparse.attributes_) == {name for name, _ in sparse.state_features_}
    assert sparse.num_attributes_ < dense.num_attributes_


def test_min_freq_keeps_the_attributes_that_crfsuite_keeps():
    X, y = sample(20)
    ours, theirs = CRF(min_freq=4).fit(X, y), sklearn_crfsuite.CRF(min_freq=4).fit(X, y)
    assert set(ours.attributes_) == set(theirs.attributes_) < set(CRF().fit(X, y).attributes_)


@pytest.mark.parametrize("X", [[], [[]], [[{}], []], TEST[0][:5], [TEST[0][0]] * 2])
def test_predictions_have_the_types_and_shapes_of_crfsuite(X):
    ours, theirs = CRF().fit(*sample(20)), sklearn_crfsuite.CRF().fit(*sample(20))
    for method in ("predict", "predict_marginals"):
        a, b = getattr(ours, method)(iter(X)), getattr(theirs, method)(X)
        assert (a.shape, a.dtype, list(map(type, a))) == (b.shape, b.dtype, list(map(type, b)))


def test_other_containers_give_the_same_model():
    def reordered(token):
        token = OrderedDict(token)
        token.move_to_end("bias")
        return token

    X, y = TRAIN
    expected = CRF().fit(X, y).state_features_
    for other in (map(pycrfsuite.ItemSequence, X), (map(reordered, row) for row in X)):
        found = CRF().fit(other, map(np.array, y)).state_features_
        assert found == pytest.approx(expected, abs=1e-3)


def test_it_clones_pickles_and_searches_with_the_metrics_of_crfsuite():
    crf = CRF(c2=0.1, max_iterations=100, keep_tempfiles=False).fit(*TRAIN)
    assert clone(crf).classes_ is None and clone(crf).get_params() == crf.get_params()
    size, weights = len(pickle.dumps(crf)), crf.state_features_
    copy = pickle.loads(pickle.dumps(crf))
    assert len(pickle.dumps(crf)) == size and copy.state_features_ == weights
    assert copy.predict(TEST[0]).tolist() == crf.predict(TEST[0]).tolist()
    f1 = make_scorer(metrics.flat_f1_score, average="weighted", labels=crf.classes_)
    for scoring in (None, f1, scorers.flat_accuracy, scorers.sequence_accuracy):
        search = GridSearchCV(CRF(), {"c1": [1e4, 0.1]}, scoring=scoring, cv=2, error_score="raise")
        assert search.fit(*TRAIN).best_params_ == {"c1": 0.1}


def test_sample_weight_counts_as_repetition():
    X, y = one_word("bank", "N")[0] * 2, [["N"]] * 30 + [["V"]] * 30
    crf = CRF(c2=0.01).fit(X, y, sample_weight=[1] * 30 + [3] * 30)
    assert crf.predict_marginals_single(X[0])[0]["V"] == pytest.approx(0.75, abs=0.03)
    assert crf.score(X, y, sample_weight=[1] * 30 + [3] * 30) == 0.75


def test_domains_disagree_on_one_word_and_share_another():
    parts = [one_word("bank", "N"), one_word("fly", "V"), one_word("bank", "V")]
    X, y = (sum(rows, []) for rows in zip(*parts, strict=True))
    domain = ["news"] * 60 + ["aviation"] * 30
    crf = CRF(target_domain="aviation").fit(X, y, domain=domain)
    assert crf.predict([X[0], X[30]]).tolist() == [["V"], ["V"]]
    assert crf.predict([X[0]], domain="news").tolist() == [["N"]]
    assert crf.score(X, y, domain=domain) == 1
    assert crf.state_features_["word:bank", "V"] > 0
    assert crf.set_params(target_domain="news").state_features_["word:bank", "V"] < 0
    with pytest.raises(InputError, match="'sport' was not passed to fit.*news, aviation"):
        crf.predict(X, domain="sport")
    search = GridSearchCV(crf, {"c2": [0.1]}, cv=[(np.arange(0, 90, 2), np.arange(60))])
    assert search.fit(X, y, domain=domain, sample_weight=np.ones(90)).best_score_ == 1
    crf.set_params(warm_start=True, target_domain="aviation").fit(*one_word("wing", "N"))
    assert crf.predict_single(X[0]) == ["V"]


def test_a_warm_start_learns_new_labels_and_keeps_the_rest():
    crf = CRF(warm_start=True).fit(*TRAIN)
    before, weights = crf.score(*TEST), crf.state_features_
    crf.fit(*one_word("p53", "GENE"))
    assert crf.predict_single([{"word": "p53"}]) == ["GENE"]
    assert crf.score(*TEST) == pytest.approx(before, abs=0.01)
    crf.set_params(c2=1e9).fit(*sample(5, seed=2))
    assert crf.state_features_["length", "A"] == pytest.approx(weights["length", "A"], rel=1e-3)
    assert crf.set_params(warm_start=False).fit(*one_word("p53", "GENE")).classes_ == ["GENE"]


def test_each_option_of_crfsuite_is_taken_in_its_place():
    theirs = list(inspect.signature(sklearn_crfsuite.CRF).parameters)
    assert list(inspect.signature(CRF).parameters)[: len(theirs)] == theirs
    assert CRF(**sklearn_crfsuite.CRF().get_params()).get_params() == CRF().get_params()


@pytest.mark.parametrize("algorithm", ["ap", "pa", "arow"])
def test_what_is_done_in_place_of_an_option_is_said_in_one_warning(algorithm):
    with pytest.warns(UserWarning) as caught:
        crf = CRF(algorithm, epsilon=1e-3, max_iterations=5).fit(*TRAIN)
    assert [str(warning.message) for warning in caught] == [
        f"CRF does not use algorithm={algorithm!r}, epsilon. Instead, it maximises the likelihood "
        "with the penalties c1=0 and c2=0.1, by AdaGrad, and stops after pass 5."
    ]
    with warnings.catch_warnings(action="error"):
        assert crf.state_features_ == CRF(c2=0.1, max_iterations=5).fit(*TRAIN).state_features_


@pytest.mark.parametrize("min_freq", [0, 3])
def test_unseen_states_and_transitions_have_no_weights_where_crfsuite_has_none(min_freq):
    X, y = sample(300)
    y = [[label if label != "A" or n else "START" for n, label in enumerate(row)] for row in y]
    options = dict.fromkeys(ALL, False) | {"min_freq": min_freq}
    ours, theirs = CRF(**options).fit(X, y), sklearn_crfsuite.CRF(**options).fit(X, y)
    assert ("N", "START") not in ours.transition_features_
    assert ours.transition_features_.keys() == theirs.transition_features_.keys()
    # CRFsuite also lists a feature whose values are all zero, with a weight of zero.
    assert ours.state_features_.keys() <= theirs.state_features_.keys()
    assert len(ours.state_features_) > 0.95 * len(theirs.state_features_)
    a, b = (table(crf.predict_marginals(TEST[0])) for crf in (ours, theirs))
    assert abs(a - b).mean() < 0.015


@pytest.mark.parametrize("scale", [0.5, 40])
def test_an_array_is_worth_what_its_entries_are_to_crfsuite(scale):
    random, (X, y) = np.random.default_rng(0), TRAIN
    centres = dict(zip("NVA", random.normal(size=(3, 5)), strict=True))
    vectors = [[scale * (centres[label] + 2 * random.normal(size=5)) for label in r] for r in y]
    arrays = [[{"bias": 1.0, "v": vector} for vector in row] for row in vectors]
    lists = [[{"bias": 1.0, "v": vector.tolist()} for vector in row] for row in vectors]
    entries = [
        [{"bias": 1.0, "v": {str(n): x for n, x in enumerate(vector)}} for vector in row]
        for row in vectors
    ]
    # By default, CRFsuite drops a feature whose values sum to less than zero.
    ours, theirs = CRF().fit(arrays, y), sklearn_crfsuite.CRF(min_freq=-1e9, **ALL).fit(entries, y)
    a, b = table(ours.predict_marginals(lists)), table(theirs.predict_marginals(entries))
    assert abs(a - b).mean() < 0.02
    assert ours.state_features_.keys() == theirs.state_features_.keys()
    assert len(ours.predict_single(X[0])) == len(X[0])  # a missing array counts as zeros


def test_the_tagger_answers_as_that_of_crfsuite_does(tmp_path):
    crfs = CRF(**ALL).fit(*TRAIN), sklearn_crfsuite.CRF(**ALL).fit(*TRAIN)
    ours, theirs = (crf.tagger_ for crf in crfs)
    sequence = max(TEST[0], key=len)
    with pytest.raises(InputError, match="no sequence yet"):
        ours.marginal("N", 0)
    assert ours.labels() == theirs.labels() and ours.info().labels == theirs.info().labels
    assert ours.info().state_features == crfs[0].state_features_
    assert ours.tag(sequence) == theirs.tag(sequence)
    assert ours.probability(ours.tag()) == pytest.approx(theirs.probability(ours.tag()), rel=0.2)
    for crf in crfs:  # a prediction sets the current sequence, which scripts rely on
        crf.predict([TEST[0][0], sequence[:3]])
    assert ours.marginal("V", 2) == pytest.approx(theirs.marginal("V", 2), abs=0.03)
    assert sum(map(ours.probability, product("NVA", repeat=3))) == pytest.approx(1, abs=1e-4)
    ours.dump(tmp_path / "weights.txt")
    weight = crfs[0].transition_features_["N", "V"]
    assert f"(1) N --> V: {weight:f}" in (tmp_path / "weights.txt").read_text()


def test_a_model_file_is_read_back_and_that_of_crfsuite_is_left_alone(tmp_path):
    ours, theirs = tmp_path / "ours", str(tmp_path / "theirs")
    X, y = sample(40)
    with pytest.warns(UserWarning, match="CRFsuite cannot"):
        crf = CRF(model_filename=ours, target_domain="b").fit(X, y, domain=["a", "b"] * 20)
    assert CRF(model_filename=ours, target_domain="b").state_features_ == crf.state_features_
    assert crf.size_ == ours.stat().st_size
    ours.write_bytes(ours.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        CRF(model_filename=ours).predict(X)
    peer = sklearn_crfsuite.CRF(model_filename=theirs).fit(X, y)
    for use in (lambda crf: crf.predict(X), lambda crf: crf.fit(X, y)):
        with pytest.raises(InputError, match="CRFsuite's own model file"):
            use(CRF(model_filename=theirs))
    assert sklearn_crfsuite.CRF(model_filename=theirs).score(X, y) == peer.score(X, y)


@pytest.mark.parametrize(
    "name, value",
    [
        ("algorithm", "adam"),
        ("all_possible_states", "no"),
        ("c1", -1),
        ("c2", "0.1"),
        ("max_iterations", 0),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        CRF(**{name: value}).fit(*TRAIN)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"X": [[{"a": None}]]}, r"X\[30\]: the feature 'a' has the value None"),
        ({"X": [[{"a": ("b", "c")}]]}, "the feature 'a'"),
        ({"X": [[{"a": np.ones((2, 2))}]]}, "'a' is not a flat array"),
        ({"X": [[{"a": [1, np.inf]}]]}, "'a' holds NaN or infinity"),
        ({"X": [[{"a": [1, 2]}, {"a": [3]}]]}, "'a' has 1 numbers in one token, and had 2"),
        ({"X": [[{"a": np.nan}]]}, "'a' has the value nan"),
        ({"X": [[{1: "a"}]]}, "1 is not a string"),
        ({"X": [{"a": "b"}]}, "one token, not a list"),
        ({"y": [["N", "V"]]}, r"X\[30\] has 1 tokens and y\[30\] has 2"),
        ({"y": [[3]]}, "3 is not a string"),
        ({"y": []}, "31 sequences and y has 30"),
        ({"sample_weight": [1, 2]}, "sample_weight must hold one value for each of the 31"),
        ({"sample_weight": [-1] * 31}, "0 or more"),
        ({"sample_weight": [0] * 31}, "above 0"),
        ({"domain": ["a"]}, "domain must hold"),
        ({"X_dev": TEST[0]}, "both"),
    ],
)
def test_bad_data_is_refused_with_its_place(change, message):
    X, y = one_word("a", "N")
    given = {"X": X[:1], "y": y[:1]} | change
    with pytest.raises(InputError, match=message):
        CRF().fit(**given | {"X": X + given["X"], "y": y + given["y"]})


def test_an_unfitted_estimator_says_so():
    with pytest.raises(NotFittedError):
        CRF().predict(TEST[0])


def test_verbose_reports_accuracy_on_the_development_data(caplog):
    crf = CRF(verbose=True, max_iterations=2).fit(*TRAIN, *TEST)
    assert "2 passes" in caplog.text and f"X_dev: {crf.score(*TEST):.4f}" in caplog.text
