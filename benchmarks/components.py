"""Tagging speed for spans, several classes, morphology and lemmas, beside spaCy's components.

Each side tags ready Docs of the unlabelled text, with an empty cache of words. spaCy's component
has its default model, and n-grams up to 8 for spans. It is trained for a few passes, so that it
predicts about as many labels as it would in use. Figures are medians of alternating runs.
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import spacy
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

import spacy_da
from spacy_da.data.spacy_docs import to_doc, tokenize
from spacy_da.formats import read
from spacy_da.tasks import layer_of

from .harness.corpora import load, path_of
from .harness.processes import scratch
from .harness.tables import print_header, print_row
from .harness.timing import freshly_loaded, in_turns, tokens_per_second

NGRAMS = {"suggester": {"@misc": "spacy.ngram_suggester.v1", "sizes": list(range(1, 9))}}
CASES = {  # the domain, and spaCy's component with its settings
    "spancat": ("spans/genia", "spancat", NGRAMS),
    "textcat-multilabel": ("multilabel/cancer", "textcat_multilabel", {}),
    "morph": ("treebank/de-wiki", "morphologizer", {}),
    "lemma": ("treebank/de-wiki", "trainable_lemmatizer", {}),
}
MAX_CHARACTERS = 150_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tasks", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--runs", type=int, default=3)


def trained_peer(task: str, few: Path, lang: str) -> Path:
    fix_random_seed(0)
    nlp, (_, factory, settings) = spacy.blank(lang), CASES[task]
    nlp.add_pipe(factory, config=settings)
    golds = [to_doc(tokenize(r, nlp.tokenizer), nlp.vocab, layer_of(task)) for r in read(few, task)]
    examples = [Example(nlp.make_doc(gold.text), gold) for gold in golds]
    optimizer = nlp.initialize(lambda: examples)
    for batch in minibatch(examples * (3 if task == "spancat" else 1), 8):
        nlp.update(batch, sgd=optimizer)
    nlp.to_disk(folder := scratch())
    return folder


def speed(model: Path, texts: list[str]) -> float:
    nlp = freshly_loaded(model)
    return tokens_per_second(nlp, list(map(nlp.make_doc, texts)))


def run(options: Namespace) -> None:
    print_header("task", "text", "ours, tokens/s", "spaCy's", "ratio")
    for task in options.tasks:
        domain = CASES[task][0]
        lang = "de" if domain.startswith("treebank") else "en"
        few, train = (path_of(options.corpora, domain, name) for name in ("few", "train"))
        texts = [example["text"] for example in load(options.corpora, domain, "unlabeled")]
        texts = texts[: len(texts) * MAX_CHARACTERS // sum(map(len, texts))]
        spacy_da.train(ours := scratch(), task=task, target=train, lang=lang)
        models = ours, trained_peer(task, few, lang)
        fast, slow = in_turns((partial(speed, model, texts) for model in models), options.runs)
        print_row(task, domain, f"{fast:,.0f}", f"{slow:,.0f}", fast / slow)
