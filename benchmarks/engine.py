"""Tagging, decoding, loading, compiling and `auto`, beside CRFsuite and an earlier version.

All parts but docs, types and sentences need --release. The sides take turns, and each figure is the
median of their CPU times, or for `train` of their elapsed times.
"""

import json
import shutil
import sys
from argparse import ArgumentParser, Namespace
from functools import cache, partial
from pathlib import Path

import numpy as np
from spacy.language import Language

import spacy_da

from .harness.corpora import listed_pairs, load, path_of
from .harness.examples import Example, entities, running_text, spelling, text_of
from .harness.internals import viterbi_seconds
from .harness.peer import Peer
from .harness.processes import ROOT, command, install, output_of, scratch
from .harness.runs import add_parts, run_parts
from .harness.tables import print_header, print_row, print_times
from .harness.timing import freshly_loaded, in_turns, ready_docs, seconds

PEER = "en_core_web_sm"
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
# Prints the CPU seconds that a model takes for a JSONL file's texts, after one to load the kernels.
TAGGING = """
import json, sys, time, spacy
first, *texts = (json.loads(line)["text"] for line in open(sys.argv[2]))
nlp = spacy.load(sys.argv[1])
nlp(first)
began = time.process_time()
list(nlp.pipe(texts))
print(time.process_time() - began)
"""


def tag_ready_docs(model: Path, examples: list[Example]) -> float:
    nlp = freshly_loaded(model)
    docs = ready_docs(nlp, examples)
    return seconds(lambda: list(nlp.pipe(docs)))


def docs(options: Namespace) -> None:
    source, text = (load(options.corpora, d, "train") for d in ("pos/wsj", "pos/biomedical"))
    by_peer, model = partial(seconds, partial(Peer("pos", source, "ap").tag, text)), scratch()
    for method, unlabeled in ("baseline", None), ("context-vectors", text):
        spacy_da.train(model, task="pos", source=source, unlabeled=unlabeled, method=method)
        times = in_turns([partial(tag_ready_docs, model, text), by_peer], 3)
        print_times(f"POS tagging of ready Docs with `{method}`, against CRFsuite", *times)


def with_subtypes(examples: list[Example], n_types: int) -> list[Example]:
    """Each entity gets one of so many types, by its spelling."""
    numbers: dict[str, int] = {}
    retyped = [example | {"tags": list(example["tags"])} for example in examples]
    for example in retyped:
        for start, end, _ in sorted(entities(example["tags"])):
            kind = numbers.setdefault(spelling(example, start, end), len(numbers)) % n_types
            example["tags"][start:end] = [f"B-T{kind}"] + [f"I-T{kind}"] * (end - start - 1)
    return retyped


def types(options: Namespace) -> None:
    news = load(options.corpora, "ner/news", "train")
    source, text, whole, alone = news[:2000], news[2000:], [], []
    for n_types in 30, 300:
        model, retyped = scratch(), with_subtypes(source, n_types)
        nlp = spacy_da.train(model, task="ner", source=retyped, method="baseline")
        whole.append(partial(tag_ready_docs, model, text))
        alone.append(partial(viterbi_seconds, nlp, text))
    for name, sides in ("NER on ready Docs", whole), ("Viterbi alone", alone):
        few, many = in_turns(sides, 3)
        name += " with 300 types, against 30"
        print_row(name, f"{many:.3f} s", f"{few:.3f} s", f"{many / few:.1f}x as long")


@cache
def versions(release: Path | None) -> list[dict[str, str]]:
    """The environments of this version and of the release."""
    if release is None:
        sys.exit("All parts but docs, types and sentences need --release.")
    return [install(ROOT), install(release)]


def print_share(name: str, ours: float, theirs: float, form: str) -> None:
    name += ", against the release"
    print_row(name, form.format(ours), form.format(theirs), f"{ours / theirs:.0%}")


def cold(options: Namespace) -> None:
    def compile_seconds(env: dict[str, str]) -> float:
        shutil.rmtree(env["NUMBA_CACHE_DIR"], ignore_errors=True)
        flags = scratch(), "--task=pos", "--source", source
        return command("train", *flags, env=env).cpu - command("train", *flags, env=env).cpu

    source = path_of(options.corpora, "pos/biomedical", "few")
    times = in_turns((partial(compile_seconds, env) for env in versions(options.release)), 3)
    print_share("time that a cold compile cache adds to `train`", *times, "{:.1f} s")


def loading(options: Namespace) -> None:
    def cost(model: Path, env: dict[str, str]) -> list[float]:
        return list(map(float, output_of("-c", LOADING, model, env=env).split()))

    source, sides = path_of(options.corpora, "pos/wsj", "train"), []
    for env in versions(options.release):
        command("train", model := scratch(), "--task=pos", "--source", source, env=env)
        cost(model, env)  # fills the cache of kernels
        sides.append(partial(cost, model, env))
    sides.append(partial(cost, PEER, versions(options.release)[0]))
    times, memory = zip(*in_turns(sides, 7), strict=True)
    print_share("time that loading and the first Doc add", *times[:2], "{:.2f} s")
    print_share("memory that they add", *memory[:2], "{:.0f} MB")
    print_times(f"time that loading and the first Doc add, against {PEER}'s", *times[::2])


def auto(options: Namespace) -> None:
    def adapt(target: str, env: dict[str, str]) -> float:
        sources = listed_pairs(options.corpora)[target]["sources"].split(",")
        inputs = [("source", source, "train") for source in sources]
        inputs += [("target", target, "few"), ("unlabeled", target, "unlabeled")]
        flags = [f"--{flag}={path_of(options.corpora, *where)}" for flag, *where in inputs]
        return command("train", scratch(), "--task=ner", "--threads=2", *flags, env=env).elapsed

    for env in versions(options.release):
        adapt("ner/ai", env)  # fills the cache of kernels
    for target in "ner/ai", "gene/human":
        times = in_turns((partial(adapt, target, env) for env in versions(options.release)), 3)
        print_times(f"`train --threads 2` with `few` on {target}, against the release", *times)


def abstracts(options: Namespace) -> None:
    def tag(model: Path, env: dict[str, str]) -> float:
        return float(output_of("-c", TAGGING, model, text, env=env))

    text = path_of(options.corpora, "documents/biored", "train")
    few, raw = (path_of(options.corpora, "documents/disease", n) for n in ("few", "unlabeled"))
    flags, sides = ["--task=ner", "--target", few, "--unlabeled", raw], []
    for env in versions(options.release):
        command("train", model := scratch(), *flags, env=env)
        sides.append(partial(tag, model, env))
    print_times("tagging raw abstracts with `auto`, against the release", *in_turns(sides, 7))


def sentences(options: Namespace) -> None:
    def one_by_one(nlp: Language) -> float:
        return seconds(lambda: list(map(nlp, texts)))

    source, text = (load(options.corpora, domain, "train") for domain in ("ner/news", "ner/ai"))
    spacy_da.train(model := scratch(), task="ner", source=source, method="baseline")
    texts, firsts, later = list(map(text_of, running_text(text))), [], []
    for _ in range(3):
        both = freshly_loaded(model), freshly_loaded(PEER, enable=["ner"])
        firsts.append(list(map(one_by_one, both)))
        later.append(list(map(one_by_one, both)))
    name = f"`nlp(text)` on {len(texts)} sentences in turn, against {PEER}'s recogniser"
    print_times(f"{name}, from a fresh load", *np.median(firsts, axis=0))
    print_times("the same, once their words have been met", *np.median(later, axis=0))


def budget(options: Namespace) -> None:
    news, folder = load(options.corpora, "ner/news", "train"), scratch()
    files = {"target": with_subtypes(news[:1400], 400), "unlabeled": news[1400:4400]}
    flags = ["--task=ner", "--budget=5"]
    for role, examples in files.items():
        (path := folder / f"{role}.jsonl").write_text("\n".join(map(json.dumps, examples)), "utf-8")
        flags.append(f"--{role}={path}")
    sides = [partial(_elapsed, flags, env) for env in _warm_versions(options)]
    name = "`train --budget 5` with 400 entity types, against the release"
    print_times(name, *in_turns(sides, 3))


def base(options: Namespace) -> None:
    for target in "names/contracts", "names/tweets", "names/disease":
        few, text = (path_of(options.corpora, target, name) for name in ("few", "unlabeled"))
        flags = ["--task=ner", f"--base={PEER}", f"--target={few}", f"--unlabeled={text}"]
        sides = [partial(_elapsed, flags, env) for env in _warm_versions(options)]
        print_times(f"`train --base {PEER}` on {target}, against the release", *in_turns(sides, 1))


def _elapsed(flags: list[str], env: dict[str, str]) -> float:
    return command("train", scratch(), *flags, env=env).elapsed


def _warm_versions(options: Namespace) -> list[dict[str, str]]:
    return _warmed(options.release, path_of(options.corpora, "names/tweets", "few"))


@cache
def _warmed(release: Path | None, few: Path) -> list[dict[str, str]]:
    """With their kernels compiled."""
    for env in versions(release):
        _elapsed(["--task=ner", f"--base={PEER}", f"--target={few}", f"--unlabeled={few}"], env)
    return versions(release)


PARTS = {
    "sentences": sentences,
    "budget": budget,
    "base": base,
    "docs": docs,
    "types": types,
    "cold": cold,
    "load": loading,
}
PARTS |= {"auto": auto, "abstracts": abstracts}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--release", type=Path, help="a checkout of the earlier version")
    add_parts(parser, PARTS)


def run(options: Namespace) -> None:
    print_header("measure", "ours", "against", "ratio")
    run_parts(options, PARTS)
