"""The default command against our baseline and the peer, and how true its verdicts are.

    python scripts/bench_auto.py CORPORA --split test [--seeds 3] [--cases pairs|skewed|same]

`skewed` resamples each textcat target to 90/10, both ways. `same` makes the first half of a
target's train file the source, and the second half the target.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pairs import Pair, open_pairs, parser, print_header, print_row

from spacy_da.analysis.evaluation import predict_matches
from spacy_da.analysis.scoring import count_matches
from spacy_da.analysis.wording import to_json
from spacy_da.tasks import get_task
from spacy_da.tasks.task import score
from spacy_da.training.export import finished_pipeline
from spacy_da.training.prepare import prepare
from spacy_da.training.request import Request
from spacy_da.training.solve import solve


def skewed(records: list, major: str) -> list:
    minor = [n for n, record in enumerate(records) if record.label != major]
    dropped = set(minor[(len(records) - len(minor)) // 9 :])
    return [record for n, record in enumerate(records) if n not in dropped]


def cases(pair: Pair, kind: str, seed: int) -> Iterator[tuple[str, Pair]]:
    if kind == "pairs":
        yield pair.target, pair
    elif kind == "same":
        half = len(pair.train) // 2
        split = replace(pair.redrawn(pair.train[half:], seed), peer={})
        yield pair.target, replace(split, sources={"first half": pair.train[:half]})
    elif pair.task == "textcat":
        for major in sorted({record.label for record in pair.train}):
            drawn = pair.redrawn(skewed(pair.train, major), seed)
            yield (
                f"{pair.target}, {major}",
                replace(drawn, scored=skewed(pair.scored, major), peer={}),
            )


def run(pair: Pair, few: bool, seed: int) -> tuple[float, float, float, dict]:
    """The baseline's score, auto's score, its seconds from records to weights, and its verdict."""
    began, task = time.process_time(), get_task(pair.task)
    job = prepare(Request.of(**pair.data(few), seed=seed))
    solution = solve(job, "auto")
    seconds, scores = time.process_time() - began, []
    for problem in (job.problem, solution.problem):
        counts = count_matches(predict_matches(finished_pipeline(job, problem), task, pair.scored))
        scores.append(100 * float(score(counts.sum(axis=0))))
    return *scores, seconds, to_json(solution.verdict)


def print_verdicts(runs: list[tuple]) -> None:
    gains = np.array([after - before for before, after, *_ in runs])
    adapted = np.array([verdict["chosen"] != "baseline" for *_, verdict in runs])
    little = sum("little to adapt" in " ".join(verdict["lines"]) for *_, verdict in runs)
    print(f"\n{len(runs)} runs. Adapted in {adapted.sum()}, and gained in {(gains > 0).sum()}.")
    print(f"The worst change was {gains.min():+.2f}. Said 'little to adapt' in {little}.")
    said = [
        (100 * np.array(v["target"]["interval"]), g)
        for (*_, v), g in zip(runs, gains, strict=True)
        if v["target"]
    ]
    covered = sum(low <= gain <= high for (low, high), gain in said)
    sure = [gain > 0 for (low, _), gain in said if low > 0]
    print(f"{covered} of {len(said)} intervals covered the gain.")
    print(f"{len(sure)} intervals lay above 0, and {sum(sure)} of those runs gained.")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--cases", choices=["pairs", "skewed", "same"], default="pairs")
    arguments.add_argument("--labels", nargs="+", choices=["none", "few"], default=["none", "few"])
    options = arguments.parse_args()
    print_header("target", "labels", "peer", "baseline", "auto", "CPU seconds")
    everything, families = [], defaultdict(list)
    for pairs in zip(*(open_pairs(options, seed) for seed in range(options.seeds)), strict=True):
        by_seed = (cases(pair, options.cases, seed) for seed, pair in enumerate(pairs))
        for seeded in zip(*by_seed, strict=True):
            name, pair = seeded[0]
            for labels in options.labels:
                runs = [run(case, labels == "few", seed) for seed, (_, case) in enumerate(seeded)]
                means = np.mean([result[:3] for result in runs], axis=0).tolist()
                peer = pair.peer.get("peer_with_few" if labels == "few" else "peer_source_only")
                print_row(name, labels, options.split == "test" and peer or "", *means, digits=2)
                everything += runs
                families[pair.family, labels].append(means)
    for (family, labels), rows in families.items():
        print_row(f"{family}, mean", labels, "", *np.mean(rows, axis=0).tolist(), digits=2)
    print_verdicts(everything)


if __name__ == "__main__":
    main()
