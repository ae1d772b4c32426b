"""Training and tagging speed on pos/biomedical, beside CRFsuite. Run it on an idle machine.

    python scripts/bench_speed.py CORPORA [--parts train tag scale auto]

Times are wall-clock: the best of three, but one run of the peer's long fits, and the median of
nine alternating runs for threads.
"""

import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import spacy
from bench_accuracy import running_text
from pairs import load, open_pairs, parser, path_of, print_header, print_row
from peer import Peer

import spacy_da
from spacy_da.adapt.build import build_problem
from spacy_da.adapt.data import Corpora
from spacy_da.adapt.settings import load_settings
from spacy_da.formats import read
from spacy_da.tasks import get_task

DOMAIN = "pos/biomedical"


def timed(work: Callable[[], object], repeats: int = 3) -> tuple[float, object]:
    times = []
    for _ in range(repeats):
        began, result = time.perf_counter(), work()
        times.append(time.perf_counter() - began)
    return min(times), result


def command(out: Path, *arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of one `spacy-da train`.

    A small parent starts it, because a child's peak counts the memory that it was forked with.
    """
    line = [sys.executable, "-m", "spacy_da", "train", out, "--task", "pos", *arguments]
    parent = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)[2] / 1024)"
    )
    printed = subprocess.check_output([sys.executable, "-c", parent, *map(str, line)])
    return tuple(map(float, printed.split()))


def bench_training(corpora: Path, scratch: Path) -> None:
    train, test = (load(corpora, DOMAIN, name) for name in ("train", "test"))
    path, task, settings = path_of(corpora, DOMAIN, "train"), get_task("pos"), load_settings("pos")
    whole, memory = min(command(scratch / "out", "--source", path) for _ in range(4))
    print_row("accuracy", f"{spacy_da.evaluate(scratch / 'out', test)['score']:.2%}", "", "")
    print_row("peak memory of the command", f"{memory:.0f} MB", "", "")
    ours, _ = timed(lambda: build_problem(task, Corpora({"": train}), settings).model)
    problem = build_problem(task, Corpora({"": train}), settings)
    fits = [timed(lambda n=n: problem.with_optimizer(threads=n).model, 1)[0] for n in (1, 2) * 9]
    one, two = median(fits[::2]), median(fits[1::2])
    nlp = spacy_da.train(task="pos", source=train, threads=2)
    accuracy = spacy_da.evaluate(nlp, test)["score"]
    ratio_row(f"fit on two threads ({accuracy:.2%}), against one", two, one)
    ratio_row("reading the file, against the fit", timed(lambda: list(read(path, "pos")))[0], one)
    for algorithm, name in [("ap", "10 perceptron passes"), ("lbfgs", "100 L-BFGS iterations")]:
        theirs, peer = timed(lambda algorithm=algorithm: Peer("pos", train, algorithm), 1)
        ratio_row(f"features and fit, against {name} ({peer.score(test):.2%})", ours, theirs)
        ratio_row("the whole command, against the same", whole, theirs)


def bench_tagging(corpora: Path, scratch: Path) -> None:
    """A model of the source tags the target's text, starting with an empty cache of words."""
    source, records = load(corpora, "pos/wsj", "train"), load(corpora, DOMAIN, "train")
    spacy_da.train(scratch / "out", task="pos", source=source, method="baseline")
    texts = [running_text([record]).text for record in records]
    makers = [
        lambda: spacy.load(scratch / "out"),
        lambda: spacy.blank("en"),
        lambda: spacy.load(scratch / "out", exclude=["da_tagger"]),
    ]
    times = [timed(partial(consume, make().pipe(texts)), 1)[0] for make in makers * 3]
    ours, default, matched = (min(times[n::3]) for n in range(3))
    ratio_row("raw text to tags, against spaCy's default tokenizer alone", ours, default)
    ratio_row("the same, against the pipeline's tokenizer alone", ours, matched)


def bench_scale(corpora: Path, scratch: Path) -> None:
    path, large = path_of(corpora, DOMAIN, "train"), scratch / "large.tsv"
    large.write_text((path.read_text("utf-8") + "\n") * 10, "utf-8")
    (small, _), (big, memory) = (command(scratch / "out", "--source", p) for p in (path, large))
    print_row("ten times the data", f"{big:.1f} s, {memory:.0f} MB", f"{small:.1f} s", "")

    text = path_of(corpora, "pos/wsj", "unlabeled")
    flags = "--source", path, "--unlabeled", text, "--method", "mean-matching"
    seconds, memory = command(scratch / "out", *flags)
    print_row("mean matching over the whole corpus", f"{seconds:.1f} s, {memory:.0f} MB", "", "")


def bench_search(corpora: Path, scratch: Path) -> None:
    for pair in open_pairs(Namespace(corpora=corpora, split="test", targets=["pos", "gene"])):
        everything = [*chain(*pair.sources.values()), *pair.train]
        theirs, _ = timed(partial(Peer, pair.task, everything, "lbfgs"), 1)
        ours = max(timed(partial(spacy_da.train, **pair.data(few)), 1)[0] for few in (False, True))
        ratio_row(f"auto for {pair.target}, against 100 L-BFGS iterations", ours, theirs)


def consume(docs: object) -> None:
    for _ in docs:
        pass


def ratio_row(name: str, ours: float, theirs: float) -> None:
    print_row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.2f}x")


PARTS = {
    "train": bench_training,
    "tag": bench_tagging,
    "scale": bench_scale,
    "auto": bench_search,
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = arguments.parse_args()
    print_header("measure", "ours", "against", "speed")
    with TemporaryDirectory() as scratch:
        for part in options.parts:
            PARTS[part](options.corpora, Path(scratch))


if __name__ == "__main__":
    main()
