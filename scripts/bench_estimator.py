"""Time spacy_da.crfsuite.CRF against sklearn_crfsuite.CRF on the same feature dicts.

    python scripts/bench_estimator.py pos corpus:wsj --test corpus:wsj/test

Without --test, the last fifth of the training data is held out. Times are CPU seconds.
"""

import argparse
import time

import sklearn_crfsuite

from spacy_da.crfsuite import CRF
from spacy_da.data.bio import spans_from_tags, tags_from_spans
from spacy_da.data.spacy_docs import token_spans
from spacy_da.formats import read


def token_features(words, i):
    word = words[i].lower()
    features = {
        "bias": 1.0,
        "title": words[i].istitle(),
        "upper": words[i].isupper(),
        "digit": word.isdigit(),
        **{f"suffix{n}": word[-n:] for n in (1, 2, 3, 4)},
        **{f"prefix{n}": word[:n] for n in (1, 2, 3)},
    }
    for offset in range(-2, 3):
        near = words[i + offset].lower() if 0 <= i + offset < len(words) else ""
        features[f"word{offset}"] = near
        if abs(offset) == 1:
            features[f"ending{offset}"] = near[-3:]
    return features


def load(source, task):
    X, y = [], []
    for record in read(source, task):
        size = len(record.words)
        X.append([token_features(record.words, i) for i in range(size)])
        y.append(record.tags or tags_from_spans(size, token_spans(record, record.mentions)))
    return X, y


def split_off_development(X, y):
    cut = len(X) * 4 // 5
    return (X[:cut], y[:cut]), (X[cut:], y[cut:])


def quality(task, truth, predicted):
    """Token accuracy or exact-span F1, as the overlap of two sets."""
    units = enumerate if task == "pos" else spans_from_tags
    gold, found = (
        {(n, unit) for n, tags in enumerate(rows) for unit in units(list(tags))}
        for rows in (truth, predicted)
    )
    return 200 * len(gold & found) / (len(gold) + len(found))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=["pos", "ner"])
    parser.add_argument("train")
    parser.add_argument("--test")
    parser.add_argument("--c1", type=float, default=0.0)
    parser.add_argument("--c2", type=float, default=0.1)
    args = parser.parse_args()
    train = load(args.train, args.task)
    train, test = (
        (train, load(args.test, args.task)) if args.test else split_off_development(*train)
    )
    options = {"c1": args.c1, "c2": args.c2, "max_iterations": 100}
    CRF(**options).fit(train[0][:5], train[1][:5]).predict(test[0][:5])  # loads the kernels
    estimators = {
        "spacy_da": CRF(**options),
        "CRFsuite lbfgs, 100 iterations": sklearn_crfsuite.CRF(**options),
        "CRFsuite ap, 10 passes": sklearn_crfsuite.CRF("ap", max_iterations=10),
    }
    print("estimator\tfit\ttimes ours\tpredict\tscore\tstate features")
    ours = None
    for name, estimator in estimators.items():
        start = time.process_time()
        estimator.fit(*train)
        fitted = time.process_time()
        predicted = estimator.predict(test[0])
        fit, predict = fitted - start, time.process_time() - fitted
        ours = ours or fit
        score, size = quality(args.task, test[1], predicted), len(estimator.state_features_)
        print(f"{name}\t{fit:.2f}\t{fit / ours:.1f}\t{predict:.2f}\t{score:.2f}\t{size}")


if __name__ == "__main__":
    main()
