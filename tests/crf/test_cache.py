"""The cache of compiled kernels only saves time: whatever happens to it, the work is done."""

import errno
import importlib.util
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from spacy_da.crf import cache

SOURCE = """
from spacy_da.crf.compile import kernel

@kernel
def first(values):
    return values[0] + {}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Imports a small kernel afresh and calls it. Returns whether it came from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    cache._warn_once.cache_clear()

    def call(added=1):
        (tmp_path / "small.py").write_text(SOURCE.format(added))
        spec = importlib.util.spec_from_file_location("small", tmp_path / "small.py")
        monkeypatch.setitem(sys.modules, "small", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules["small"])
        kernel = sys.modules["small"].first
        assert kernel(np.array([40])) == 40 + added
        return bool(kernel.stats.cache_hits)

    return call


def test_a_kernel_is_compiled_once_until_its_source_changes(run):
    assert [run(), run(), run(added=20), run(added=20)] == [False, True, False, True]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:500] + bytes(200) + content[700:],
    ],
)
def test_a_damaged_file_is_compiled_again_and_repaired(run, tmp_path, damage):
    run()
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [False, True]


def test_a_full_disk_gives_one_warning_and_leaves_no_file(run, tmp_path, monkeypatch, caplog):
    def write_part(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_part)
    assert [run(), run()] == [False, False]
    (message,) = caplog.messages
    assert "No space left on device" in message and "NUMBA_CACHE_DIR" in message
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_kernels_run_where_no_folder_is_writable(run, monkeypatch, caplog):
    def refuse(*args, **kwargs):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("os.makedirs", refuse)
    assert not run()
    assert "no folder for them is writable" in caplog.text
