"""Scores, training times and tagging speeds with --encoder, from source, few and unlabeled."""

from argparse import ArgumentParser, Namespace
from functools import partial

import spacy_da

from .harness.corpora import Pair, open_pairs
from .harness.runs import logged
from .harness.scores import score
from .harness.tables import print_table
from .harness.timing import ready_docs, timed, tokens_per_second

TIMED_SENTENCES = 200


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(targets=["ner"])
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--vectors")
    parser.add_argument("--distill", action="store_true")
    parser.add_argument("--depth", type=float, help="the setting encoder.depth")


def measure(options: Namespace, pair: Pair) -> list[float]:
    config = {"encoder": {"depth": options.depth}} if options.depth else None
    start = {name: vars(options)[name] for name in ("encoder", "method", "vectors", "distill")}
    seconds, nlp = timed(partial(spacy_da.train, **pair.data(), **start, config=config))
    speed = tokens_per_second(nlp, ready_docs(nlp, pair.scored[:TIMED_SENTENCES]))
    return [score(nlp, pair.scored), round(seconds), round(speed)]


def run(options: Namespace) -> None:
    pairs = open_pairs(options)
    rows = ((p.target, logged(options, p.target, partial(measure, options, p))) for p in pairs)
    print_table(["score", "CPU seconds", "tokens/s"], rows)
