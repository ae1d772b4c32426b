"""`spacy-da tag` against scripts that only run spaCy, as whole processes, and its peak memory.

`--parts speed` reads JSONL with the running text of the biomedical `train` files. They hold 1.1
million tokens, so they are repeated with a twentieth of the words respelt. The ratios are those of
a plain `pip install`: Python's bytecode is cached, and the scripts that only run spaCy do not
import PyTorch, which would add the same seconds to each of their runs.

`--parts processes` only sets two processes beside one, which suits a larger `--tokens`.

`--parts memory` tags the demo sample's text, repeated with every third word new.
"""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

from .harness.corpora import load, path_of
from .harness.examples import Example, respelt, running_text, text_of
from .harness.processes import ROOT, Usage, command, scratch, usage_of
from .harness.runs import add_parts, run_parts
from .harness.tables import print_header, print_row, print_times
from .harness.timing import in_turns

DOMAINS = ["gene/human", "gene/mouse", "gene/bacteria", "gene/bc2gm", "pos/biomedical"]
DEMO = ROOT / "corpora" / "demo"
PEER = """
import json, sys
sys.modules["torch"] = None
import spacy
texts = (json.loads(line)["text"] for line in open(sys.argv[1], encoding="utf-8"))
for doc in {}.pipe(texts):
    pass
"""
RATIOS = [
    ("tag", "nlp.pipe"),
    ("tag --labels-only", "blank tokenizer"),
]


def sentences(corpora: Path, n_tokens: int) -> Iterator[Example]:
    for copy in count():
        for example in (one for domain in DOMAINS for one in load(corpora, domain, "train")):
            if n_tokens <= 0:
                return
            n_tokens -= len(example["tokens"])
            yield example | {"tokens": respelt(example["tokens"], copy, n_tokens)}


def trained(task: str, source: Path) -> Path:
    """Kernels and bytecode are compiled on first use, which is not what is measured here."""
    command("train", model := scratch(), "--task", task, "--method=baseline", "--source", source)
    command("tag", model, DEMO / "biomedical.txt")
    return model


def model_and_text(options: Namespace) -> tuple[Path, Path]:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(scratch()))
    model = trained("ner", path_of(options.corpora, "gene/human", "train"))
    texts = running_text(list(sentences(options.corpora, options.tokens)), options.sentences)
    path = scratch() / "text.jsonl"
    path.write_text("".join(json.dumps({"text": text_of(t)}) + "\n" for t in texts), "utf-8")
    return model, path


def processes(options: Namespace) -> None:
    def elapsed(number: int) -> float:
        out.unlink(missing_ok=True)
        return command("tag", *inputs, "-o", out, f"--processes={number}").elapsed

    inputs, out = model_and_text(options), scratch() / "out.jsonl"
    times = in_turns([partial(elapsed, 2), partial(elapsed, 1)], options.runs)
    print_header("measure", "ours", "against", "ratio")
    print_times("two processes, against one", *times)


def speed(options: Namespace) -> None:
    model, path = model_and_text(options)
    tag = partial(command, "tag", model, path, "-o", scratch() / "out.jsonl")
    sides = {
        "nlp.pipe": partial(usage_of, "-c", PEER.format("spacy.load(sys.argv[2])"), path, model),
        "tag": tag,
        "blank tokenizer": partial(
            usage_of, "-c", PEER.format("spacy.blank('en').tokenizer"), path
        ),
        "tag --labels-only": partial(tag, "--labels-only"),
    }
    used = dict(zip(sides, map(Usage._make, in_turns(sides.values(), options.runs)), strict=True))
    print_header("command", "median seconds", "CPU seconds", "peak MiB")
    for name, usage in used.items():
        print_row(name, *usage)
    print_header("ratio", "of times", "of CPU times")
    for one, other in RATIOS:
        ratios = used[one].elapsed / used[other].elapsed, used[one].cpu / used[other].cpu
        print_row(f"{one} / {other}", *ratios, digits=2)


def memory(options: Namespace) -> None:
    model, path = trained("pos", DEMO / "news.tsv"), scratch() / "text.txt"
    demo = (DEMO / "biomedical.txt").read_text("utf-8").splitlines()
    print_header("words", "peak MiB", "CPU seconds")
    for n_lines in options.lines, 10 * options.lines:
        lines = [line.split() for line in islice(cycle(demo), n_lines)]
        for n, words in enumerate(lines):
            words[1::3] = (f"{word}{n:x}q" for word in words[1::3])
        path.write_text("".join(" ".join(words) + "\n" for words in lines), "utf-8")
        usage = command("tag", model, path)
        print_row(f"{sum(map(len, lines)):,}", round(usage.megabytes), usage.cpu)


PARTS = {"speed": speed, "processes": processes, "memory": memory}
run = partial(run_parts, parts=PARTS)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tokens", type=int, default=2_000_000)
    parser.add_argument("--sentences", type=int, default=1, help="in each record")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--lines", type=int, default=20_000, help="for memory, and ten times that")
    add_parts(parser, PARTS)
