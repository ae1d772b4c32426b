"""Records as short strings, to compare with what a test expects."""

import json


def tagged(records):
    return [" ".join(f"{w}/{t}" for w, t in zip(r.words, r.tags, strict=True)) for r in records]


def entities(records):
    return [[f"{r.text[a:b]}={label}" for a, b, label in r.mentions] for r in records]


def classes(records):
    return [(record.text, record.label) for record in records]


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)
