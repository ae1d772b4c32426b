import hashlib
import io
import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from fixtures.toy import COMPONENTS, SAVED, python, sentences

import spacy_da
from spacy_da import InputError
from spacy_da.formats import write
from spacy_da.model.storage import load_model
from spacy_da.pipeline import saving
from spacy_da.tagging.worker import Order, Worker

KINDS = [*COMPONENTS, "ner-on-base"]
RELEASED = sorted(path.parent for path in SAVED.parent.glob("format-*/*/config.cfg"))

# Stops a save at each of its calls to the file system in turn, then fills the disk.
INTERRUPTED_SAVES = """
import itertools, os, resource, shutil, signal, sys
from pathlib import Path
from spacy_da import InputError
from spacy_da.pipeline.saving import load_pipeline, save_pipeline

old, new, folder = map(Path, sys.argv[1:])
nlp, out = load_pipeline(new), folder / "place" / "out"
save_pipeline(nlp, folder / "new")

def content(root):
    return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}

states = {"old": content(old), "new": content(folder / "new")}

def attempt(name, prepare):
    shutil.rmtree(out.parent, ignore_errors=True)
    shutil.copytree(old, out)
    if not (child := os.fork()):
        status = 1
        try:
            prepare()
            save_pipeline(nlp, out)
            status = 0
        except KeyboardInterrupt:
            status = 2
        except InputError as error:
            status = 3 if "unchanged" in str(error) else 1
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    state = next((key for key, files in states.items() if files == content(out)), "broken")
    print(name, status, state, len(os.listdir(out.parent)) - 1)
    return status

def signal_at(step, number):
    steps = itertools.count()
    def hook(event, arguments):
        if event in ("open", "os.mkdir", "os.rename", "os.rmdir") and next(steps) == step:
            signal.raise_signal(number)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(hook)

for number in signal.SIGKILL, signal.SIGINT:
    for step in itertools.count(0, 2):
        if not attempt(number.name, lambda: signal_at(step, number)):
            break
for size in 0, 5000, 20000:
    attempt("full", lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_save_is_atomic(tmp_path):
    output = python("-c", INTERRUPTED_SAVES, SAVED / "textcat", SAVED / "pos", tmp_path)
    outcomes = [tuple(line.split()) for line in output.splitlines()]
    assert {outcome[:3] for outcome in outcomes} == {
        *(("SIGKILL", "-9", "old"), ("SIGKILL", "-9", "new"), ("SIGKILL", "0", "new")),
        *(("SIGINT", "2", "old"), ("SIGINT", "2", "new"), ("SIGINT", "0", "new")),
        ("full", "3", "old"),
    }
    assert {left for name, _, _, left in outcomes if name == "full"} == {"0"}


@pytest.mark.parametrize("in_one_step", [True, False])
def test_saving_again_keeps_the_users_files(tmp_path, monkeypatch, in_one_step):
    if not in_one_step:
        monkeypatch.setattr("ctypes.CDLL", lambda name: None)
    out = Path(shutil.copytree(SAVED / "textcat", tmp_path / "out"))
    (out / "notes.txt").write_text("mine")
    saving.save_pipeline(spacy.load(SAVED / "pos"), out)
    assert spacy.load(out).pipe_names == ["da_tagger"] and not (out / "da_textcat").exists()
    assert (out / "notes.txt").read_text() == "mine" and os.listdir(tmp_path) == ["out"]


@pytest.mark.parametrize("names", [["thesis.tex"], ["config.cfg"], ["config.cfg", "meta.json"]])
def test_train_overwrites_only_a_pipeline(tmp_path, names):
    for name in names:
        (tmp_path / name).write_text("mine")
    for out in tmp_path, tmp_path / names[0]:
        with pytest.raises(InputError, match="is not a pipeline"):
            spacy_da.train(out, task="pos", source=sentences(5))
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == dict.fromkeys(names, "mine")


@pytest.mark.parametrize("saved", RELEASED, ids=lambda path: "/".join(path.parts[-2:]))
def test_released_pipelines_tag_as_they_did(saved):
    worker = Worker(Order(str(saved), probabilities=True))
    stream, records = io.StringIO(), list(worker.read(saved.with_name("input.jsonl"), None))
    write(worker.tag(records), stream, worker.task.name)

    def parsed(text, parse_float):
        return [json.loads(line, parse_float=parse_float) for line in text.splitlines()]

    expected = saved.with_suffix(".jsonl").read_text("utf-8")
    roughly = parsed(expected, lambda number: pytest.approx(float(number), abs=1e-3))
    assert parsed(stream.getvalue(), float) == roughly


def test_any_truncated_or_missing_file_is_refused(tmp_path):
    out = Path(shutil.copytree(SAVED / "ner", tmp_path / "out"))
    names = "da_ner/model.json da_ner/arrays.npz tokenizer meta.json vocab/strings.json"
    for path in (out / name for name in [*names.split(), "vocab/vectors"]):
        whole = path.read_bytes()
        for content in whole[: len(whole) // 2], b"", *[None] * (path.parent.name == "da_ner"):
            path.unlink() if content is None else path.write_bytes(content)
            with pytest.raises(InputError, match="truncated or altered|Cannot load"):
                saving.load_pipeline(out)
        path.write_bytes(whole)


def test_truncated_bytes_are_refused():
    component = spacy.load(SAVED / "pos").get_pipe("da_tagger")
    whole = component.to_bytes()
    for content in b"", whole[:1], whole[:-1], whole + b"x", b"\x05":
        with pytest.raises(InputError, match="truncated or altered"):
            component.from_bytes(content)


def parts(kind):
    (path,) = (SAVED / kind).glob("da_*/model.json")
    return json.loads(path.read_text()), dict(np.load(path.with_name("arrays.npz")))


def sealed(settings, arrays):
    """The files, with the checksum that docs/saved-pipelines.md specifies."""
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    settings = {key: value for key, value in settings.items() if key != "sha256"}
    content = json.dumps(settings, sort_keys=True).encode() + packed.getvalue()
    settings["sha256"] = hashlib.sha256(content).hexdigest()
    return {"model.json": json.dumps(settings).encode(), "arrays.npz": packed.getvalue()}


def test_a_changed_byte_and_a_newer_format_are_refused():
    settings, arrays = parts("pos")
    files = sealed(settings, arrays)
    assert load_model(files, "here").labels == settings["labels"]
    for name, content in files.items():
        for at in range(40, len(content), len(content) // 20):
            changed = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
            with pytest.raises(InputError, match="in here is truncated or altered"):
                load_model({**files, name: changed}, "here")
    with pytest.raises(InputError, match="has format 999.*Upgrade"):
        load_model(sealed({**settings, "format": 999}, arrays), "here")


def is_refused(settings, arrays):
    try:
        load_model(sealed(settings, arrays), "here")
    except InputError:
        return True
    return False


@pytest.mark.parametrize("kind", KINDS)
def test_shapes_and_indices_are_checked_behind_a_good_checksum(kind):
    settings, arrays = parts(kind)
    accepted = []
    for name, array in arrays.items():
        changes = {"turned": array[None], "text": array.astype(str), "scalar": array.ravel()[0]}
        if name != "vocabulary":  # whose length nothing depends on
            changes |= {"short": array[:-1], "one": array[:1]}
        changes["long"] = np.concatenate([array, array[:1]])
        if array.dtype.kind == "f":
            changes["nan"] = array * np.nan
        if array.dtype == np.uint64:
            changes["signed"] = array.astype(np.int64)
        if name.endswith("classes"):
            changes |= {"high": array + 1000, "negative": array - 1000, "real": array / 2}
        if name == "present":
            changes["beyond the labels"] = np.roll(array, 1, axis=1) ^ 1
        for how, changed in changes.items():
            if not is_refused(settings, {**arrays, name: changed}):
                accepted.append((name, how))
        assert is_refused(settings, {key: arrays[key] for key in arrays.keys() - {name}})
    assert not accepted


def test_settings_are_checked_behind_a_good_checksum():
    settings, arrays = parts("ner")
    words, lexicon = settings["blocks"]

    def with_view(kind="lexicon", **changes):
        view = {"kind": kind, "settings": lexicon["view"]["settings"] | changes}
        return {"blocks": [words, {**lexicon, "view": view}]}

    assert not is_refused(settings | with_view(), arrays)
    for change in [
        {"labels": settings["labels"][:-1]},
        {"labels": settings["labels"][::-1]},
        {"labels": []},
        {"task": "parser"},
        {"temperature": 0},
        {"consistency": "much"},
        {"conventions": {}},
        {"blocks": [words]},
        {"blocks": [lexicon, words]},
        {"blocks": [words, {**lexicon, "templates": ["text[9999]"]}]},
        with_view("os.path"),
        with_view("context"),
        with_view("base"),
        with_view(reach="far"),
        with_view(classes=[]),
        with_view(classes=[[1]] * 9),
    ]:
        assert is_refused(settings | change, arrays), change


def test_loading_unpickles_nothing(monkeypatch):
    settings, arrays = parts("pos")
    files = sealed(settings, {**arrays, "weights": np.array([{}], object)})
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("a pickle was loaded"))
    with pytest.raises(InputError, match="altered"):
        load_model(files, "here")


@pytest.mark.parametrize("method", ["auto", "context-vectors+bootstrap"])
def test_the_meta_is_enough_to_train_the_same_model(tmp_path, method):
    paths = {role: tmp_path / f"{role}.jsonl" for role in ("source", "target", "unlabeled")}
    for seed, path in enumerate(paths.values()):
        write(sentences(20, seed), path, "ner")
    given = {"seed": 7, "label_map": {"CITY": "GPE"}, "config": {"fit": {"min_visits": 100}}}
    given |= {**paths, "source": {"old": paths["source"]}, "weights": {"old": 0.5}}
    first = spacy_da.train(tmp_path / "out", task="ner", lang="xx", method=method, **given)

    meta = json.loads((tmp_path / "out" / "meta.json").read_text())["spacy_da"]
    inputs = {}
    for entry in meta["inputs"]:
        role, path = entry["role"], entry["path"]
        assert entry["sha256"] == hashlib.sha256(Path(path).read_bytes()).hexdigest()
        inputs[role] = {entry["name"]: path} if role == "source" else path
    again = spacy_da.train(**meta["arguments"], **inputs)
    assert again.get_pipe("da_ner").to_bytes() == first.get_pipe("da_ner").to_bytes()
    assert meta["versions"]["spacy"] == spacy.__version__ and meta["recipe"]
