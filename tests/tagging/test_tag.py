import io
import json
import os
import select
import signal
import subprocess
import sys
import time
from functools import cache
from itertools import count, repeat
from pathlib import Path

import pytest
import spacy
from fixtures.toy import SAVED, jsonl, rows
from hypothesis import given
from hypothesis import strategies as st

from spacy_da.cli import main
from spacy_da.data.records import Record
from spacy_da.errors import InputError
from spacy_da.formats import read
from spacy_da.tagging import annotate, worker
from spacy_da.tagging.processes import map_in_processes
from spacy_da.tasks import TASKS

POS = SAVED / "pos"
posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and pipes")


@pytest.fixture
def tag(capsys):
    """The command's exit status or message, its records and its stderr."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["tag", *map(str, arguments)])
        out, err = capsys.readouterr()
        return stop.value.code or 0, [json.loads(line) for line in out.splitlines()], err

    return run


def start(*arguments, **pipes):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **pipes}
    command = [sys.executable, "-m", "spacy_da", "tag", *map(str, arguments)]
    if os.name == "posix":  # a shell's background job inherits an ignored Ctrl-C
        pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True, **pipes)


def answer(process):
    assert select.select([process.stdout], [], [], 120)[0], "no answer came"
    return json.loads(process.stdout.readline())


@pytest.fixture
def flawed(tmp_path):
    good = jsonl(rows(6)).encode().splitlines(keepends=True)
    bad = [b'{"text": \n', b'{"id": 9}\n', b'{"text": "caf\xe9"}\n']
    path = tmp_path / "in.jsonl"
    path.write_bytes(b"".join(good[:3] + bad + good[3:]))
    return path


@pytest.mark.parametrize("name", ["pos", "ner", "entity-type", "textcat"])
def test_order_and_other_fields_are_kept(tag, tmp_path, monkeypatch, name):
    monkeypatch.setattr(annotate, "_BATCH_RECORDS", 7)
    inputs = [{**row, "meta": {"é": [row["id"], None]}, "weight": "n/a"} for row in rows(30)]
    (tmp_path / "in.jsonl").write_text(jsonl(inputs))
    status, records, _ = tag(SAVED / name, tmp_path / "in.jsonl")
    kept = ["id", "text", "meta", "weight"]
    assert status == 0
    assert [[r[key] for key in kept] for r in records] == [[r[key] for key in kept] for r in inputs]


@pytest.mark.parametrize("processes", [1, 2])
def test_a_bad_record_stops_with_its_line_after_the_earlier_ones(tag, flawed, processes):
    message, records, _ = tag(POS, flawed, "--processes", processes)
    assert "in.jsonl:4: not valid JSON" in message
    assert [record["id"] for record in records] == [0, 1, 2]


def test_a_bad_record_leaves_the_previous_output_whole(tag, flawed, tmp_path):
    (out := tmp_path / "out.jsonl").write_text("before")
    assert tag(POS, flawed, "-o", out)[0] != 0
    assert out.read_text() == "before"


def test_skip_bad_counts_and_sets_aside(tag, flawed, tmp_path):
    out, aside = tmp_path / "out.jsonl", tmp_path / "out.jsonl.bad.jsonl"
    status, _, err = tag(POS, flawed, "-o", out, "--skip-bad")
    assert status == 0 and f"{aside}: 3" in err
    assert [json.loads(line)["id"] for line in out.read_text().splitlines()] == list(range(6))
    bad = [json.loads(line) for line in aside.read_text().splitlines()]
    assert [b["error"].split(": ")[0] for b in bad] == [f"{flawed}:{n}" for n in (4, 5, 6)]
    assert bad[1]["record"] == '{"id": 9}'
    flawed.write_text(jsonl(rows(2)))
    assert tag(POS, flawed, "-o", out, "--skip-bad")[0] == 0 and not aside.exists()


def test_a_text_without_mentions_is_a_bad_record(tag, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    text = jsonl([rows(1)[0], {"text": "No mentions"}, rows(2)[1]])
    monkeypatch.setattr("sys.stdin", io.StringIO(text))
    message, records, _ = tag(SAVED / "entity-type")
    assert "<stdin>:2: the text marks no mentions" in message and len(records) == 1
    monkeypatch.setattr("sys.stdin", io.StringIO(text))
    status, records, err = tag(SAVED / "entity-type", "--skip-bad")
    (aside,) = tmp_path.glob("*.bad.jsonl")
    assert (status, len(records)) == (0, 2) and str(aside) in err
    assert "No mentions" in aside.read_text()


@pytest.mark.parametrize("name", ["pos", "ner", "ner-on-base", "textcat"])
def test_new_words_do_not_pile_up(monkeypatch, name):
    order = worker.Order(str(SAVED / name), probabilities=True)
    plain = worker.Worker(order)
    monkeypatch.setattr(worker, "_KEPT_WORDS", 0)
    zoned = worker.Worker(order)
    before = len(zoned.nlp.vocab.strings)
    for n in range(5):
        records = [Record(f"The w{n}x{i} binds  Myc in Paris.") for i in range(50)]
        assert zoned.tag(records) == plain.tag(records)
    assert len(zoned.nlp.vocab.strings) == before < len(plain.nlp.vocab.strings) - 250


def test_processes_give_the_same_output(tag, tmp_path, monkeypatch):
    monkeypatch.setattr(annotate, "_BATCH_RECORDS", 9)
    (path := tmp_path / "in.jsonl").write_text(jsonl(rows(300)))
    alone = tag(SAVED / "ner", path, "--probabilities")
    assert len(alone[1]) == 300
    assert tag(SAVED / "ner", path, "--probabilities", "--processes", 2) == alone


def test_a_folder_of_shards_gives_a_folder(tag, flawed, tmp_path):
    (shards := tmp_path / "shards" / "day=1").mkdir(parents=True)
    flawed.rename(shards / "a.jsonl")
    (shards / "b.ndjson").write_text(jsonl([*rows(4), {"text": ""}]))
    (shards / "_SUCCESS").touch()
    options = "--skip-bad", "--processes", 2, "-o", f"{tmp_path}/out/"
    status, _, err = tag(POS, shards.parent, *options)
    assert status == 0 and "out.bad.jsonl: 3" in err and "empty records skipped: 1" in err
    files = sorted((tmp_path / "out" / "day=1").iterdir())
    assert [file.name for file in files] == ["a.jsonl", "b.jsonl"]
    tag(POS, shards.parent, "--skip-bad", "-o", tmp_path / "whole.jsonl")
    assert "".join(file.read_text() for file in files) == (tmp_path / "whole.jsonl").read_text()
    assert "a.jsonl:4" in tag(POS, shards.parent, "-o", tmp_path / "out")[0]
    assert "in the input folder" in tag(POS, shards.parent, "-o", shards)[0]
    assert "overlap" in tag(POS, shards, "-o", shards.parent)[0]
    (shards / "b.jsonl").touch()
    assert "would both be" in tag(POS, shards.parent, "-o", tmp_path / "out")[0]


@pytest.mark.parametrize("format, file", [("brat", "000001.ann"), ("label-studio", "a.json")])
def test_a_folder_is_written_for_an_annotation_tool(tag, tmp_path, format, file):
    (shards := tmp_path / "shards").mkdir()
    (shards / "a.txt").write_text("A bank funds Oslo.\n")
    assert tag(SAVED / "ner", shards, "-o", f"{tmp_path}/out/", "--output-format", format)[0] == 0
    assert "Oslo" in (content := (tmp_path / "out" / file).read_text()) and "CITY" in content


def test_mistakes_in_scaling_are_explained(tag, flawed, monkeypatch):
    assert "--processes must be" in tag(POS, flawed, "--processes", 0)[0]
    assert "folder of shards" in tag(POS, flawed, "-o", flawed.parent)[0]
    monkeypatch.setitem(sys.modules, "ray.data", None)
    monkeypatch.setitem(sys.modules, "ray", None)
    assert 'pip install "spacy-da[ray]"' in tag(POS, flawed.parent, "--ray", "auto")[0]


def test_workers_read_little_ahead_and_their_death_is_reported():
    numbers = count()
    results = map_in_processes(abs, numbers, 2)
    assert [next(results) for _ in range(50)] == list(range(50))
    assert next(numbers) < 70
    results.close()
    with pytest.raises(InputError, match="ended early"):
        list(map_in_processes(os._exit, [1, 1], 1))


@posix
def test_a_terminal_gets_an_answer_per_line():
    keyboard, terminal = os.openpty()
    with start(POS, stdin=terminal) as process:
        for text in "The kinase binds Myc.", "Hello", "A bank funds Oslo.":
            os.write(keyboard, f"{text}\n".encode())
            assert answer(process)["text"] == text
        os.write(keyboard, b"\x04")
        assert process.wait(60) == 0
    os.close(keyboard), os.close(terminal)


@posix
def test_a_pipe_gets_answers_and_ctrl_c_ends_all_processes_quietly():
    with start(POS, "--processes", 2) as process:
        for row in rows(4):
            os.write(process.stdin.fileno(), jsonl([row]).encode())
            assert answer(process)["id"] == row["id"]
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
        assert process.stderr.read().strip() == b""  # which ends only once the workers are gone


@posix
def test_a_closed_pipe_is_no_failure_but_a_full_disk_is(tmp_path):
    (path := tmp_path / "in.jsonl").write_text(jsonl(rows(3000)))
    with start(POS, path) as process:
        answer(process)
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")
    if Path("/dev/full").exists():
        with open("/dev/full", "w") as full, start(POS, path, stdout=full) as process:
            (line,) = process.stderr.read().splitlines()
            assert process.wait(60) == 1 and b"No space left" in line


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_no_worker_and_no_draft(tmp_path, name):
    (shards := tmp_path / "shards").mkdir()
    for n in range(2):  # each worker opens its draft, and then waits for ever at a named pipe
        os.mkfifo(shards / f"{n}.jsonl")
    with start(POS, shards, "--processes", 2, "-o", f"{tmp_path}/out/") as process:
        while len(list(tmp_path.glob("out/*.part"))) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(number := getattr(signal, name))
        assert process.communicate(timeout=60) == (b"", b"")  # the workers hold these pipes too
    if name != "SIGKILL":
        assert process.returncode == 128 + number and not list(tmp_path.glob("out/*"))


def test_a_worker_without_memory_says_so():
    with pytest.raises(MemoryError):
        list(map_in_processes(bytes, [2**60], 1))


def test_records_say_where_they_came_from(tag, tmp_path):
    (path := tmp_path / "a:1.txt").write_text("The kinase binds Myc.\n\nA bank funds Oslo.\n")
    records = tag(SAVED / "ner", tmp_path, "--origin")[1]
    places = [(record["origin_file"], record["origin_line"]) for record in records]
    assert places == [(str(path), 1), (str(path), 3)]


def test_a_file_is_one_document_and_no_entity_crosses_a_paragraph_break(tag, tmp_path):
    text = "  A bank funds New\r\nYork today.\r\nA bank funds New\r\n \r\nYork today.\r\n"
    (path := tmp_path / "a.txt").write_bytes(text.encode("utf-8-sig"))
    (record,) = tag(SAVED / "ner", tmp_path, "--format", "document", "--labels-only")[1]
    found = [text[span["start"] : span["end"]] for span in record["spans"]]
    assert found[0] == "New\r\nYork" and not any("\n" in name for name in found[1:])
    assert (record["text"], record["origin_file"]) == (text, str(path)) and "tokens" not in record


@pytest.mark.parametrize("name", ["pos", "ner"])
def test_labels_alone_read_back_as_the_same_labels(tag, tmp_path, name):
    (path := tmp_path / "in.jsonl").write_text(jsonl([*rows(9), {"text": " A  bank\n"}]))
    tag(SAVED / name, path, "-o", tmp_path / "all.jsonl")
    tag(SAVED / name, path, "-o", tmp_path / "labels.jsonl", "--labels-only")
    whole, short = (
        [TASKS[name].items(record) for record in read(tmp_path / file, name)]
        for file in ("all.jsonl", "labels.jsonl")
    )
    assert (
        whole == short and "applies to JSONL" in tag(POS, path, "-o", "x.tsv", "--labels-only")[0]
    )


@cache
def two_workers(name, labels_only):
    options = {"labels_only": labels_only, "min_probability": 0.9 if labels_only else 0}
    order = worker.Order(str(SAVED / name), output_format="jsonl", **options)
    quick, general = worker.Worker(order), worker.Worker(order)
    assert quick._line_tagger
    settings = {f"components.{TASKS[name].component}.min_probability": order.min_probability}
    general._line_tagger, general.nlp = None, spacy.load(SAVED / name, config=settings)
    return quick, general


WORDS = st.sampled_from(["binds", "Myc", "IL-2", "New York", "funds", "can't", '"\\', "\n\n", " "])
PHRASES = st.lists(WORDS | st.text(min_size=1, max_size=4), min_size=1, max_size=8)
FIELDS = st.dictionaries(
    st.sampled_from(["id", "é", "weight"]), st.floats() | st.text(), max_size=2
)
RECORDS = st.builds(Record, PHRASES.map(" ".join), fields=FIELDS) | PHRASES.map(Record.from_words)


@pytest.mark.parametrize("labels_only", [False, True])
@pytest.mark.parametrize("name", ["pos", "ner"])
@given(records=st.lists(RECORDS, min_size=1, max_size=4))
def test_lines_spelt_from_arrays_are_those_of_the_general_writer(name, labels_only, records):
    quick, general = two_workers(name, labels_only)
    assert quick.deliver(records) == general.deliver(records)


@pytest.mark.parametrize("name", ["pos", "ner"])
def test_a_minimum_probability_leaves_out_just_the_less_probable_labels(tag, tmp_path, name):
    (path := tmp_path / "in.txt").write_text(
        "A bank funds Oslo.\nThe kinase binds Rome.\nA bank funds Qx\nQx\n"
    )

    def labels(*flags):
        records = tag(SAVED / name, path, *flags)[1]
        if name == "ner":
            return [(s["text"], s.get("probability")) for r in records for s in r["spans"]]
        pairs = (
            zip(r["tags"], r.get("probabilities", repeat(None)), strict=False) for r in records
        )
        return [pair for some in pairs for pair in some if pair[0]]

    everything = labels("--probabilities")
    likely = [label for label, probability in everything if probability >= 0.98]
    assert 0 < len(likely) < len(everything)
    assert [label for label, _ in labels("--min-probability", 0.98)] == likely
    assert "from 0 to 1" in tag(SAVED / name, path, "--min-probability", 90)[0]
