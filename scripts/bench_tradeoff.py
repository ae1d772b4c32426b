"""The README's plot: F1 against tagging speed, as means over the entity pairs with `few`.

    python scripts/bench_tradeoff.py CORPORA --split test --plot docs/tradeoff.png

Every system gets the same tokens, and one CPU thread. The plot needs matplotlib.
"""

import random
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import spacy
from pairs import Pair, open_pairs, parser, print_header, print_row
from peer import Peer
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

import spacy_da
from spacy_da.data.spacy_docs import to_doc

ENCODER = "distilbert/distilbert-base-cased"
TIMED_SECONDS = 2.0  # a fast system tags further text until so long has passed


def speed(tag: Callable[[list[list[str]]], float], pair: Pair) -> float:
    """Tokens a second. `tag` gives the seconds that it took over some sentences."""
    news = [record.words for records in pair.sources.values() for record in records]
    tag(news[:10])
    sentences = [record.words for record in pair.unlabeled] + news[10:]
    tokens, seconds = 0, 0.0
    for first in range(0, len(sentences), 500):
        if seconds < TIMED_SECONDS:
            seconds += tag(batch := sentences[first : first + 500])
            tokens += sum(map(len, batch))
    return tokens / seconds


def of_pipeline(nlp: Language, pair: Pair) -> tuple[float, float]:
    def tag(sentences: list[list[str]]) -> float:
        docs = [Doc(nlp.vocab, words) for words in sentences]
        began = time.process_time()
        deque(nlp.pipe(docs), 0)
        return time.process_time() - began

    tokens_per_second = speed(tag, pair)
    return spacy_da.evaluate(nlp, pair.scored, task="ner")["score"], tokens_per_second


def ours(pair: Pair, **options: str) -> tuple[float, float]:
    with TemporaryDirectory() as folder:
        spacy_da.train(folder, **pair.data(few=True), **options)
        return of_pipeline(spacy.load(folder), pair)


def fine_tuned_spacy(pair: Pair, model: str) -> tuple[float, float]:
    """spaCy's own fine-tuning of its recogniser on `few`: 20 epochs, with a dropout of 0.3."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.load(model, enable=["ner"])
    gold = [to_doc(record, nlp.vocab, "ner") for record in pair.few]
    examples = [Example(Doc(nlp.vocab, [token.text for token in doc]), doc) for doc in gold]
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
    source = [record for records in pair.sources.values() for record in records]
    peers = [Peer("ner", records, "ap") for records in (pair.few, source + pair.few)]
    best = max(peers, key=lambda peer: peer.score(pair.scored))

    def tag(sentences: list[list[str]]) -> float:
        began = time.process_time()
        deque(map(best.tag, sentences), 0)
        return time.process_time() - began

    return best.score(pair.scored), speed(tag, pair)


SYSTEMS = {
    "CRFsuite's perceptron": crfsuite,
    "en_core_web_sm, fine-tuned by spaCy": partial(fine_tuned_spacy, model="en_core_web_sm"),
    "en_core_web_lg, fine-tuned by spaCy": partial(fine_tuned_spacy, model="en_core_web_lg"),
    "spacy-da --method baseline": partial(ours, method="baseline"),
    "spacy-da": ours,
    "spacy-da --vectors": partial(ours, vectors="en_core_web_lg"),
    "spacy-da --encoder": partial(ours, encoder=ENCODER),
}


def plot(results: dict[str, tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, (f1, tokens_per_second) in results.items():
        colour = "#1f6fb2" if name.startswith("spacy-da") else "#666666"
        axes.scatter(tokens_per_second, f1, color=colour)
        place = {"xytext": (0, 6), "textcoords": "offset points", "ha": "center"}
        axes.annotate(name, (tokens_per_second, f1), color=colour, fontsize=9, **place)
    axes.set(xscale="log", xlabel="tokens a second on one CPU thread", ylabel="F1")
    axes.set_title("From news to CrossNER, with 100 to 200 labelled sentences", fontsize=10)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    arguments = parser(__doc__, ["ner"])
    arguments.add_argument("--plot", type=Path)
    options, results = arguments.parse_args(), {}
    print_header("system", "F1", "tokens/s")
    for name, system in SYSTEMS.items():
        score, tokens_per_second = np.mean([system(pair) for pair in open_pairs(options)], axis=0)
        results[name] = 100 * score, tokens_per_second
        print_row(name, 100 * score, f"{tokens_per_second:,.0f}")
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
