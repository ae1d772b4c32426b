import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from fixtures.toy import SAVED, jsonl, python, rows

from spacy_da import InputError
from spacy_da.tagging.files import tag_files
from spacy_da.tagging.worker import Order

pytest.importorskip("ray.data")

# A network of loopback alone, whatever a later version of Ray may try.
ISOLATED = ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def test_ray_gives_one_process_s_output_though_a_worker_is_killed(tmp_path, monkeypatch):
    import pyarrow.parquet

    if not shutil.which("unshare") or subprocess.call(["unshare", *ISOLATED, "true"]):
        pytest.skip("needs a network namespace")
    monkeypatch.setenv("TMPDIR", "/tmp")
    (shards := tmp_path / "shards").mkdir()
    (shards / "0.jsonl").write_text(jsonl(rows(50)) + "{bad\n")
    (shards / "1.jsonl").write_text(jsonl(rows(3000, seed=2)))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows(50, seed=3)), shards / "2.parquet")
    (shards / "3.jsonl").write_text(jsonl(rows(50, seed=4)))
    script = Path(__file__).with_name("ray_cluster.py")
    python(*ISOLATED, sys.executable, script, SAVED / "ner", tmp_path, executable="unshare")

    outcome = json.loads((tmp_path / "outcome.json").read_text())
    assert outcome["killed"] and outcome["statuses"] == [0, 0], outcome
    tag_files(Order(str(SAVED / "ner"), skip_bad=True), str(shards), str(tmp_path / "one.jsonl"))
    expected = (tmp_path / "one.jsonl").read_text()
    files = sorted((tmp_path / "ray").iterdir())
    assert [file.name for file in files] == [f"{n}.jsonl" for n in range(4)]
    assert "".join(file.read_text() for file in files) == expected
    assert (tmp_path / "streamed.jsonl").read_text() == expected
    bad = (tmp_path / "ray.bad.jsonl").read_text()
    assert bad == (tmp_path / "one.jsonl.bad.jsonl").read_text()
    Path(outcome["stderr"].split("set aside in ")[1].split(": ")[0]).unlink()


def test_a_wrong_address_is_explained_at_once(tmp_path):
    (tmp_path / "0.jsonl").write_text(jsonl(rows(1)))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{deaf.getsockname()[1]}"
        for address, message in (closed, "No Ray cluster answers"), ("head", "HOST:PORT"):
            with pytest.raises(InputError, match=message):
                tag_files(Order(str(SAVED / "ner")), str(tmp_path), "-", ray=address)
