"""Peak memory of `spacy-da tag` on some text and on ten times as much. Every third word is new.

python scripts/bench_tag_memory.py [MODEL] [--lines N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

DEMO = Path(str(files("spacy_da.corpora"))) / "demo"
COMMAND = [sys.executable, "-m", "spacy_da"]


def write_text(path, n_lines):
    lines = [line.split() for line in (DEMO / "biomedical.txt").read_text("utf-8").splitlines()]
    n_words = 0
    with path.open("w", encoding="utf-8") as file:
        for n in range(n_lines):
            words = list(lines[n % len(lines)])
            words[1::3] = (f"{word}{n:x}q" for word in words[1::3])
            n_words += len(words)
            print(*words, file=file)
    return n_words


def usage(*arguments):
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"spacy-da {arguments[0]} failed")
    return used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), used.ru_utime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="by default a tagger from the demo sample")
    parser.add_argument("--lines", type=int, default=20_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model, text = arguments.model or Path(scratch) / "model", Path(scratch) / "text.txt"
        if arguments.model is None:
            usage("train", model, "--task", "pos", "--source", DEMO / "news.tsv")
        write_text(text, 10)
        usage("tag", model, text)  # compiling, if it is due, has a peak of its own
        peaks = []
        for scale in 1, 10:
            n_words = write_text(text, scale * arguments.lines)
            peak, seconds = usage("tag", model, text)
            peaks.append(peak)
            print(f"{n_words:>12,} words {peak:6.0f} MiB {seconds:6.1f} s of CPU")
    print(f"ten times the input: {peaks[1] / peaks[0] - 1:+.1%} peak memory")


if __name__ == "__main__":
    main()
