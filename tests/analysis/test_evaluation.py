import pytest
import spacy
from constructed import named, tagged
from spacy.training import Example

import spacy_da
from spacy_da.data.records import Mention, Record
from spacy_da.data.spacy_docs import to_doc
from spacy_da.formats import read


def ruler(*patterns):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": x, "pattern": p} for p, x in patterns])
    return nlp


def test_entity_scores_by_hand():
    gold = [named("Ann/WHO met Bob_Lee/WHO in Rome/WHERE"), named("Oslo/WHERE is far")]
    nlp = ruler(("Ann", "WHO"), ("Bob", "WHO"), ("Rome", "WHERE"))
    result = spacy_da.evaluate(nlp, gold, task="ner")
    assert (result["precision"], result["recall"], result["support"]) == (2 / 3, 0.5, 4)
    assert result["score"] == pytest.approx(4 / 7) and result["input"] == "tokens"
    assert result["per_label"]["WHERE"] == pytest.approx(
        {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}
    )


def test_raw_text_is_scored_and_spans_inside_tokens_are_reported():
    gold = Record("Ann saw antiBob", mentions=[Mention(0, 3, "WHO"), Mention(12, 15, "WHO")])
    result = spacy_da.evaluate(ruler(("Ann", "WHO"), ("Bob", "WHO")), [gold], task="ner")
    assert (result["input"], result["recall"], result["inside_tokens"]) == ("text", 0.5, 1)


def test_unknown_labels_and_unseen_words():
    nlp = spacy_da.train(task="pos", source=[tagged("the/D cat/N sat/V")] * 5)
    result = spacy_da.evaluate(nlp, [tagged("the/D dog/N sat/???"), tagged("the/N rat/V sat/V")])
    assert (result["score"], result["precision"], result["support"]) == (0.6, 0.6, 5)
    assert result["unseen"] == {"score": 0.5, "support": 2}


def test_the_score_is_spacys_own_on_a_real_corpus(shared):
    folder = shared / "corpora" / "ner" / "music"
    nlp = spacy_da.train(task="ner", source=folder / "few.tsv")
    gold = list(read(folder / "train.tsv", "ner"))
    bare = (to_doc(Record(r.text, r.words), nlp.vocab, "ner") for r in gold)
    examples = [
        Example(nlp(doc), to_doc(r, nlp.vocab, "ner")) for doc, r in zip(bare, gold, strict=True)
    ]
    theirs = spacy.scorer.get_ner_prf(examples)["ents_f"]
    assert spacy_da.evaluate(nlp, gold)["score"] == pytest.approx(theirs) and 0.5 < theirs < 0.9
