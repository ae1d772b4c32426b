"""Adapting en_core_web_sm with no source: what it gains on the target, and keeps on the news."""

import time

from pairs import load, open_pairs, parser, print_header, print_row

import spacy_da


def main() -> None:
    arguments = parser(__doc__, ["pos"])
    arguments.add_argument("--base", default="en_core_web_sm")
    options = arguments.parse_args()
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


if __name__ == "__main__":
    main()
