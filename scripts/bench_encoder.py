"""Scores with --encoder, from source, few and unlabeled. With --distill, also tagging speeds."""

import time
from statistics import mean

from pairs import Pair, open_pairs, parser, print_header, print_row
from spacy.language import Language
from spacy.tokens import Doc

import spacy_da
from spacy_da.starts.encoder.view import remembering


def tokens_per_second(nlp: Language, pair: Pair) -> float:
    times = []
    for _ in range(5):
        docs = [Doc(nlp.vocab, record.words) for record in pair.scored]
        began = time.process_time()
        list(nlp.pipe(docs))
        times.append(time.process_time() - began)
    return sum(map(len, docs)) / min(times)


def main() -> None:
    arguments = parser(__doc__, ["pos", "ner"])
    arguments.add_argument("--encoder", default="distilbert/distilbert-base-cased")
    arguments.add_argument("--method", default="auto")
    arguments.add_argument("--distill", action="store_true")
    options = arguments.parse_args()
    scores: dict[str, list[float]] = {}
    print_header("target", "score", "CPU seconds", *["tokens/s", "no encoder"] * options.distill)
    for pair in open_pairs(options):
        began, data = time.process_time(), pair.data(few=True)
        nlp = spacy_da.train(
            encoder=options.encoder, method=options.method, distill=options.distill, **data
        )
        figures = [time.process_time() - began]
        score = 100 * spacy_da.evaluate(nlp, pair.scored)["score"]
        if options.distill:
            plain = spacy_da.train(method="context-vectors", **data)
            figures += [tokens_per_second(model, pair) for model in (nlp, plain)]
        scores.setdefault(pair.family, []).append(score)
        print_row(pair.target, score, *map(round, figures), digits=2)
    for family, some in scores.items():
        print_row(f"{family}, mean", mean(some), digits=2)


if __name__ == "__main__":
    with remembering():  # a source is encoded once for all its targets
        main()
