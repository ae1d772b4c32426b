import datetime
import io
import json

import pytest
from summaries import classes, entities

from spacy_da.errors import InputError
from spacy_da.formats import read, write

datasets = pytest.importorskip("datasets")
pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")


@pytest.fixture(scope="module")
def dataset():
    features = {
        "tokens": datasets.List(datasets.Value("string")),
        "ner_tags": datasets.List(datasets.ClassLabel(names=["O", "B-LOC", "I-LOC"])),
        "label": datasets.ClassLabel(names=["neg", "pos"]),
    }
    rows = {
        "tokens": [["in", "New", "York"], ["no"]],
        "ner_tags": [[0, 1, 2], [0]],
        "label": [1, -1],
    }
    return datasets.Dataset.from_dict(rows, datasets.Features(features))


def test_class_ids_become_names_from_every_source(dataset, tmp_path):
    dataset.save_to_disk(tmp_path / "saved")
    dataset.to_parquet(tmp_path / "a.parquet")
    for source in (
        dataset,
        dataset.with_format("numpy"),
        dataset.to_iterable_dataset(),
        datasets.DatasetDict(train=dataset),
        tmp_path / "saved",
        next((tmp_path / "saved").glob("*.arrow")),
        tmp_path / "a.parquet",
    ):
        assert entities(read(source, "ner")) == [["New York=LOC"], []]
        assert classes(read(source, "textcat")) == [("in New York", "pos")]


def test_a_split_must_be_chosen(dataset, tmp_path):
    datasets.DatasetDict(train=dataset, test=dataset.select([1])).save_to_disk(tmp_path)
    with pytest.raises(InputError, match="splits train, test. Choose one"):
        list(read(tmp_path, "ner"))
    assert entities(read(tmp_path / "test", "ner")) == [[]]


def test_name_and_split_go_to_load_dataset(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    dataset.to_parquet("mine/train.parquet")
    dataset.select([1]).to_parquet("mine/test.parquet")
    assert entities(read("hf:mine:train", "ner")) == [["New York=LOC"], []]
    with pytest.raises(InputError, match="hf:NAME:SPLIT"):
        list(read("hf:mine:absent", "ner"))


def test_parquet_shards_keep_their_order_and_fields(tmp_path):
    for shard in range(2):
        row = {"text": f"Text {shard}", "day": datetime.date(2020, 1, 2), "raw": b"hi"}
        row |= {"score": float("nan"), "meta": {"ids": [shard]}}
        parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / f"{shard}.parquet")
    output = io.StringIO()
    write(read(tmp_path, "ner", labelled=False), output, "ner")
    assert list(map(json.loads, output.getvalue().splitlines())) == [
        {
            "text": f"Text {i}",
            "day": "2020-01-02",
            "raw": "aGk=",
            "score": None,
            "meta": {"ids": [i]},
        }
        for i in range(2)
    ]


def test_cut_parquet_file(dataset, tmp_path, refusal):
    dataset.to_parquet(tmp_path / "a.parquet")
    assert "not a whole Parquet" in refusal((tmp_path / "a.parquet").read_bytes()[:-9], "b.parquet")
