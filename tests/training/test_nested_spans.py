import random

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

import spacy_da
from spacy_da.crf.spans import COINCIDES, CROSSES, NESTS
from spacy_da.formats import read
from spacy_da.tasks.nested_spans import MAX_CHAINS, in_chains

TOWNS, FIELDS = ["Oslo", "Lima", "Bern", "Kyiv", "Riga"], ["Music", "Law", "Art"]
SHAPES = {  # a text, and each span's label with its first word and its end
    "nested": ("we saw the {town} School of {field} today", [("ORG", 3, 7), ("LOC", 3, 4)]),
    "deep": (
        "ask the head of {town} Law School today",
        [("PER", 1, 7), ("ORG", 4, 7), ("LOC", 4, 5)],
    ),
    "crossing": ("read {town} Times Square news", [("ORG", 1, 3), ("LOC", 2, 4)]),
    "twice": ("then {town} scored again", [("LOC", 1, 2), ("ORG", 1, 2)]),
    "flat": ("it rains in {town} today", [("LOC", 3, 4)]),
    "empty": ("nothing happens here today", []),
}


def rows(n, shapes=tuple(SHAPES), seed=0):
    chance, made = random.Random(seed), []
    for k in range(n):
        text, spans = SHAPES[shapes[k % len(shapes)]]
        words = text.format(town=chance.choice(TOWNS), field=chance.choice(FIELDS)).split()

        def at(word, words=words):
            return len(" ".join([*words[:word], ""]))

        marked = [{"start": at(a), "end": at(b) - 1, "label": label} for label, a, b in spans]
        made.append({"text": " ".join([*words, "at", str(k)]), "spans": marked})
    return made


def found(doc, key="sc"):
    return sorted((span.label_, span.start, span.end) for span in doc.spans[key])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("spans") / "out"
    spacy_da.train(path, task="spancat", target=rows(120))
    return path


@pytest.mark.parametrize("shape", SHAPES)
def test_spans_nest_cross_and_share_their_words(saved, shape):
    doc = spacy.load(saved)(rows(1, [shape], seed=5)[0]["text"])
    assert found(doc) == sorted(SHAPES[shape][1]) and not doc.ents


def test_the_verdict_and_evaluate_count_every_span(saved):
    assert spacy.load(saved).meta["spacy_da"]["verdict"]["expected"]["after"] > 0.97
    result = spacy_da.evaluate(saved, rows(60, seed=1))
    assert (result["support"], result["score"]) == (100, 1)


def test_the_key_and_the_scores_are_settings(saved):
    settings = {"spans_key": "found", "probabilities": True}
    nlp = spacy.load(saved, config={"components": {"da_spancat": settings}})
    doc = nlp("we saw the Oslo School of Law today")
    assert "sc" not in doc.spans and len(found(doc, "found")) == 2
    scores = doc.spans["found"].attrs["scores"]
    assert scores == pytest.approx([span._.da_probability for span in doc.spans["found"]])
    assert scores.min() > 0.5


@pytest.mark.parametrize(
    ("shapes", "never"),
    [
        ([], NESTS | CROSSES | COINCIDES),
        (["nested"], CROSSES | COINCIDES),
        (["crossing", "twice"], NESTS),
    ],
)
def test_spans_overlap_only_as_the_labels_do(shapes, never):
    nlp = spacy_da.train(task="spancat", source=rows(40, [*shapes, "flat"]), method="baseline")
    assert nlp.get_pipe("da_spancat").crf.stages.spans.never == never


def test_a_flat_source_is_no_evidence_against_nesting():
    source = [row | {"spans": row["spans"][:1]} for row in rows(400, ["nested", "flat"], seed=2)]
    target = rows(12, ["nested", "flat"])
    nlp = spacy_da.train(task="spancat", source=source, target=target, method="baseline")
    assert len(found(nlp("we saw the Riga School of Art today"))) == 2


def test_a_bases_spans_are_corrected_in_its_own_group():
    base = spacy.blank("en")
    patterns = [{"label": "LOC", "pattern": word} for word in [*TOWNS, "Quito", "rains"]]
    base.add_pipe("span_ruler").add_patterns([*patterns, {"label": "DATE", "pattern": "today"}])
    nlp = spacy_da.train(task="spancat", base=base, target=rows(60, ["nested", "flat"]))
    nlp.get_pipe("da_spancat").domain = "target"
    assert found(nlp("it rains in Quito today"), "ruler") == [("DATE", 4, 5), ("LOC", 3, 4)]


def test_a_student_learns_its_teachers_nested_spans(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("SPACY_DA_CACHE", str(tmp_path))
    text = [row["text"] for row in rows(120, seed=3)]
    student = spacy_da.train(task="spancat", base=saved, distill=True, unlabeled=text)
    assert spacy_da.evaluate(student, rows(60, seed=1))["score"] > 0.95


def test_a_term_list_gives_its_ids(tmp_path):
    (terms := tmp_path / "terms.tsv").write_text("name\ttype\tid\nOslo\tLOC\tQ585\n")
    nlp = spacy_da.train(task="spancat", source=rows(60), lexicon=terms, method="baseline")
    doc = nlp("we saw the Oslo School of Law today")
    assert [span.kb_id_ for span in doc.spans["sc"]] == ["", "Q585"]


def test_a_column_for_each_depth_is_read(tmp_path):
    lines = ["1\tFC\tB-ORG\tO", "2\tBern\tI-ORG\tB-LOC", "3\twon\tO\tO", "4\tagain\tO\tO"]
    (path := tmp_path / "nested.tsv").write_text("\n".join(lines) + "\n")
    assert sorted(next(read(path, "spancat")).mentions) == [(0, 7, "ORG"), (3, 7, "LOC")]


@given(st.sets(st.tuples(st.integers(0, 6), st.integers(1, 4), st.sampled_from("AB")), max_size=5))
def test_chains_hold_every_span_and_none_overlaps_within_one(drawn):
    spans = [(start, start + length, label) for start, length, label in drawn]
    chains = in_chains(spans)
    assert set().union(*chains) == set(spans) and len(chains) <= MAX_CHAINS
    assert all(a[1] <= b[0] for chain in chains for a, b in zip(chain, chain[1:], strict=False))
