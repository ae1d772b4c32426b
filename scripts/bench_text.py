"""What ten times the unlabelled text costs each recipe that reads it.

    python scripts/bench_text.py CORPORA --targets pos/blog [--methods NAME ...]

Each further copy of the text respells a twentieth of its words, so that the vocabulary grows too.
"""

import resource
import time
from collections.abc import Iterator

from pairs import Pair, open_pairs, parser, print_header, print_row

from spacy_da.adapt.recipes import load_recipe, recipe_names
from spacy_da.adapt.steps import supplied
from spacy_da.data.records import Record
from spacy_da.training.export import finished_model
from spacy_da.training.prepare import prepare
from spacy_da.training.request import Request


def copies(pair: Pair, times: int) -> Iterator[Record]:
    for copy in range(times):
        for n, record in enumerate(pair.unlabeled):
            words = enumerate(record.words, n + copy)
            yield Record.from_words(
                [w + "qwertyuiop"[copy] * (copy and k % 20 == 0) for k, w in words]
            )


def seconds(pair: Pair, times: int, methods: list[str]) -> Iterator[float]:
    began = time.process_time()
    job = prepare(Request.of(task=pair.task, source=pair.sources, unlabeled=copies(pair, times)))
    reading = time.process_time() - began
    for method in methods:
        began = time.process_time()
        finished_model(job, load_recipe(method, pair.task)(job.problem.replace()))
        yield reading + time.process_time() - began


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--methods", nargs="+")
    options = arguments.parse_args()
    print_header("target", "recipe", "CPU seconds", "with ten times the text", "ratio")
    for pair in open_pairs(options):
        given, without = (supplied(len(pair.sources), False, text) for text in (True, False))
        recipes = (load_recipe(name, pair.task) for name in recipe_names())
        methods = options.methods or [
            r.name for r in recipes if r.lacks(without) and not r.lacks(given)
        ]
        small, large = (list(seconds(pair, times, methods)) for times in (1, 10))
        for method, one, ten in zip(methods, small, large, strict=True):
            print_row(pair.target, method, one, ten, ten / one)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
