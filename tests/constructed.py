"""Small problems whose right answer is known."""

import random

import numpy as np

from spacy_da.adapt.build import build_problem
from spacy_da.adapt.data import Corpora
from spacy_da.adapt.recipes import load_recipe
from spacy_da.adapt.settings import load_settings, read_config
from spacy_da.data.records import Mention, Record
from spacy_da.tasks import TASKS

PLAIN = {"fit.dropout": 0, "fit.margin": 0, "fit.temperature": 1, "fit.penalty": 0.1}
PLAIN |= {"fit.idf": False, "fit.decay": 0.3}


def document(text, label=None):
    return Record.from_words(text.split(), label=label)


def tagged(text):
    """From "word/TAG word/TAG"."""
    words, tags = zip(*(item.rsplit("/", 1) for item in text.split()), strict=True)
    return Record.from_words(list(words), tags=list(tags))


def named(text):
    """From "word Name/TYPE word"; an underscore joins the words of one name."""
    words, mentions = [], []
    for item in text.split():
        name, _, label = item.partition("/")
        start = len(" ".join([*words, ""]))
        words += name.split("_")
        if label:
            mentions.append(Mention(start, start + len(name), label))
    return Record.from_words(words, mentions=mentions)


def problem_of(task, sources, target=(), unlabeled=(), templates=("lower[0]",), **settings):
    overrides = PLAIN | {"features.templates": list(templates)}
    overrides |= {f"fit.{name}": value for name, value in settings.items()}
    sources = sources if isinstance(sources, dict) else {"source": sources}
    corpora = Corpora(sources, list(target), list(unlabeled))
    return build_problem(TASKS[task], corpora, load_settings(task, read_config(None, overrides)))


def run(method, problem, **settings):
    """Settings are those of the method's last step."""
    config = {"steps": {method.split("+")[-1]: settings}} if settings else {}
    return load_recipe(method, problem.data.task.name, config)(problem)


def predicted(problem):
    """The labels of the unlabelled text."""
    return [problem.data.labels[code] for code in problem.predict(problem.unlabeled)]


def accuracy(problem, records):
    gold = [tag for record in records for tag in problem.data.task.tags(record)]
    return np.mean([ours == theirs for ours, theirs in zip(predicted(problem), gold, strict=True)])


def feature(problem, name):
    names = problem.featurizer.names(np.arange(problem.n_features), problem.data.tokens)
    return names.index(name)


def reviews(n, domain, shared, seed=0, positive=0.5, synonyms=3):
    """Each has three words of its domain and class, and with the chance `shared` one of its
    class that every domain uses."""
    chance, records = random.Random(seed), []
    for _ in range(n):
        label = "pos" if chance.random() < positive else "neg"
        words = [f"{domain}{label}{chance.randrange(6)}" for _ in range(3)]
        words += [f"{label}{chance.randrange(synonyms)}"] * (chance.random() < shared)
        records.append(document(" ".join([*words, f"filler{chance.randrange(5)}"]), label))
    return records


def sentences(n, nouns, verbs, seed=0):
    """Nouns and verbs that no spelling gives away, in telling contexts and, a third, alone."""
    chance, records = random.Random(seed), []
    for _ in range(n):
        noun, verb = f"{chance.choice(nouns)}/N", f"{chance.choice(verbs)}/V"
        frames = [f"the/D {noun} will/M {verb} it/P", f"we/P {verb} a/D {noun} now/R"]
        records.append(tagged(chance.choice([*frames, chance.choice([noun, verb])])))
    return records


def nonsense(n, seed):
    chance = random.Random(seed)
    return ["".join(chance.choices("bcdfghklmnpqrstvz", k=6)) for _ in range(n)]
