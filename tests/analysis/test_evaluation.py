import csv
import json
import os
import shutil

import openpyxl
import pytest
import spacy
from constructed import named, tagged
from fixtures.toy import COMPONENTS, SAVED, python, sentences
from spacy.training import Example

import spacy_da
from spacy_da.data.records import Mention, Record
from spacy_da.data.spacy_docs import to_doc
from spacy_da.formats import read
from spacy_da.tasks import layer_of


def ruler(*patterns):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": x, "pattern": p} for p, x in patterns])
    return nlp


def test_entity_scores_by_hand():
    gold = [named("Ann/WHO met Bob_Lee/WHO in Rome/WHERE"), named("Oslo/WHERE is far")]
    nlp = ruler(("Ann", "WHO"), ("Bob", "WHO"), ("Rome", "WHERE"))
    result = spacy_da.evaluate(nlp, gold, task="ner")
    assert (result["precision"], result["recall"], result["support"]) == (2 / 3, 0.5, 4)
    assert result["score"] == pytest.approx(4 / 7) and result["input"] == "tokens"
    assert result["per_label"]["WHERE"] == pytest.approx(
        {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}
    )


def test_raw_text_is_scored_and_spans_inside_tokens_are_reported():
    gold = Record("Ann saw antiBob", mentions=[Mention(0, 3, "WHO"), Mention(12, 15, "WHO")])
    result = spacy_da.evaluate(ruler(("Ann", "WHO"), ("Bob", "WHO")), [gold], task="ner")
    assert (result["input"], result["recall"], result["inside_tokens"]) == ("text", 0.5, 1)


def test_unknown_labels_and_unseen_words():
    nlp = spacy_da.train(task="pos", source=[tagged("the/D cat/N sat/V")] * 5)
    result = spacy_da.evaluate(nlp, [tagged("the/D dog/N sat/???"), tagged("the/N rat/V sat/V")])
    assert (result["score"], result["precision"], result["support"]) == (0.6, 0.6, 5)
    assert result["unseen"] == {"score": 0.5, "support": 2}


def test_the_score_is_spacys_own_on_a_real_corpus(shared):
    folder = shared / "corpora" / "ner" / "music"
    nlp = spacy_da.train(task="ner", source=folder / "few.tsv")
    gold = list(read(folder / "train.tsv", "ner"))
    bare = (to_doc(Record(r.text, r.words), nlp.vocab, layer_of("ner")) for r in gold)
    examples = [
        Example(nlp(doc), to_doc(r, nlp.vocab, layer_of("ner")))
        for doc, r in zip(bare, gold, strict=True)
    ]
    theirs = spacy.scorer.get_ner_prf(examples)["ents_f"]
    assert spacy_da.evaluate(nlp, gold)["score"] == pytest.approx(theirs) and 0.5 < theirs < 0.9


GOLD = "Ann/WHO met Bob_Lee/WHO in Rome/WHERE or Oslo/WHERE on @x <b>Monday"
RULES = [("Ann", "WHO"), ("Bob", "WHO"), ("Rome", "WHO"), ("@x", "WHERE"), ("met", "WHEN")]


def test_errors_are_sorted_into_kinds_and_listed_in_context(tmp_path):
    file = tmp_path / "errors.jsonl"
    result = spacy_da.evaluate(ruler(*RULES), [named(GOLD)], task="ner", errors=file)
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    assert [(row["kind"], row["gold_text"], row["predicted_text"]) for row in rows] == [
        ("wrong bounds", "Bob Lee", "Bob"),
        ("wrong label", "Rome", "Rome"),
        ("missed", "Oslo", None),
        ("spurious", None, "@x"),
    ]
    assert rows[1]["context"] == "Ann met Bob Lee in [[Rome]] or Oslo on @x <b>Monday"
    assert set(result["errors"].values()) == {1} and result["unscored"] == {"WHEN": 1}
    confusion = {"kind": "wrong label", "gold": "WHERE", "predicted": "WHO", "count": 1}
    assert confusion in result["confusions"] and result["thresholds"] is None


def test_the_users_text_stays_text_in_the_table_and_the_page(tmp_path):
    table, page = tmp_path / "errors.csv", tmp_path / "page.html"
    spacy_da.evaluate(ruler(*RULES), [named(GOLD)], task="ner", errors=table, report=page)
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert len(rows) == 4 and not rows[3]["predicted_text"].startswith("@")
    spacy_da.evaluate(ruler(*RULES), [named(GOLD)], task="ner", errors=tmp_path / "errors.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "errors.xlsx").active["E5"]
    assert (cell.value, cell.data_type) == ("@x", "s")
    html = page.read_text("utf-8")
    assert "<b>Monday" not in html and "&lt;b&gt;Monday" in html and ">Bob Lee<small>" in html


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_the_page(tmp_path):
    page = tmp_path / "page.html"
    spacy_da.evaluate(SAVED / "ner", [named("A bank funds Myc/CITY <script>x")], report=page)
    flags = ["--headless", f"--user-data-dir={tmp_path}/profile", "--dump-dom"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium will not start as root without it
        flags.append("--no-sandbox")
    dom = python(*flags, page.as_uri(), executable="chromium")
    assert "<circle" in dom and '<mark class="main"' in dom and "<script" not in dom


@pytest.mark.parametrize("task", COMPONENTS)
def test_a_threshold_gives_the_scores_that_the_curve_foretold(task):
    gold, name = sentences(40), COMPONENTS[task]
    for record in gold[::2]:  # unseen words, so that the model is unsure
        record.words = [word[::-1] for word in record.words]
        record.text = Record.from_words(record.words, record.spaces).text
    nlp = spacy.load(SAVED / task)
    curve = spacy_da.evaluate(nlp, gold)["thresholds"]
    assert not nlp.get_pipe(name).probabilities
    row = next(row for row in curve if row["predicted"] < curve[0]["predicted"])
    settings = {"components": {name: {"min_probability": row["threshold"]}}}
    result = spacy_da.evaluate(spacy.load(SAVED / task, config=settings), gold)
    assert (result["precision"], result["recall"]) == (row["precision"], row["recall"])
    assert result["thresholds"][0]["predicted"] == row["predicted"] > 0


@pytest.mark.parametrize("scope", [None, "target"])
def test_the_map_that_a_model_was_trained_with_is_remembered(tmp_path, scope):
    renaming = {"label_map": {"CITY": "GPE"}}
    reading = {"per_input": {scope: renaming}} if scope else renaming
    spacy_da.train(tmp_path, task="ner", target=sentences(40), method="baseline", **reading)
    result = spacy_da.evaluate(tmp_path, sentences(20, 1))
    assert set(result["per_label"]) == {"GENE", "GPE"} and result["score"] == 1
    overruled = spacy_da.evaluate(tmp_path, sentences(20, 1), label_map={"CITY": "CITY"})
    assert overruled["per_label"]["CITY"]["recall"] == 0


def test_a_pipeline_is_scored_on_the_attribute_with_the_golds_tag_set():
    words, fine, universal = ["dogs", "bark"], ["NNS", "VBP"], ["NOUN", "VERB"]

    def scores(**columns):
        nlp = spacy.blank("en")
        ruler = nlp.add_pipe("attribute_ruler")
        for n, word in enumerate(words):
            ruler.add([[{"ORTH": word}]], {key: tags[n] for key, tags in columns.items()})
        golds = ([{"tokens": words, "tags": tags}] for tags in (fine, universal))
        return [spacy_da.evaluate(nlp, gold, task="pos")["score"] for gold in golds]

    assert scores(TAG=fine, POS=universal) == [1, 1]
    assert scores(TAG=universal) == scores(POS=universal) == [0, 1]
