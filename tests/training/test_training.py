import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
import spacy
from constructed import document, named, nonsense, problem_of, reviews, run, sentences, tagged

import spacy_da
from spacy_da import InputError
from spacy_da.adapt.data import sample_text
from spacy_da.adapt.recipes import recipe_names
from spacy_da.data.records import Mention, Record
from spacy_da.data.sentences import sentences_of
from spacy_da.data.spacy_docs import to_doc
from spacy_da.features.neighbours import Neighbours
from spacy_da.features.tokens import Tokens
from spacy_da.formats import read
from spacy_da.tasks import layer_of

DEMO = Path(__file__).parents[2] / "corpora" / "demo"


def corpus(task, n, seed):
    """Every seed has its own words, in the same contexts."""
    if task == "textcat":
        return reviews(n, f"d{seed}", 1, seed)
    first, second = nonsense(8, seed), nonsense(8, 100 + seed)
    if task == "pos":
        return [r for r in sentences(2 * n, first, second, seed) if len(r.words) > 1][:n]
    frames = ["we met {}/WHO at home", "it lies in {}/WHERE now"]
    return [named(frames[k % 2].format([first, second][k % 2][k % 7].title())) for k in range(n)]


@pytest.mark.parametrize("task", ["pos", "ner", "entity-type", "textcat"])
def test_every_recipe_runs_on_every_task_and_is_scored_as_a_pipeline(task):
    data = {"target": corpus(task, 24, 2), "unlabeled": corpus(task, 60, 2)}
    source = {"a": corpus(task, 60, 0), "b": corpus(task, 60, 1)}
    rows = spacy_da.compare(corpus(task, 70, 2), task=task, source=source, **data)
    assert {row["method"] for row in rows} == {*recipe_names(), "auto"}
    assert rows[0]["method"] == "baseline" and rows[0]["interval"] == [0, 0]
    assert {row["method"]: row["score"] for row in rows if row["score"] < 0.7} == {}


@pytest.mark.parametrize("task", ["pos", "ner", "entity-type", "textcat"])
@pytest.mark.parametrize("size", [1, 3])
def test_every_recipe_learns_a_handful_of_examples(task, size):
    data = {"target": corpus(task, size, 2), "unlabeled": corpus(task, size, 2)}
    source = {"a": corpus(task, 5, 0), "b": corpus(task, size, 1)}
    rows = spacy_da.compare(source["a"] + data["target"], task=task, source=source, **data)
    floors = {"relabel": 0.6, "feature-penalties": 0.6}  # these distrust the source by design
    assert [row for row in rows if row["score"] < floors.get(row["method"], 0.85)] == []


def test_every_recipe_changes_the_model_where_words_labels_and_rates_differ():
    mistakes = [named("we met Oslo/WHERE at home"), named("it lies in Ann/WHO now")] * 3
    sources = {"a": corpus("ner", 20, 0), "b": corpus("ner", 20, 1) + mistakes}
    target = [
        *corpus("ner", 10, 2),
        named("we met Oslo/WHO at home"),
        *[named("we met at home")] * 9,
    ]
    problem = problem_of("ner", sources, target, corpus("ner", 20, 2), ("lower[0]", "lower[-1]"))
    plain = problem.marginals(problem.unlabeled)

    def is_idle(name):
        changed = run(name, problem)
        same_fit = np.allclose(changed.marginals(problem.unlabeled), plain, atol=1e-4)
        return same_fit and changed.stages == problem.stages

    # iwcv may choose the plain fit, all the text is written in one way, and two suit other tasks.
    idle = set(filter(is_idle, recipe_names())) - {"iwcv"}
    assert idle == {"baseline", "rewrite", "parts", "topics"}


@pytest.mark.parametrize(
    ("method", "flag"),
    [("beta", "--target"), ("bootstrap", "--unlabeled"), ("da-2", "second --source")],
)
def test_a_method_names_the_flag_that_it_lacks_before_anything_is_read(method, flag):
    with pytest.raises(InputError, match=f"{method} needs .*{flag}"):
        spacy_da.train(task="pos", source="no-such-file.tsv", method=method)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "botstrap"}, "no method 'botstrap'.*bootstrap"),
        ({"config": {"fit": {"epoch": 3}}}, "no setting fit.epoch"),
        ({"config": {"fit": {"dropout": 1}}}, "fit.dropout = 1"),
        ({"config": {"steps": {"bootstrap": {"rounds": [2]}}}}, "steps.bootstrap.rounds"),
        ({"config": {"steps": {"bootstrop": {}}}}, "no step 'bootstrop'"),
        ({"config": {"features": {"templates": ["colour[0]"]}}}, "attribute 'colour'"),
        ({"config": {"features": {"templates": ["lower[head]"]}}}, "take offsets"),
        ({"config": "missing.cfg"}, "Cannot read the config"),
        ({"weights": {"other": 2}}, "--weight names 'other'"),
        ({"lang": "klingon"}, "language 'klingon'"),
        ({"task": "parse"}, "Unknown task"),
        ({"source": []}, "nothing to learn from"),
        ({"source": [tagged("a/X")]}, "only the label 'X'"),
        ({"threads": 0}, "--threads"),
        ({"budget": -1}, "--budget"),
    ],
)
def test_a_wrong_argument_gets_one_message(arguments, message):
    with pytest.raises(InputError, match=message):
        spacy_da.train(**{"task": "pos", "source": corpus("pos", 5, 0), **arguments})


def test_docs_and_files_train_the_same_model(tmp_path):
    vocab = spacy.blank("en").vocab
    docs = [to_doc(record, vocab, layer_of("pos")) for record in read(DEMO / "news.tsv", "pos")]
    ours, theirs = (spacy_da.train(task="pos", source=s) for s in (docs, DEMO / "news.tsv"))
    assert ours.get_pipe("da_tagger").to_bytes() == theirs.get_pipe("da_tagger").to_bytes()
    meta = json.loads(json.dumps(theirs.meta["spacy_da"]))
    checksum = hashlib.sha256((DEMO / "news.tsv").read_bytes()).hexdigest()
    assert meta["inputs"][0]["sha256"] == checksum


def test_weights_of_sources_and_of_examples_decide_a_conflict():
    def winner(x_weight=1.0, **weights):
        x = [Record("a", label="x", weight=x_weight)] * 10
        source = {"x": x, "y": [Record("a", label="y")] * 10}
        cats = spacy_da.train(task="textcat", source=source, weights=weights)("a").cats
        return max(cats, key=cats.get)

    assert [winner(x=3), winner(y=3), winner(3), winner(0.3)] == ["x", "y", "x", "y"]


def test_collapsed_weights_and_twin_labels_are_warned_of(caplog):
    heavy = [Record("a b", label="x", weight=500), *[Record("c", label="y")] * 50]
    lines = spacy_da.train(task="textcat", source=heavy).meta["spacy_da"]["verdict"]["details"]
    assert "effective sample size of 1 of 51" in " ".join(lines) and "collapsed" in caplog.text
    source = [[named("Ann/PER sang")], [named("Bob/PERSON sang")]]
    spacy_da.train(task="ner", source=source, label_map={"per": "PERSON"})
    assert "--map PERSON=PER" in caplog.text and "--map per=PERSON may have missed" in caplog.text
    joined = spacy_da.train(task="ner", source=source, label_map={"PER": "PERSON"})
    assert joined.get_pipe("da_ner").labels == ("PERSON",)


def test_an_unknown_label_is_not_learnt_as_outside():
    known = [named("we met Ann/WHO at home")] * 3
    text = named("we met Ann at home")
    hidden = Record(text.text, text.words, mentions=[], unknown=[Mention(7, 10)])
    found = [
        spacy_da.train(task="ner", source=known + [other] * 30)("we met Ann at home").ents
        for other in (hidden, text)
    ]
    assert [len(entities) for entities in found] == [1, 0]


def test_the_tokenizer_follows_the_corpus_unless_that_is_turned_off():
    source = [named(f"the IL_-_{n}/GENE gene binds") for n in range(20)]
    matched, plain = (spacy_da.train(task="ner", source=source, match_tokenizer=m) for m in (1, 0))
    assert [len(nlp("the IL-7 gene")) for nlp in (matched, plain)] == [5, 3]


def test_typing_needs_mentions_in_the_unlabelled_text():
    with pytest.raises(InputError, match="marks no mentions"):
        spacy_da.train(task="entity-type", source=corpus("ner", 9, 0), unlabeled=["Plain text."])


def test_text_past_the_sample_still_counts_in_full():
    text = [document(f"w{n % 13} x{n % 7} y") for n in range(2000)]
    sample, counts = sample_text(iter(text), 600, seed=0)
    places = {id(record): n for n, record in enumerate(text)}
    kept = [places[id(record)] for record in sample]
    assert len(kept) == 200 and kept == sorted(kept)
    drawn = [places[id(r)] for seed in range(30) for r in sample_text(text, 600, seed)[0]]
    assert np.mean(drawn) == pytest.approx(1000, abs=100)
    counts.add(Tokens.of(record.words for record in sample))
    whole = Neighbours()
    whole.add(Tokens.of(record.words for record in text))
    order = [counts.words.index(word) for word in whole.words]
    np.testing.assert_array_equal(
        counts.matrix()[order][:, order].toarray(), whole.matrix().toarray()
    )
    assert whole.matrix()[whole.words.index("y"), 0] == 2000


def test_rare_pairs_are_forgotten_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr("spacy_da.features.neighbours._MAX_PAIRS", 20)
    counts = Neighbours()
    counts.add(Tokens.of([["a", "b", f"rare{n}"] for n in range(100)]))
    assert len(counts.words) < 20
    assert counts.matrix()[counts.words.index("a"), counts.words.index("b")] == 100


def test_a_long_text_is_learnt_as_its_sentences():
    sentences = list(read(DEMO / "news.tsv", "pos"))
    words, tags = ([x for r in sentences for x in getattr(r, name)] for name in ("words", "tags"))
    whole, apart = (
        spacy_da.evaluate(spacy_da.train(task="pos", source=s), DEMO / "biomedical-test.tsv")
        for s in ([Record.from_words(words, tags=tags)], sentences)
    )
    assert whole["score"] == pytest.approx(apart["score"], abs=0.02)


def test_cutting_keeps_every_word_and_entity():
    text = named("We met Dr_Who_._Now/WHO here . " * 30 + "and_so_on_and_on_we_go/WHAT " * 100)
    pieces = list(sentences_of(text))
    assert len(pieces) > 25 and [word for p in pieces for word in p.words] == text.words

    def names(records):
        return [(r.text[a:b], label) for r in records for a, b, label in r.mentions]

    assert names(pieces) == names([text])


def verdict_of(**arguments):
    return spacy_da.train(task="pos", source=DEMO / "news.tsv", **arguments).meta["spacy_da"][
        "verdict"
    ]


def test_repeated_and_unlabelled_target_texts_do_not_flatter_the_estimate():
    few = list(read(DEMO / "biomedical-few.tsv", "pos"))
    assert verdict_of(target=few * 3)["candidates"][0]["score"] < 0.92
    blank = [Record(r.text, r.words, tags=[None] * len(r.words)) for r in few[3:]]
    verdict = verdict_of(target=few[:3] + blank, unlabeled=[DEMO / "biomedical.txt"])
    assert verdict["target"] is None and "from under 10 distinct" in verdict["lines"][0]


def test_one_long_text_is_enough_to_adapt_to():
    text = (DEMO / "biomedical.txt").read_text("utf-8")
    assert verdict_of(unlabeled=[text])["chosen"] == "context-vectors"


def test_a_source_of_weight_zero_is_as_good_as_absent():
    source = {"a": DEMO / "news.tsv", "b": DEMO / "biomedical-few.tsv"}
    data = {"task": "pos", "source": source, "unlabeled": DEMO / "biomedical.txt"}
    assert spacy_da.train(**data, weights={"b": 0}).meta["spacy_da"]["recipe"] == "context-vectors"
    with pytest.raises(InputError, match="two source domains"):
        spacy_da.train(**data, weights={"b": 0}, method="mixture")
    with pytest.raises(InputError, match="weight 0"):
        spacy_da.train(**data, weights={"a": 0, "b": 0})


def test_a_step_that_leaves_the_objective_alone_keeps_the_mixture():
    source = {"a": DEMO / "news.tsv", "b": DEMO / "biomedical-few.tsv"}
    data = {"task": "pos", "source": source, "unlabeled": DEMO / "biomedical.txt"}
    config = {"steps": {"consistency": {"strength": 0}}}
    methods = ["mixture", "mixture+consistency"]
    rows = spacy_da.compare(DEMO / "biomedical-test.tsv", **data, methods=methods, config=config)
    assert rows[0]["score"] != rows[1]["score"] == rows[2]["score"]


def test_a_test_file_that_was_learnt_from_and_entities_inside_tokens_are_warned_of(caplog):
    verdict_of(test=DEMO / "news.tsv")
    spacy_da.train(task="ner", source=[Record("antiBob came", mentions=[Mention(4, 7, "WHO")])])
    assert "100% of the test text" in caplog.text and "1 of 1 entities start or end" in caplog.text


def test_short_repetitive_lines_are_texts_and_not_columns(tmp_path):
    lines = ["Add to cart", "Reset my password", "Where is Bob", "Call me later"] * 50
    (tmp_path / "short.txt").write_text("\n".join(lines) + "\n")
    assert [r.text for r in read(tmp_path / "short.txt", "ner", labelled=False)] == lines


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"unlabeled": "The kinase binds DNA. " * 30}, "does not exist"),
        ({"unlabelled": ["Text."]}, "no argument 'unlabelled'"),
        ({"method": "auto+bootstrap"}, "cannot be joined"),
        ({"method": "lambdas", "config": {"steps": {"lambdas": {"source": 0}}}}, "weight above 0"),
    ],
)
def test_likely_slips_get_one_message(arguments, message):
    with pytest.raises(InputError, match=message):
        verdict_of(**arguments)
