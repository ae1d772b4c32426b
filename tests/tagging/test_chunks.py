from functools import cache

import pytest
import spacy
from hypothesis import example, given
from hypothesis import strategies as st

from spacy_da.data.long_runs import make_doc
from spacy_da.data.records import Record
from spacy_da.tagging import chunks

# Pieces of special cases, such as ":)" and "EE. UU.", which spaCy also seeks across spaces.
PIECES = st.sampled_from([*":)(-8/'.,ax", "e.g.", "n't", "can", "'s", "EE.", "UU.", "=" * 300])
GAPS = st.sampled_from([" ", " ", " ", "  ", "\n", "\xa0", "\u3000"])
TEXTS = st.lists(PIECES | GAPS | st.text(max_size=2), max_size=14).map("".join)


@cache
def tokenizers(lang):
    return chunks.ChunkTokenizer(spacy.blank(lang)), spacy.blank(lang).tokenizer


def assert_same_tokens(lang, texts):
    ours, theirs = tokenizers(lang)
    found = ours([Record(text) for text in texts])
    docs = [make_doc(theirs, text) for text in texts]
    columns = found.spell(found.orths.tolist()), found.starts, found.ends, found.spaces
    assert list(zip(*columns, strict=True)) == [
        (t.text, t.idx, t.idx + len(t), len(t.whitespace_)) for doc in docs for t in doc
    ]
    assert (found.edges[1:] - found.edges[:-1]).tolist() == list(map(len, docs))


@pytest.mark.parametrize("lang", ["en", "es"])
@given(texts=st.lists(TEXTS, min_size=1, max_size=20))
@example(texts=[": ):/,o_a", ">' 's<can", "'s<can", "los EE. UU. y", "EE.", "UU."])
def test_chunks_give_spacys_tokens(lang, texts):
    assert_same_tokens(lang, texts)


def test_words_outlive_a_memory_zone_and_are_forgotten_in_time(monkeypatch):
    monkeypatch.setattr(chunks, "_KEPT_TOKENS", 20)
    ours = tokenizers("en")[0]
    for n in range(20):
        with ours._nlp.memory_zone():
            assert_same_tokens("en", [f"(w{n}x) and w{n - 1}x)", f"(w{n - 1}x)"])
    assert len(ours._rows) < 40
