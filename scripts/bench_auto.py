"""The default command against our baseline and the peer, and how true its verdicts are.

    python scripts/bench_auto.py CORPORA --split test [--seeds 3] [--vectors V] [--cases KIND]

The targets in names/ have no source, so they adapt `--base`. `skewed` resamples each textcat
target to 90/10, both ways. `same` makes the first half of a target's train file the source, and
the second half the target. With `--log FILE`, finished runs are kept there and not repeated.
"""

import json
import random
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from bench_calibration import reliability
from pairs import Pair, open_pair, open_pairs, parser, print_header, print_row

from spacy_da.analysis.evaluation import predict_matches
from spacy_da.analysis.scoring import count_matches
from spacy_da.analysis.wording import to_json
from spacy_da.tasks.task import score
from spacy_da.training.export import finished_pipeline
from spacy_da.training.prepare import Job, prepare
from spacy_da.training.request import Request
from spacy_da.training.solve import solve
from spacy_da.training.testing import counts_on, incumbent_counts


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


def targets(options: Namespace, seed: int) -> Iterator[Pair]:
    yield from open_pairs(options, seed)
    for folder in sorted(options.corpora.glob("names/*/")) * (options.cases == "pairs"):
        if (target := f"names/{folder.name}").startswith(tuple(options.targets)):
            yield open_pair(options.corpora, target, [], options.split, seed)


def job_for(pair: Pair, few: bool, seed: int, options: Namespace) -> Job:
    base = None if pair.sources else options.base
    return prepare(Request.of(**pair.data(few), base=base, vectors=options.vectors, seed=seed))


def points(counts: np.ndarray) -> float:
    return 100 * float(score(counts.sum(axis=0)))


def run(pair: Pair, few: bool, seed: int, options: Namespace) -> dict:
    """The scores of `auto`, `baseline` and what the user had, and the seconds up to the verdict."""
    began = time.process_time()
    job = job_for(pair, few, seed, options)
    solution = solve(job, "auto")
    seconds, nlp = time.process_time() - began, finished_pipeline(job, solution.problem)
    matches = predict_matches(nlp, job.request.task, pair.scored, probabilities=True)
    return {
        "auto": points(count_matches(matches)),
        "baseline": points(counts_on(job, job.problem, pair.scored)),
        "before": points(incumbent_counts(job, solution.problem, pair.scored)),
        "seconds": seconds,
        "calibration error": reliability(matches)[2],
        "verdict": to_json(solution.verdict),
    }


def score_with_more_labels(pair: Pair, more: int, seed: int, options: Namespace) -> float:
    known = {record.text for record in pair.few}
    added = random.Random(seed).sample([r for r in pair.train if r.text not in known], more)
    known.update(record.text for record in added)
    unlabeled = [record for record in pair.unlabeled if record.text not in known]
    job = job_for(replace(pair, few=pair.few + added, unlabeled=unlabeled), True, seed, options)
    return points(counts_on(job, solve(job, "auto", judge=False).problem, pair.scored))


def all_runs(options: Namespace) -> list[dict]:
    log: Path | None = options.log
    done = json.loads(log.read_text()) if log and log.exists() else {}
    runs = []
    for seed in range(options.seeds):
        named = (case for p in targets(options, seed) for case in cases(p, options.cases, seed))
        for name, pair in named:
            for labels in options.labels if pair.sources else {"few"} & {*options.labels}:
                key = f"{options.split} {options.cases} {options.vectors} {name} {labels} {seed}"
                few = labels == "few"
                found = done[key] = done.get(key) or run(pair, few, seed, options)
                forecast = seed < options.forecasts and found["verdict"]["forecast"]
                if forecast and "more" not in found:
                    more = forecast["more"]
                    found["more"] = score_with_more_labels(pair, more, seed, options)
                if log:
                    log.write_text(json.dumps(done))
                peer = pair.peer.get("peer_with_few" if few else "peer_source_only", "")
                runs.append(found | {"target": name, "labels": labels, "peer": peer})
    return runs


def print_scores(runs: list[dict], with_peer: bool) -> None:
    columns = "before", "baseline", "auto", "seconds", "calibration error"
    print_header("target", "labels", "peer", *columns)
    groups = defaultdict(list)
    for found in runs:
        groups[found["target"], found["labels"], found["peer"] * with_peer].append(found)
    for found in runs:
        groups[found["target"].split("/")[0] + ", mean", found["labels"], ""].append(found)
    for names, some in groups.items():
        means = (float(np.mean([found[column] for found in some])) for column in columns)
        print_row(*names, *means, digits=2)


def print_verdicts(runs: list[dict]) -> None:
    verdicts = [found["verdict"] for found in runs]
    changes = np.array([found["auto"] - found["baseline"] for found in runs])
    adapted = sum(verdict["chosen"] != "baseline" for verdict in verdicts)
    little = sum("little to adapt" in " ".join(verdict["lines"]) for verdict in verdicts)
    print(f"\n{len(runs)} runs. Adapted in {adapted}, and beat baseline in {(changes > 0).sum()}.")
    print(f"The worst change was {changes.min():+.2f}. Said 'little to adapt' in {little}.")

    gains = np.array([found["auto"] - found["before"] for found in runs])
    answers = np.array([verdict["helped"] for verdict in verdicts])
    measured = np.array([verdict["expected"] is not None for verdict in verdicts])
    scores = np.array([found["auto"] for found in runs])
    for key, truth in [("score_interval", scores), ("interval", gains)] * bool(measured.any()):
        low, high = 100 * np.array([v["expected"][key] for v in verdicts if v["expected"]]).T
        held = (low <= truth[measured]) & (truth[measured] <= high)
        print(f"The {key} held in {held.sum()} of {len(held)}, {np.mean(high - low):.1f} wide.")
    print()
    outcomes = {
        "gains 3": gains >= 3,
        "between": (gains > -1) & (gains < 3),
        "loses 1": gains <= -1,
    }
    print_header("answer", *outcomes)
    for answer in "yes", "probably", "unclear", "no":
        print_row(answer, *((some & (answers == answer)).sum() for some in outcomes.values()))


def print_forecasts(runs: list[dict]) -> None:
    if not (runs := [found for found in runs if "more" in found]):
        return
    said = 100 * np.array([found["verdict"]["forecast"]["gain"] for found in runs])
    true = np.array([found["more"] - found["auto"] for found in runs])
    print()
    print_header("target", "forecast gain", "true gain")
    for found, *gains in zip(runs, said.tolist(), true.tolist(), strict=True):
        print_row(found["target"], *gains)
    print_row("mean", float(said.mean()), float(true.mean()))
    print(f"\nThe mean error is {np.abs(said - true).mean():.2f} points.")
    print(f"The best constant would err by {np.abs(true - np.median(true)).mean():.2f}.")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--cases", choices=["pairs", "skewed", "same"], default="pairs")
    arguments.add_argument("--labels", nargs="+", choices=["none", "few"], default=["none", "few"])
    arguments.add_argument("--base", default="en_core_web_sm")
    arguments.add_argument("--vectors")
    arguments.add_argument("--forecasts", type=int, default=0, help="seeds to check forecasts on")
    arguments.add_argument("--log", type=Path)
    options = arguments.parse_args()
    runs = all_runs(options)
    print_scores(runs, with_peer=options.split == "test")
    print_verdicts(runs)
    print_forecasts(runs)


if __name__ == "__main__":
    main()
