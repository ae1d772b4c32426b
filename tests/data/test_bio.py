import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.training.iob_utils import iob_to_biluo, tags_to_entities
from spacy.util import filter_spans
from spacy.vocab import Vocab

from spacy_da.data.bio import longest, spans_from_tags, tags_from_spans
from spacy_da.errors import InputError

RANGES = st.lists(st.tuples(st.integers(0, 8), st.integers(1, 4)).map(lambda p: (p[0], sum(p))))


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("I-A I-A B-A", [(0, 2, "A"), (2, 3, "A")]),
        ("I-A E-A I-A", [(0, 2, "A"), (2, 3, "A")]),
        ("B-A M-A E-A S-A", [(0, 3, "A"), (3, 4, "A")]),
        ("B-A I-B O I-B", [(0, 1, "A"), (1, 2, "B"), (3, 4, "B")]),
        ("b-cell-line i-cell-line o", [(0, 2, "cell-line")]),
    ],
)
def test_decoding(tags, spans):
    assert spans_from_tags(tags.split()) == spans


def test_an_unknown_tag_ends_an_entity_and_a_bad_one_is_refused():
    assert spans_from_tags(["B-A", None, "I-A"]) == [(0, 1, "A"), (2, 3, "A")]
    with pytest.raises(InputError, match="'PER' is not an entity tag"):
        spans_from_tags(["PER"])


@given(st.lists(st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"])))
def test_agrees_with_spacy_and_encodes_back(tags):
    biluo = iob_to_biluo(tags)
    spans = [(start, last + 1, label) for label, start, last in tags_to_entities(biluo)]
    assert spans_from_tags(tags) == spans_from_tags(biluo) == spans
    assert spans_from_tags(tags_from_spans(len(tags), spans)) == spans


@given(RANGES)
def test_longest_agrees_with_spacy(ranges):
    doc = Doc(Vocab(), ["a"] * 12)
    expected = filter_spans([doc[start:end] for start, end in ranges])
    assert longest(ranges) == [(span.start, span.end) for span in expected]
