"""Adapting a base pipeline with no source: what it gains on the target, and what it keeps.

Unseen recall is on the entities whose lower-cased words are not an entity among the few labels.
"""

import time
from collections.abc import Iterable

import numpy as np
from pairs import Pair, load, open_pair, open_pairs, parser, print_header, print_row
from spacy.language import Language

import spacy_da
from spacy_da.analysis.evaluation import predict_matches
from spacy_da.analysis.scoring import summarise
from spacy_da.data.records import Mention, Record
from spacy_da.tasks import get_task

NAMES = "names/contracts", "names/tweets", "names/disease"


def name_scores(nlp: Language, pair: Pair) -> list[float]:
    """F1 and unseen recall."""

    def spelling(record: Record, mention: Mention) -> str:
        return record.text[mention.start : mention.end].lower()

    seen = {spelling(record, m) for record in pair.few for m in record.mentions or ()}
    matches = predict_matches(nlp, get_task("ner"), pair.scored)
    hits = [m in x.predicted for x in matches for m in x.gold if spelling(x.record, m) not in seen]
    return [100 * summarise(matches)["score"], 100 * float(np.mean(hits))]


def bench_names(options, targets: Iterable[str]) -> None:
    print_header("target", "base: F1", "unseen", "adapted: F1", "unseen", "CPU seconds")
    for target in targets:
        rows = []
        for seed in range(options.seeds):
            pair = open_pair(options.corpora, target, (), options.split, seed)
            began = time.process_time()
            nlp = spacy_da.train(
                task="ner", base=options.base, target=pair.few, unlabeled=pair.unlabeled, seed=seed
            )
            seconds, after = time.process_time() - began, name_scores(nlp, pair)
            if seed == 0 or options.split == "dev":
                nlp.get_pipe("da_ner").domain = "base"
                before = name_scores(nlp, pair)
            rows.append([*before, *after, seconds])
        print_row(target, *np.mean(rows, axis=0).tolist())


def bench_tags(options) -> None:
    modes = "base", "routed", "pinned"
    print_header("target", *modes, *(f"source, {mode}" for mode in modes), "CPU seconds")
    for pair in open_pairs(options):
        began = time.process_time()
        nlp = spacy_da.train(**pair.data(few=True) | {"source": None}, base=options.base)
        seconds, scores = time.process_time() - began, []
        general = load(options.corpora, *pair.sources, "test" if options.split == "test" else "few")
        component = nlp.get_pipe("da_tagger" if pair.task == "pos" else "da_ner")
        if pair.task == "pos":  # no tag depends on these
            nlp.select_pipes(disable=[n for n in ("parser", "ner") if n in nlp.pipe_names])
        for data in pair.scored, general:
            for component.domain in "base", "auto", "target":
                scores.append(100 * spacy_da.evaluate(nlp, data)["score"])
        print_row(pair.target, *scores, round(seconds), digits=2)


def main() -> None:
    arguments = parser(__doc__, ["pos"])
    arguments.add_argument("--base", default="en_core_web_sm")
    arguments.add_argument("--seeds", type=int, default=3, help="for names")
    options = arguments.parse_args()
    if names := [name for name in NAMES if name.startswith(tuple(options.targets))]:
        bench_names(options, names)
    if any(True for _ in open_pairs(options)):
        bench_tags(options)


if __name__ == "__main__":
    main()
