"""The experiments behind tables 3.1 to 3.6, 4.1 and 4.2 of Jiang (2008), on the nearest corpora.

    python scripts/thesis.py CORPORA --split dev|test

As there, the target's labels are a twentieth of the source's, and tables 3.2 to 3.4 use them only
to estimate beta.
"""

import random

from pairs import Pair, open_pairs, parser, print_header, print_row

from spacy_da.adapt.recipes import load_recipe
from spacy_da.analysis.evaluation import predict_matches
from spacy_da.analysis.scoring import summarise
from spacy_da.tasks import get_task
from spacy_da.training.export import finished_pipeline
from spacy_da.training.prepare import Job, prepare
from spacy_da.training.request import Request

CHAPTER_3 = ["pos/biomedical", "entity-type/conversation", "entity-type/vlog", "textcat/inbox"]
CONFIG = {
    "steps": {
        "unseen-target": {"@misc": "spacy_da.lambdas.v1", "target": 0},
        "heavy-text": {"@misc": "spacy_da.lambdas.v1", "unlabeled": 5},
        "prune": {"share": 1},
    }
}
# The thesis's table, the row's name, whether it has target labels, and its steps.
ROWS_3 = [
    ("3.1", "source only", False, "baseline"),
    ("3.1", "alpha, classifier", False, "alpha"),
    ("3.1", "alpha, mean matching", False, "mean-matching"),
    ("3.2", "beta", True, "beta+unseen-target"),
    ("3.3", "pruning", True, "prune+unseen-target"),
    ("3.4", "alpha and beta", True, "alpha-beta+unseen-target"),
    ("3.5", "bootstrapping", False, "bootstrap"),
    ("3.5", "entropy minimisation", False, "entropy"),
    ("3.4.8", "bootstrapping, lambda_t,u times 5", False, "heavy-text+bootstrap"),
    ("3.6", "source and target pooled", True, "baseline"),
    ("3.6", "the same, balanced", True, "balance"),
    ("4.7", "the same, by equation 4.14", True, "da-2"),
]
ROWS_4 = [
    ("4.1", "source only", "baseline"),
    ("4.1", "split, all features shared", "domain-split"),
    ("4.1", "chi-square", "chi-square"),
    ("4.1", "DA-1", "da-1"),
    ("4.1", "DA-2", "da-2"),
    ("4.2", "bootstrapping", "bootstrap"),
    ("4.2", "DA-2-SSL", "da-2-ssl"),
]


def job_of(pair: Pair, labels: bool) -> Job:
    task, few, rest = get_task(pair.task), None, pair.train
    if labels:
        size = sum(map(len, pair.sources.values())) // 20
        shuffled = random.Random(0).sample(pair.train, len(pair.train))
        few, rest = shuffled[:size], shuffled[size:]
    return prepare(Request.of(task=task.name, source=pair.sources, target=few, unlabeled=rest))


def figures(pair: Pair, job: Job, method: str) -> dict:
    solved = load_recipe(method, pair.task, CONFIG)(job.problem)
    return summarise(predict_matches(finished_pipeline(job, solved), job.request.task, pair.scored))


def main() -> None:
    options = parser(__doc__).parse_args()
    options.targets = CHAPTER_3
    pairs = list(open_pairs(options))
    jobs = [{labels: job_of(pair, labels) for labels in (False, True)} for pair in pairs]
    print_header("thesis", "method", *(pair.target for pair in pairs))
    for table, name, labels, method in ROWS_3:
        found = (figures(pair, job[labels], method) for pair, job in zip(pairs, jobs, strict=True))
        print_row(table, name, *(100 * result["score"] for result in found))

    options.targets = ["gene"]
    genes = [(pair, job_of(pair, False)) for pair in open_pairs(options)]
    print()
    print_header("thesis", "method", *(pair.target for pair, _ in genes))
    for table, name, method in ROWS_4:
        found = (figures(pair, job, method) for pair, job in genes)
        cells = ("{score:.1%} ({precision:.0%}/{recall:.0%})".format(**result) for result in found)
        print_row(table, name, *(cell.replace("%", "") for cell in cells))


if __name__ == "__main__":
    main()
