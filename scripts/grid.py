"""Every recipe on every pair, with and without the few labels: gains over the baseline.

    python scripts/grid.py CORPORA --split dev|test [--methods NAME ...]

A cell is empty where the data lacks what the recipe needs.
"""

import resource
import sys
import time
from collections.abc import Iterator

from pairs import open_pairs, parser, print_header, print_row

from spacy_da.training.compare import compare_on, possible_methods
from spacy_da.training.prepare import prepare
from spacy_da.training.request import Request


def with_cpu_seconds(rows: Iterator[dict]) -> Iterator[dict]:
    began = time.process_time()
    for row in rows:
        yield row | {"seconds": time.process_time() - began}
        began = time.process_time()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--methods", nargs="+")
    arguments.add_argument("--labels", nargs="+", choices=["none", "few"], default=["none", "few"])
    options = arguments.parse_args()
    for labels in options.labels:
        columns = {}
        for pair in open_pairs(options):
            request = Request.of(**pair.data(labels == "few"))
            methods = options.methods or [m for m in possible_methods(request) if m != "auto"]
            rows = compare_on(prepare(request), pair.scored, methods)
            columns[pair.target] = {row["method"]: row for row in with_cpu_seconds(rows)}
            print(labels, pair.target, columns[pair.target], file=sys.stderr, flush=True)
        print(f"\nTarget labels: {labels}\n")
        print_header("recipe", *(target.split("/")[1] for target in columns), "most seconds")
        for method in dict.fromkeys(name for column in columns.values() for name in column):
            rows = [column.get(method) for column in columns.values()]
            shown = "{score:.1%}" if method == "baseline" else "{gain:+.1%}"
            cells = [shown.format(**row)[:-1] if row else "" for row in rows]
            print_row(method, *cells, max(row["seconds"] for row in rows if row))
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
