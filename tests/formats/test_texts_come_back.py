"""Texts that are written as lines, by `csv.writer` or by `json.dumps` are never altered."""

import csv
import io
import json
import random
import sys

import pytest

from spacy_da.errors import InputError
from spacy_da.formats import read

WORDS = [
    "red",
    "shirt",
    "Anna",
    "Oslo",
    "I",
    "O",
    "B",
    "IN",
    "12",
    "3.5",
    "-1",
    "北京",
    "Zoë",
    "🙂",
]
MARKED = ["EUR/USD", "mg/L", "and/or", "a|b", "MAX_LEN", "B-52", "B-cells", "#", "#tag", "=SUM(A1)"]
MARKED += [
    "(",
    "(AP",
    "(city desk))",
    "[1]",
    "{x}",
    "<b>",
    '"',
    '5"',
    "'s",
    ",",
    ";",
    ".",
    "?",
    "\\",
]
GAPS = [" "] * 12 + ["  ", ", ", ",", ";", "\t", "\xa0", "\u2028", "\x0c"]
LINE_BREAKS = ["\n", "\n\n", "\r\n", "\r"]


def random_texts(draw, gaps):
    """Often of one length and from a few words, since that is what looks like columns."""
    words = draw.sample(WORDS + MARKED, draw.choice([2, 5, 30]))
    gaps = draw.sample(gaps, draw.choice([1, 1, 4]))
    lengths = draw.choice([[1], [2], [3], range(1, 9)])
    texts = []
    for _ in range(draw.choice([1, 2, 3, 5, 40])):
        pieces = [draw.choice(some) for _ in range(draw.choice(lengths)) for some in (gaps, words)]
        texts.append("".join(pieces if draw.random() < 0.05 else pieces[1:]))
    return texts


def table(rows, **dialect):
    csv.writer(content := io.StringIO(), **dialect).writerows(rows)
    return content.getvalue()


def classes(texts):
    return [(text, "ab"[index % 2]) for index, text in enumerate(texts)]


WRITERS = {
    "lines.txt": lambda texts: "".join(text + "\n" for text in texts),
    "pipe": lambda texts: "".join(text + "\n" for text in texts),
    "bare.csv": lambda texts: table([text] for text in texts),
    "bare.tsv": lambda texts: table(([text] for text in texts), delimiter="\t"),
    "headed.csv": lambda texts: table([text] for text in ["text", *texts]),
    "ids.csv": lambda texts: table([("id", "text"), *enumerate(texts)]),
    "ids.tsv": lambda texts: table([("id", "text"), *enumerate(texts)], delimiter="\t"),
    "quoted.csv": lambda texts: table([("id", "body"), *enumerate(texts)], quoting=csv.QUOTE_ALL),
    "classes.csv": lambda texts: table([("text", "label"), *classes(texts)], delimiter=";"),
    "classes.tsv": lambda texts: table([("text", "label"), *classes(texts)], delimiter="\t"),
    "objects.jsonl": lambda texts: "".join(json.dumps({"text": text}) + "\n" for text in texts),
    "objects.json": lambda texts: json.dumps([{"text": t} for t in texts], ensure_ascii=False),
    "strings.json": lambda texts: json.dumps(texts, ensure_ascii=False),
}


class Pipe(io.StringIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("name", WRITERS)
def test_texts_come_back_exactly_or_are_refused(name, tmp_path, monkeypatch, rounds=100):
    draw, refused = random.Random(0), 0
    for _ in range(rounds):
        texts = random_texts(draw, GAPS + LINE_BREAKS * (name not in ("lines.txt", "pipe")))
        content = WRITERS[name](texts)
        (tmp_path / name).write_bytes(content.encode())
        monkeypatch.setattr(sys, "stdin", Pipe(content))
        source, labelled = "-" if name == "pipe" else tmp_path / name, name.startswith("classes")
        try:
            records = list(read(source, "textcat" if labelled else "ner", labelled=labelled))
        except InputError:
            refused += 1
        else:
            assert [record.text for record in records] == texts
    assert refused <= rounds // 50
