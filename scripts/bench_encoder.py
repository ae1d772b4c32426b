"""Scores with --encoder, from source, few and unlabeled. With --distill, also tagging speeds."""

import time
from statistics import mean

from spacy.language import Language
from spacy.tokens import Doc
from splits import Split, open_split, parser, sentences

import spacy_da
from spacy_da.features.encoder_states import remembering

TARGETS = ["pos/biomedical", "pos/speech", "pos/blog", "ner/ai", "ner/science", "ner/music"]


def tokens_per_second(nlp: Language, split: Split) -> float:
    texts = [[line.split("\t")[0] for line in s.split("\n")] for s in sentences(split.scored)]
    times = []
    for _ in range(5):
        docs = [Doc(nlp.vocab, words) for words in texts]
        began = time.process_time()
        list(nlp.pipe(docs))
        times.append(time.process_time() - began)
    return sum(map(len, texts)) / min(times)


def main() -> None:
    arguments = parser(__doc__, TARGETS)
    arguments.add_argument("--encoder", default="distilbert/distilbert-base-cased")
    arguments.add_argument("--method", default="auto")
    arguments.add_argument("--distill", action="store_true")
    options = arguments.parse_args()
    scores: dict[str, list[float]] = {}
    print("target\tscore\tCPU seconds" + "\ttokens/s\twithout an encoder" * options.distill)
    for target in options.targets:
        with open_split(options, target) as split:
            data = {"task": split.task, "source": split.sources, "target": split.few}
            data |= {"unlabeled": split.unlabeled, "seed": options.seed}
            began = time.process_time()
            nlp = spacy_da.train(
                encoder=options.encoder, method=options.method, distill=options.distill, **data
            )
            figures = [time.process_time() - began]
            score = 100 * spacy_da.evaluate(nlp, split.scored)["score"]
            if options.distill:
                plain = spacy_da.train(method="context-vectors", **data)
                figures += [tokens_per_second(model, split) for model in (nlp, plain)]
        scores.setdefault(target.split("/")[0], []).append(score)
        print(target, f"{score:.2f}", *(f"{n:.0f}" for n in figures), sep="\t", flush=True)
    for group, some in scores.items():
        print(f"mean of {group}\t{mean(some):.2f}")


if __name__ == "__main__":
    with remembering():  # a source is encoded once for all its targets
        main()
