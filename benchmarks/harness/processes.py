"""Scratch folders, other versions of the package, and what a whole process costs."""

import compileall
import os
import shutil
import subprocess
import sys
import tomllib
from configparser import ConfigParser
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PYTHON = [sys.executable, "-P"]  # so that the working folder's version does not come first

# A small parent starts the process, because a child's peak counts the memory it was forked with.
_PARENT = """
import resource, subprocess, sys, time
began = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
user, system, peak, *_ = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, user + system, peak / 1024 ** (1 + (sys.platform == "darwin")))
sys.exit(done.stderr if done.returncode else 0)
"""


class Usage(NamedTuple):
    elapsed: float
    cpu: float  # seconds, with those of the workers
    megabytes: float  # at the peak


@cache
def _scratch_root() -> TemporaryDirectory:
    return TemporaryDirectory()


def scratch() -> Path:
    """A new folder, which lasts until the benchmark ends."""
    return Path(mkdtemp(dir=_scratch_root().name))


def install(checkout: Path) -> dict[str, str]:
    """Lays a checkout out as pip would. Returns the environment that runs it, with a cold cache."""
    folder = scratch()
    package = folder / "spacy_da"
    shutil.copytree(checkout / "spacy_da", package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "configs", "corpora":
        shutil.copytree(checkout / name, package / name)
    # spaCy loads the entry points of the first distribution of a name, which must be this one's.
    project = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))["project"]
    points = ConfigParser()
    points.read_dict(project["entry-points"])
    (info := folder / "spacy_da-0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: spacy-da\nVersion: 0.1.0\n", "utf-8")
    with (info / "entry_points.txt").open("w", encoding="utf-8") as file:
        points.write(file)
    compileall.compile_dir(package, quiet=1)
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    return dict(os.environ, PYTHONPATH=path, NUMBA_CACHE_DIR=str(folder / "kernels"))


def output_of(*arguments: object, env: dict[str, str] | None = None) -> str:
    """What Python prints when it is given these arguments."""
    return subprocess.check_output([*PYTHON, *map(str, arguments)], env=env, text=True)


def usage_of(*arguments: object, env: dict[str, str] | None = None) -> Usage:
    return Usage(*map(float, output_of("-c", _PARENT, *PYTHON, *arguments, env=env).split()))


def command(*arguments: object, env: dict[str, str] | None = None) -> Usage:
    """Runs `spacy-da`."""
    return usage_of("-m", "spacy_da", *arguments, env=env)
