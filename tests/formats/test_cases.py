"""Small model-written likenesses of real files, each with the right result of `convert`."""

import json
from pathlib import Path

import pytest

from spacy_da.cli import main

FOLDER = Path(__file__).parent / "faults"
CASES = list(map(json.loads, (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()))
# Nothing in these files says what their offsets count, so they are refused until an option does.
OFFSETS = {"utf16-offsets.jsonl": "utf-16", "offsets-without-cr.jsonl": "no-cr"}


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_case(case, capsys):
    command = ["convert", str(FOLDER / case["file"]), "-", *case["flags"].split()]
    if counting := OFFSETS.get(case["file"]):
        with pytest.raises(SystemExit, match=f"jsonl:1: offsets .* Pass --offsets {counting} "):
            main(command)
        command += ["--offsets", counting]
    with pytest.raises(SystemExit) as exit:
        main(command)
    assert exit.value.code == 0
    output = capsys.readouterr()
    rows = list(map(json.loads, output.out.splitlines()))
    found = {
        "texts": [row["text"] for row in rows],
        "n_texts": len(rows),
        "entities": [f"{s['text']}/{s['label']}" for row in rows for s in row.get("spans", ())],
        "n_classes": len({row.get("label") for row in rows}),
        "has_unknown": any("unknown" in row for row in rows),
    }
    expected = {key: case[key] for key in found if key in case}
    assert expected and {key: found[key] for key in expected} == expected
    assert output.err.count(f"Read {FOLDER / case['file']} as ") == 1
