import random

import pytest

from spacy_da.data.records import Mention, Record


@pytest.fixture(scope="session")
def corpus():
    """Makes sentences with one name each, labelled for every task. Its class follows the verb."""

    def make(names, n, seed=0, classes=("WHO", "WHAT")):
        chance, records = random.Random(seed), []
        for k in range(n):
            which = chance.randrange(len(names))
            name, label = names[which], classes[which % 2]
            verb = ["met", "made"][which % 2] if k % 2 else "saw"
            words = ["we", verb, name, "on", "day", str(k)]
            start = len(f"we {verb} ")
            mentions = [Mention(start, start + len(name), label)]
            tags = ["PRP", "VBD", label, "IN", "NN", "CD"]
            records.append(Record.from_words(words, tags=tags, mentions=mentions, label=label))
        return records

    return make
