import json
from pathlib import Path

import pytest
import spacy

from spacy_da.cli import main

DEMO = Path(__file__).parents[2] / "corpora" / "demo"
DATA = ["--task", "pos", "--source", f"news={DEMO}/news.tsv"]
TARGET = ["--target", f"{DEMO}/biomedical-few.tsv", "--unlabeled", f"{DEMO}/biomedical.txt"]
TEST = f"{DEMO}/biomedical-test.tsv"


@pytest.fixture
def command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return run


def test_training_prints_a_verdict_that_evaluate_and_the_meta_confirm(command, tmp_path):
    out, page = tmp_path / "out", tmp_path / "page.html"
    code, said, messages = command("train", out, *DATA, *TARGET, "--test", TEST, "--report", page)
    verdict = spacy.load(out).meta["spacy_da"]["verdict"]
    assert code == 0 and said.splitlines() == verdict["lines"] and "Saved" in messages
    assert verdict["test"]["after"] > verdict["test"]["before"] + 0.05
    assert verdict["lines"][0] in page.read_text("utf-8")
    result = json.loads(command("evaluate", out, TEST, "--json")[1])
    assert result["score"] == pytest.approx(verdict["test"]["after"])
    table = command("evaluate", out, TEST)[1]
    assert f"Accuracy: {100 * result['score']:.2f}" in table and "unseen words" in table


def test_a_bad_file_names_its_line_and_leaves_the_old_pipeline(command, tmp_path):
    out, bad = tmp_path / "out", tmp_path / "bad.tsv"
    command("train", out, *DATA)
    before = (out / "da_tagger" / "arrays.npz").read_bytes()
    bad.write_text("a\tDT\nb\tNN\n\nc\tDT\nd\xe9\tNN\n", "cp1252")
    code, said, _ = command("train", out, "--task", "pos", "--source", bad)
    assert code.startswith(f"Error: {bad}:5: ") and not said
    assert (out / "da_tagger" / "arrays.npz").read_bytes() == before


def test_compare_prints_a_table_or_json_and_a_page(command, tmp_path):
    arguments = ["compare", *DATA, *TARGET, "--test", TEST, "--method", "fine-tune, bootstrap"]
    rows = json.loads(command(*arguments, "--json", "--report", tmp_path / "page.html")[1])
    assert [row["method"] for row in rows] == ["baseline", "fine-tune", "bootstrap"]
    assert rows[1]["gain"] == pytest.approx(rows[1]["score"] - rows[0]["score"])
    assert f"{100 * rows[1]['score']:.2f}" in command(*arguments)[1]
    assert "fine-tune" in (tmp_path / "page.html").read_text("utf-8")


def test_settings_come_from_a_file_and_then_from_flags(command, tmp_path):
    config = tmp_path / "mine.cfg"
    config.write_text('[recipe]\nsteps = ["dropout"]\n\n[fit]\nepochs = 2\nrate = 0.5\n')
    flags = ["--config", config, "--set", "fit.epochs=3", "--set", "steps.dropout.share=0.1"]
    assert command("train", tmp_path / "out", *DATA, *flags)[0] == 0
    meta = spacy.load(tmp_path / "out").meta["spacy_da"]
    assert (meta["settings"]["fit"]["epochs"], meta["settings"]["fit"]["rate"]) == (3, 0.5)
    assert meta["steps"] == [{"name": "dropout", "share": 0.1}]


@pytest.mark.parametrize("flags", [["--set", "x"], ["--weight", "news=much"], ["--map", "NN"]])
def test_a_malformed_pair_names_its_flag(command, tmp_path, flags):
    assert command("train", tmp_path / "out", *DATA, *flags)[0].startswith(
        f"Error: {flags[0]} takes"
    )


def test_converting_there_and_back_keeps_the_corpus(command, tmp_path):
    steps = [
        DEMO / "news.tsv",
        *(tmp_path / f"x.{end}" for end in ("spacy", "conllu", "jsonl", "tsv")),
    ]
    for old, new in zip(steps, steps[1:], strict=False):
        assert command("convert", old, new, "--task", "pos")[0] == 0
    assert steps[-1].read_text("utf-8").split() == steps[0].read_text("utf-8").split()


def test_labels_are_printed_as_text(command, tmp_path):
    data = tmp_path / "x.tsv"
    data.write_text("a\t[red]\nb\t[/bold]\n\n" * 3)
    command("train", tmp_path / "out", "--task", "pos", "--source", data)
    assert "[/bold]" in command("evaluate", tmp_path / "out", data)[1]
