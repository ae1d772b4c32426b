"""Morphology and lemmas, on a model-written language with regular endings."""

import random

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.language import Language

import spacy_da
from spacy_da import InputError
from spacy_da.cli import main
from spacy_da.data.edits import edit_of, edited
from spacy_da.data.records import MAX_LABELS
from spacy_da.formats import read
from spacy_da.tasks import layer_of

CASES, NUMBERS = {"Nom": "der", "Dat": "dem", "Acc": "den"}, {"Sing": "o", "Plur": "ix"}


def treebank(n, seed=0, without=None):
    chance, sentences = random.Random(seed), []
    while len(sentences) < n:
        case, number = chance.choice(sorted(CASES)), chance.choice(sorted(NUMBERS))
        stem = "".join(chance.choices("bdgklmnprst", k=4)).title()
        rows = [
            ("Heute", "heute", "ADV", "_"),
            (CASES[case], "der", "DET", f"Case={case}"),
            (stem + NUMBERS[number], stem + "o", "NOUN", f"Number={number}|Case={case}"),
            ("ist", "sein", "AUX", "Tense=Pres"),
        ]
        lines = (
            f"{i}\t{w}\t{x}\t{u}\t_\t{f}\t_\t_\t_\t_\n" for i, (w, x, u, f) in enumerate(rows, 1)
        )
        sentences += ["".join(lines) + "\n"] * ((case, number) != without)
    return "".join(sentences)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("treebank")
    for name, seed in ("source", 0), ("target", 1), ("test", 2):
        (folder / f"{name}.conllu").write_text(treebank(80, seed))
    return {name: folder / f"{name}.conllu" for name in ("source", "target", "test")}


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_one_command_trains_three_tasks_and_tag_writes_them_all(files, tmp_path, capsys):
    tasks = "--task", "pos", "--task", "morph", "--task", "lemma"
    data = [part for name, path in files.items() for part in (f"--{name}", path)]
    assert not run("train", out := tmp_path / "out", *tasks, *data, "--report", tmp_path / "r.html")
    said = capsys.readouterr().out
    assert said.count("Test accuracy: 100.0") == 3 and "\nlemma:\n" in said
    assert len(list(tmp_path.glob("r.*.html"))) == 3
    found = [(t.pos_, str(t.morph), t.lemma_) for t in spacy.load(out)("Heute dem Zwblix \n ist")]
    assert found == [
        ("ADV", "", "heute"),
        ("DET", "Case=Dat", "der"),
        ("NOUN", "Case=Dat|Number=Plur", "Zwblo"),
        ("SPACE", "", "\n "),
        ("AUX", "Tense=Pres", "sein"),
    ]
    for name in "out.conllu", "out.jsonl", "out.spacy":
        assert not run("tag", out, files["test"], "-o", tmp_path / name)
        for task in map(layer_of, ("pos", "morph", "lemma")):
            ours, gold = (
                [r.get(task) for r in read(f, task)] for f in (tmp_path / name, files["test"])
            )
            assert ours == gold


def test_a_stream_serves_every_task(files):
    rows = [
        {"tokens": ["Cats", "sat"], "lemmas": ["cat", "sit"], "morphs": ["Number=Plur", ""]}
        for _ in range(20)
    ]
    nlp = spacy_da.train(task=["lemma", "morph"], source=iter(rows), method="baseline")
    assert [(t.lemma_, str(t.morph)) for t in nlp("Cats sat")] == [
        ("cat", "Number=Plur"),
        ("sit", ""),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"task": ["textcat", "textcat-multilabel"]}, "overwrite each other"),
        ({"task": ["pos", "morph"], "column": "xpos"}, "several tasks"),
        ({"task": ["pos", "morph"], "unlabeled": "-"}, "only once"),
        ({"task": "pos", "column": "feats"}, "--task morph"),
        ({"task": "pos", "column": "3"}, "--task lemma"),
        ({"task": "morph", "column": "upos"}, "not a bundle of features"),
    ],
)
def test_mistakes_are_named(files, arguments, message):
    with pytest.raises(InputError, match=message):
        spacy_da.train(source=files["source"], **arguments)


def test_parts_teach_a_bundle_that_is_seen_once(tmp_path):
    rare = "Dat", "Plur"
    once = next(s for s in treebank(50, 3).split("\n\n") if "Plur|Case=Dat" in s)
    (source := tmp_path / "source.conllu").write_text(treebank(200, without=rare) + once + "\n")

    def hits(method):
        nlp = spacy_da.train(task="morph", source=source, method=method)
        docs = nlp.pipe(f"Heute dem {a}{b}klix ist" for a in "BDGLM" for b in "mnprst")
        return sum(str(doc[2].morph) == "Case=Dat|Number=Plur" for doc in docs)

    assert hits("parts") == 30 >= hits("baseline")


def test_more_bundles_than_a_model_holds_keep_the_commonest():
    rows = [{"tokens": ["a", f"w{n}"], "morphs": ["A=B", f"N={n}"]} for n in range(MAX_LABELS + 9)]
    config = {"fit": {"epochs": 1, "min_visits": 0}}
    nlp = spacy_da.train(task="morph", source=rows, method="baseline", config=config)
    assert len(nlp.get_pipe("da_morphologizer").labels) == MAX_LABELS
    assert str(nlp("a w1")[0].morph) == "A=B"


@Language.component("toy_lemmatizer", assigns=["token.lemma"])
def toy_lemmatizer(doc):
    """It knows one irregular word, and nothing of plurals."""
    for token in doc:
        token.lemma_ = {"war": "sein", "ist": "sein", "Heute": "heute"}.get(token.text, token.text)
    return doc


def test_a_bases_lemmas_are_corrected_and_its_rare_ones_stay(files):
    (base := spacy.blank("xx")).add_pipe("toy_lemmatizer")
    nlp = spacy_da.train(task="lemma", base=base, target=files["target"])
    nlp.get_pipe("da_lemmatizer").domain = "target"
    assert [token.lemma_ for token in nlp("Heute dem Zwblix war")] == [
        "heute",
        "der",
        "Zwblo",
        "sein",
    ]


def test_a_pipeline_of_ours_is_trained_further_for_two_tasks(files):
    base = spacy_da.train(task=["morph", "lemma"], source=files["source"], method="baseline")
    nlp = spacy_da.train(task=["morph", "lemma"], base=base, target=files["target"])
    assert len(nlp.meta["sources"]) == 1
    assert [spacy_da.evaluate(nlp, files["test"], task=t)["score"] for t in ("morph", "lemma")] == [
        1,
        1,
    ]


def test_an_edit_that_is_used_once_is_not_saved(tmp_path):
    rows = [
        {"tokens": ["Cats", "sat", str(n)], "lemmas": ["cat", "sit", str(n)]} for n in range(30)
    ]
    rows += [{"tokens": ["Q"], "lemmas": ["Zanzibarson"]}]
    spacy_da.train(tmp_path / "out", task="lemma", target=rows)
    saved = [path.read_bytes() for path in (tmp_path / "out").rglob("*.json")]
    assert any(b"Expected accuracy" in file for file in saved)
    assert not any(b"anzibar" in file for file in saved)


@given(*[st.text("aAbäÄßİ*?>:\\{}.(\n", min_size=1, max_size=7)] * 2)
def test_an_edit_gives_its_lemma_back(word, lemma):
    assert edited(word, edit_of(word, lemma)) == lemma


@pytest.mark.parametrize(
    ("seen", "word", "lemma"),
    [
        (("Häuser", "Haus"), "Wälder", "Wald"),
        (("Gesagt", "sagen"), "gemacht", "machen"),
        (("книгами", "книга"), "Школами", "школа"),
        (("walked", "walk"), "running", None),
    ],
)
def test_an_edit_carries_over_to_other_words(seen, word, lemma):
    assert edited(word, edit_of(*seen)) == lemma
