"""Chapters 3 and 4 of Jiang (2008) with the thesis's own settings, on the nearest corpora.

    python scripts/thesis.py CORPORA --split dev|test [--parts weights features]

Each seed draws its own sample of the data. A cell is the seeds' mean, with half their range.
"""

import sys
from argparse import Namespace
from collections import defaultdict

import numpy as np
from pairs import open_pairs, parser, print_header, print_row
from thesis_features import feature_selection
from thesis_weights import instance_weights

# Each part's experiment, its targets, and how many texts it draws from each source by default.
PARTS = {
    "weights": (instance_weights, ["pos/biomedical", "entity-type", "textcat/inbox"], 600),
    "features": (feature_selection, ["gene"], 1000),
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments.add_argument("--size", type=int, help="texts of each source, at most")
    arguments.add_argument("--seeds", type=int, default=3)
    options = arguments.parse_args()
    for experiment, targets, size in (PARTS[part] for part in options.parts):
        pairs = list(open_pairs(Namespace(**vars(options) | {"targets": targets})))
        table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for seed in range(options.seeds):
            for pair in pairs:
                for name, value in experiment(pair, options.size or size, seed):
                    table[name][pair.target].append(value)
                    print(seed, pair.target, name, value, sep="\t", file=sys.stderr, flush=True)
        print_header("thesis", "method", *(pair.target for pair in pairs))
        for name, row in table.items():
            cells = (f"{np.mean(found):.1f} ± {np.ptp(found) / 2:.1f}" for found in row.values())
            print_row(*name.split(" ", 1), *cells)
        print()


if __name__ == "__main__":
    main()
