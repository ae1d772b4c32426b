"""F1 and tagging speed on the entity pairs with `few`, beside CRFsuite and spaCy's recognisers.

Every system gets the same tokens, and one CPU thread. The benchmark `encoder` has the slower ones.
"""

import random
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

import spacy_da

from .harness.corpora import Pair, open_pairs, targets
from .harness.peer import Peer
from .harness.processes import scratch
from .harness.runs import add_parts, logged
from .harness.scores import score
from .harness.tables import print_header, print_row
from .harness.timing import ready_docs, seconds

TIMED_SECONDS = 2.0  # a fast system tags further text until so long has passed


def speed(tag: Callable[[list[dict]], float], pair: Pair) -> float:
    """Tokens a second. `tag` gives the seconds that it took over some sentences."""
    tag(pair.source[:10])
    sentences, tokens, taken = pair.unlabeled + pair.source[10:], 0, 0.0
    for first in range(0, len(sentences), 500):
        if taken < TIMED_SECONDS:
            taken += tag(batch := sentences[first : first + 500])
            tokens += sum(len(sentence["tokens"]) for sentence in batch)
    return tokens / taken


def of_pipeline(nlp: Language, pair: Pair) -> tuple[float, float]:
    def tag(sentences: list[dict]) -> float:
        docs = ready_docs(nlp, sentences)
        return seconds(lambda: list(nlp.pipe(docs)))

    tokens_per_second = speed(tag, pair)
    return score(nlp, pair.scored, "ner"), tokens_per_second


def ours(pair: Pair, **options: str) -> tuple[float, float]:
    spacy_da.train(model := scratch(), **pair.data(), **options)
    return of_pipeline(spacy.load(model), pair)


def fine_tuned_spacy(pair: Pair, model: str) -> tuple[float, float]:
    """spaCy's own fine-tuning of its recogniser on `few`: 20 epochs, with a dropout of 0.3."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.load(model, enable=["ner"])
    gold = [
        Doc(nlp.vocab, sentence["tokens"], ents=list(sentence["tags"])) for sentence in pair.few
    ]
    examples = list(map(Example, ready_docs(nlp, pair.few), gold))
    for label in sorted({entity.label_ for doc in gold for entity in doc.ents}):
        nlp.get_pipe("ner").add_label(label)
    optimizer = nlp.resume_training()
    for _ in range(20):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, 8):
            nlp.update(batch, drop=0.3, sgd=optimizer)
    return of_pipeline(nlp, pair)


def crfsuite(pair: Pair) -> tuple[float, float]:
    """The perceptron on `few`, with or without the source, whichever scores higher."""
    peers = [Peer("ner", some, "ap") for some in (pair.few, pair.source + pair.few)]
    best = max(peers, key=lambda peer: peer.score(pair.scored))
    return best.score(pair.scored), speed(lambda some: seconds(partial(best.tag, some)), pair)


SYSTEMS = {
    "CRFsuite's perceptron": crfsuite,
    "en_core_web_sm, fine-tuned by spaCy": partial(fine_tuned_spacy, model="en_core_web_sm"),
    "en_core_web_lg, fine-tuned by spaCy": partial(fine_tuned_spacy, model="en_core_web_lg"),
    "spacy-da --method baseline": partial(ours, method="baseline"),
    "spacy-da": ours,
    "spacy-da --vectors": partial(ours, vectors="en_core_web_lg"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(targets=["ner"])
    add_parts(parser, SYSTEMS)


def run(options: Namespace) -> None:
    print_header("system", *targets(options), "mean", "tokens/s")
    for name in options.parts:
        runs = [
            logged(options, f"{name} {pair.target}", partial(SYSTEMS[name], pair))
            for pair in open_pairs(options)
        ]
        mean, tokens_per_second = np.mean(runs, axis=0).tolist()
        print_row(name, *(f1 for f1, _ in runs), mean, f"{tokens_per_second:,.0f}")
