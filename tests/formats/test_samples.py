"""Public files, against counts and scores that other programs gave."""

import zipfile
from collections import Counter

import pytest
from summaries import entities

from spacy_da.data.bio import spans_from_tags
from spacy_da.formats import ReadOptions, read

CONLLU_WORDS = {
    "empty-file": 0,
    "empty-nodes": 6,
    "layered-features": 1,
    "maximal-empty-node": 2,
    "minimal-empty-node": 2,
    "multiple-features": 1,
    "nmod-obl": 5,
    "tanl": 11,  # `dalla` stands for two words
    "whitespace": 3,
}


def counts(path, task):
    """Sentences, words and entities."""
    records = list(read(path, task))
    words = sum(len(record.words) for record in records)
    return len(records), words, sum(len(record.mentions or ()) for record in records)


@pytest.mark.parametrize(
    ("pattern", "task", "expected"),
    [
        ("upstream/*/UD_English-EWT/*/en_ewt-ud-test.conllu", "pos", (2077, 25094, 0)),
        ("upstream/*/UD_Russian-PUD/*/ru_pud-ud-test.conllu", "pos", (1000, 19355, 0)),
        ("formats/conllu/GUM_news_asylum.conllu", "pos", (15, 373, 0)),
        ("formats/seqscore/minimal2.bio", "ner", (2, 13, 4)),
        ("formats/wnut17/emerging.test.annotated", "ner", (1287, 23394, 1079)),
    ],
)
def test_counts(shared, pattern, task, expected):
    (path,) = shared.glob(pattern)
    assert counts(path, task) == expected


@pytest.mark.parametrize("name", CONLLU_WORDS)
def test_valid_conllu_cases(shared, name):
    assert counts(shared / f"formats/conllu/{name}.conllu", "pos")[1] == CONLLU_WORDS[name]


def test_conllu_text_equals_the_text_comment(shared):
    (path,) = shared.glob("upstream/*/UD_Russian-PUD/*/*.conllu")
    lines = path.read_text("utf-8").split("\n")
    texts = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    assert [record.text for record in read(path, "pos")] == texts


def test_treebank_folder(shared, tmp_path):
    with zipfile.ZipFile(next(shared.glob("upstream/nltk/*/*/*/*/treebank.zip"))) as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if "combined/" in name])
    assert counts(tmp_path, "pos") == (3914, 94084, 0)


def test_the_same_entities_in_every_scheme(shared):
    paths = [path for path in shared.glob("formats/seqscore/minimal*") if path.stem != "minimal2"]
    assert [counts(path, "ner") for path in paths] == [(2, 15, 3)] * 5
    assert len({str(entities(read(path, "ner"))) for path in paths}) == 1


def test_four_layouts_of_spacy_iob(shared):
    assert [counts(path, "ner")[1:] for path in shared.glob("formats/spacy/*.iob")] == [(66, 7)] * 4


def test_pubtator(shared):
    records = list(read(shared / "formats/pubtator/SpeAss_Test.PubTator", "ner"))
    labels = Counter(mention.label for record in records for mention in record.mentions)
    assert (len(records), labels) == (75, {"Gene": 2230, "Species": 418})


@pytest.mark.parametrize(
    ("system", "score"), [("uh_ritual", 41.86), ("sjtu_adapt.txt", 40.42), ("arcada", 39.98)]
)
def test_wnut_scores_equal_seqeval(shared, system, score):
    def spans(name):
        records = read(shared / "formats/wnut17" / name, "pos", options=ReadOptions(column="2"))
        return {(i, span) for i, r in enumerate(records) for span in spans_from_tags(r.tags)}

    gold, guessed = spans("emerging.test.annotated"), spans(system)
    assert round(200 * len(gold & guessed) / (len(gold) + len(guessed)), 2) == score
