"""Adapting en_core_web_sm with no source: what it gains on the target, and keeps on the news."""

import time

from splits import open_split, parser

import spacy_da


def main() -> None:
    arguments = parser(__doc__, ["pos/biomedical", "pos/speech", "pos/blog"])
    arguments.add_argument("--base", default="en_core_web_sm")
    options = arguments.parse_args()
    print("target\tbase\tadapted\tpinned\tsource: base\tadapted\tpinned\tCPU seconds")
    for target in options.targets:
        with open_split(options, target) as split:
            began = time.process_time()
            nlp = spacy_da.train(
                task=split.task,
                base=options.base,
                target=split.few,
                unlabeled=split.unlabeled,
                seed=options.seed,
            )
            seconds, scores = time.process_time() - began, []
            general = split.sources[0].with_stem("test" if options.split == "test" else "few")
            component = nlp.get_pipe("da_tagger" if split.task == "pos" else "da_ner")
            if split.task == "pos":  # no tag depends on these
                nlp.select_pipes(disable=[n for n in ("parser", "ner") if n in nlp.pipe_names])
            for data in split.scored, general:
                for component.domain in "base", "auto", "target":
                    scores.append(spacy_da.evaluate(nlp, data)["score"])
        print(target, *(f"{100 * s:.2f}" for s in scores), f"{seconds:.0f}", sep="\t", flush=True)


if __name__ == "__main__":
    main()
