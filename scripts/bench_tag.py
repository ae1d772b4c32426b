"""`spacy-da tag` against scripts that only run spaCy, as whole processes in alternating runs.

    python scripts/bench_tag.py CORPORA [--tokens N] [--sentences N] [--runs N] [--keep FOLDER]

The input is JSONL with the running text of the biomedical `train` files. They hold 1.1 million
tokens, so they are repeated with a twentieth of the words respelt, and new words keep coming.

The ratios are those of a plain `pip install`: Python's bytecode is cached, and the scripts that
only run spaCy do not import PyTorch, which would add the same seconds to each of their runs.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from pairs import load, parser, path_of, print_header, print_row

DOMAINS = ["gene/human", "gene/mouse", "gene/bacteria", "gene/bc2gm", "pos/biomedical"]
COMMAND = [sys.executable, "-m", "spacy_da"]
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
    ("tag", "tag --processes 2"),
]


def sentences(corpora: Path, n_tokens: int) -> Iterator[str]:
    for copy in count():
        for record in (record for domain in DOMAINS for record in load(corpora, domain, "train")):
            if n_tokens <= 0:
                return
            n_tokens -= len(record.words)
            numbered = enumerate(record.words, n_tokens)
            words = [w + "q" * copy if n % 20 == 0 and w.isalpha() else w for n, w in numbered]
            yield re.sub(r"(?<=[(\-/\[]) | (?=[)\-/\],.;:%])", "", " ".join(words))


def write_input(path: Path, texts: Iterator[str], per_record: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        while text := " ".join(islice(texts, per_record)):
            print(json.dumps({"text": text}), file=file)


def seconds(command: list) -> tuple[float, float]:
    """The elapsed time, and the CPU time of the process and its workers."""
    began, before = time.perf_counter(), os.times()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--tokens", type=int, default=2_000_000)
    arguments.add_argument("--sentences", type=int, default=1, help="in each record")
    arguments.add_argument("--runs", type=int, default=3)
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the model and the input")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))
        model, text = folder / "gene", folder / f"{options.tokens}-{options.sentences}.jsonl"
        if not model.exists():
            source = path_of(options.corpora, "gene/human", "train")
            seconds(
                [*COMMAND, "train", model, "--task=ner", "--method=baseline", "--source", source]
            )
        if not text.exists():
            write_input(text, sentences(options.corpora, options.tokens), options.sentences)
        tag = [*COMMAND, "tag", model, text, "-o", Path(scratch) / "out.jsonl"]
        commands = {
            "nlp.pipe": [sys.executable, "-c", PEER.format("spacy.load(sys.argv[2])"), text, model],
            "tag": tag,
            "tag --processes 2": [*tag, "--processes", 2],
            "blank tokenizer": [
                sys.executable,
                "-c",
                PEER.format("spacy.blank('en').tokenizer"),
                text,
            ],
            "tag --labels-only": [*tag, "--labels-only"],
        }
        # Kernels and bytecode are compiled on first use, which is not what is timed here.
        subprocess.run([*COMMAND, "tag", model], input=b"Myc binds.", capture_output=True)
        runs = [{name: seconds(c) for name, c in commands.items()} for _ in range(options.runs)]
    print_header("command", "median seconds", "CPU seconds")
    for name in commands:
        print_row(name, *(statistics.median(run[name][n] for run in runs) for n in (0, 1)))
    print()
    print_header("ratio of times", "median", "lowest", "highest", "of CPU times")
    for one, other in RATIOS:
        wall, cpu = ([run[one][n] / run[other][n] for run in runs] for n in (0, 1))
        figures = statistics.median(wall), min(wall), max(wall), statistics.median(cpu)
        print_row(f"{one} / {other}", *figures, digits=2)


if __name__ == "__main__":
    main()
