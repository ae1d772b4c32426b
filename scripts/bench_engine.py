"""Tagging, decoding, loading, compiling and `auto`, beside CRFsuite and an earlier version.

    python scripts/bench_engine.py CORPORA --release CHECKOUT [--parts docs types cold load auto]

CHECKOUT holds the earlier version's sources. The sides take turns, and each figure is the median
of their CPU times, or for `auto` of their elapsed times.
"""

import compileall
import os
import resource
import shutil
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import spacy
from pairs import load, parser, path_of, print_header, print_row, read_rows
from peer import Peer
from spacy.tokens import Doc

import spacy_da
from spacy_da.crf.arrays import Weights
from spacy_da.crf.decode import Decoder, emission_scores
from spacy_da.data.records import Mention
from spacy_da.features.tokens import Tokens

# Prints the CPU seconds and the peak MB that a model and its first Doc add to a blank pipeline.
LOADING = """
import re, sys, time, spacy
def used():
    peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
    return time.process_time(), int(peak) / 1024
text = "The first Doc loads the kernels."
spacy.blank("en")(text)
before = used()
spacy.load(sys.argv[1])(text)
print(*(now - then for now, then in zip(used(), before)))
"""


class Version:
    """A checkout, laid out as an installation would be, with its own cache of kernels."""

    def __init__(self, checkout: Path, folder: Path) -> None:
        self.folder, package = folder, folder / "spacy_da"
        shutil.copytree(checkout / "spacy_da", package, ignore=shutil.ignore_patterns("__py*"))
        for name in ("configs", "corpora"):
            shutil.copytree(checkout / name, package / name)
        compileall.compile_dir(package, quiet=1)

    def run(self, *arguments: object) -> str:
        env = os.environ | {"NUMBA_CACHE_DIR": str(self.folder / "cache")}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(
            command, cwd=self.folder, env=env, text=True, stderr=subprocess.DEVNULL
        )

    def train(self, source: Path) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        self.run("-m", "spacy_da", "train", "model", "--task", "pos", "--source", source.resolve())
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    def compile_time(self, source: Path) -> float:
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        return self.train(source) - self.train(source)

    def adapt(self, corpora: Path, target: str) -> float:
        """The elapsed seconds of the default command, with `few`."""
        sources = next(row["sources"] for row in read_rows(corpora) if row["target"] == target)
        inputs = [("source", source, "train") for source in sources.split(",")]
        inputs += [("target", target, "few"), ("unlabeled", target, "unlabeled")]
        flags = [f"--{flag}={path_of(corpora.resolve(), *where)}" for flag, *where in inputs]
        began = time.perf_counter()
        self.run("-m", "spacy_da", "train", "adapted", "--task=ner", "--threads=2", *flags)
        return time.perf_counter() - began

    def load_cost(self) -> list[float]:
        return list(map(float, self.run("-c", LOADING, "model").split()))


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def in_turns(sides: list[Callable], rounds: int) -> np.ndarray:
    return np.median([[side() for side in sides] for _ in range(rounds)], axis=0)


def tag_ready_docs(model: Path, records: list) -> float:
    """A fresh pipeline starts with an empty cache of words."""
    nlp = spacy.load(model)
    nlp("Kernels load on the first call.")
    docs = [Doc(nlp.vocab, record.words) for record in records]
    return seconds(lambda: deque(nlp.pipe(docs), 0))


def bench_docs(corpora: Path, scratch: Path) -> None:
    source, records = load(corpora, "pos/wsj", "train"), load(corpora, "pos/biomedical", "train")
    peer, model = Peer("pos", source, "ap"), scratch / "pos"
    by_peer = partial(seconds, lambda: deque((peer.tag(record.words) for record in records), 0))
    for method, text in [("baseline", None), ("context-vectors", records)]:
        spacy_da.train(model, task="pos", source=source, unlabeled=text, method=method)
        ours, theirs = in_turns([partial(tag_ready_docs, model, records), by_peer], 3)
        name = f"POS tagging of ready Docs with `{method}`, against CRFsuite"
        print_row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x as fast")


def with_subtypes(records: list, n_types: int) -> list:
    """Each entity gets one of so many types, by its spelling."""
    numbers: dict[str, int] = {}

    def retyped(text: str, mention: Mention) -> Mention:
        number = numbers.setdefault(text[mention.start : mention.end], len(numbers))
        return mention._replace(label=f"T{number % n_types}")

    return [replace(r, mentions=[retyped(r.text, m) for m in r.mentions]) for r in records]


def viterbi_time(weights: Weights, decoder: Decoder, inputs) -> float:
    """In batches of the size that the pipeline uses."""
    total = 0.0
    for first in range(0, len(inputs.starts) - 1, 500):
        starts = inputs.starts[first : first + 501]
        scores = emission_scores(weights, inputs, np.arange(starts[0], starts[-1]))
        total += seconds(partial(decoder.viterbi, scores, starts - starts[0], overwrite=True))
    return total


def bench_types(corpora: Path, scratch: Path) -> None:
    news = load(corpora, "ner/news", "train")
    source, text, whole, alone = news[:2000], news[2000:], [], []
    for n_types in (30, 300):
        folder, records = scratch / str(n_types), with_subtypes(source, n_types)
        nlp = spacy_da.train(folder, task="ner", source=records, method="baseline")
        model = nlp.get_pipe("da_ner").crf
        inputs = model.featurizer.inputs(Tokens.of(record.words for record in text))
        whole.append(partial(tag_ready_docs, folder, text))
        alone.append(partial(viterbi_time, model.weights, model.decoder, inputs))
    for name, sides in [("NER on ready Docs", whole), ("Viterbi alone", alone)]:
        few, many = in_turns(sides, 3)
        name += " with 300 types, against 30"
        print_row(name, f"{many:.3f} s", f"{few:.3f} s", f"{many / few:.1f}x as long")


def bench_load(corpora: Path, versions: list[Version]) -> None:
    for version in versions:
        version.train(path_of(corpora, "pos/wsj", "train"))
        version.load_cost()  # fills the cache of kernels
    ours, theirs = in_turns([version.load_cost for version in versions], 5)
    share_row("time that loading and the first Doc add", ours[0], theirs[0], "{:.2f} s")
    share_row("memory that they add", ours[1], theirs[1], "{:.0f} MB")


def bench_cold(corpora: Path, versions: list[Version]) -> None:
    source = path_of(corpora, "pos/biomedical", "few")
    ours, theirs = in_turns([partial(version.compile_time, source) for version in versions], 3)
    share_row("time that a cold compile cache adds to `train`", ours, theirs, "{:.1f} s")


def bench_auto(corpora: Path, versions: list[Version]) -> None:
    for target in "ner/ai", "gene/human":
        sides = [partial(version.adapt, corpora, target) for version in versions]
        if target == "ner/ai":
            in_turns(sides, 1)  # fills the cache of kernels
        ours, theirs = in_turns(sides, 3)
        name = f"`train --threads 2` with `few` on {target}, against the release"
        print_row(name, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x as fast")


def share_row(name: str, ours: float, theirs: float, form: str) -> None:
    name += ", against the release"
    print_row(name, form.format(ours), form.format(theirs), f"{ours / theirs:.0%}")


ALONE = {"docs": bench_docs, "types": bench_types}
AGAINST_RELEASE = {"cold": bench_cold, "load": bench_load, "auto": bench_auto}


def main() -> None:
    arguments, parts = parser(__doc__), [*ALONE, *AGAINST_RELEASE]
    arguments.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments.add_argument("--release", type=Path, help="a checkout of the earlier version")
    options = arguments.parse_args()
    compared = [bench for part, bench in AGAINST_RELEASE.items() if part in options.parts]
    if compared and options.release is None:
        arguments.error("the parts cold, load and auto need --release")
    print_header("measure", "ours", "against", "ratio")
    with TemporaryDirectory() as scratch:
        for part in filter(ALONE.get, options.parts):
            ALONE[part](options.corpora, Path(scratch))
        checkouts = [Path(__file__).parents[1], options.release] if compared else []
        versions = [Version(path, Path(scratch, f"version{n}")) for n, path in enumerate(checkouts)]
        for bench in compared:
            bench(options.corpora, versions)


if __name__ == "__main__":
    main()
