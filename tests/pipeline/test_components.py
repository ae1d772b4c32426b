import numpy as np
import pytest
import spacy
from fixtures.toy import COMPONENTS, SAVED, sentences
from spacy.tokens import Doc, Span

import spacy_da
from spacy_da import InputError
from spacy_da.crf.decode import emission_scores
from spacy_da.data.records import Record
from spacy_da.features.tokens import Tokens
from spacy_da.model import predictor


def load(kind, **settings):
    name = COMPONENTS[kind.removesuffix("-on-base")]
    return spacy.load(SAVED / kind, config={"components": {name: settings}})


def tags(doc):
    return [token.tag_ for token in doc]


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def ready(nlp, text):
    return Doc(nlp.vocab, text.split("|"))


@pytest.mark.parametrize("room", [60_000, 40, 3])
@pytest.mark.parametrize("kind", ["pos", "ner", "ner-on-base"])
def test_cached_scores_equal_those_of_the_features(monkeypatch, kind, room):
    monkeypatch.setattr(predictor, "_CACHE_WORDS", room)
    nlp = load(kind)
    component = nlp.pipeline[-1][1]
    crf = component.crf
    for seed in range(8):
        texts = [f"{r.text} Word{seed}x{n} binds Jun" for n, r in enumerate(sentences(3, seed))]
        docs = list(nlp.pipe(texts, disable=[component.name]))
        batch, cached, _ = component.predictor._score_tokens(docs)
        plain = emission_scores(crf.weights, crf.featurizer.inputs(batch.tokens.compact()))
        assert np.abs(plain).max() > 1
        np.testing.assert_allclose(cached, plain, atol=1e-4)
        assert len(component.predictor._words.words) <= room


def test_the_tagger_reads_a_doc_as_training_reads_its_words():
    nlp = load("pos")
    crf, words = nlp.get_pipe("da_tagger").crf, ["A", "new", "protease", "cuts", "Jun", "7", "."]
    inputs = crf.featurizer.inputs(Tokens.of([words]))
    path = crf.decoder.viterbi(emission_scores(crf.weights, inputs), inputs.starts)
    assert tags(nlp(Doc(nlp.vocab, words))) == [crf.labels[n] for n in path]


def test_whitespace_tokens_change_nothing_around_them():
    nlp = load("pos", probabilities=True)
    plain = nlp(ready(nlp, "The|bank|visits|New|York|."))
    spaced = nlp(ready(nlp, " |The|bank|  |visits|New|\t|York|.|\n"))
    assert [(t.tag_, t._.da_probability) for t in spaced if not t.is_space] == [
        (t.tag_, t._.da_probability) for t in plain
    ]
    assert {t.tag_ for t in spaced if t.is_space} == {"_SP"}
    ner = load("ner")
    assert entities(ner("  The bank visits  New  York  today.")) == [("New  York", "CITY")]


@pytest.mark.parametrize("kind", ["pos", "ner"])
def test_an_abstract_tags_as_its_sentences(kind):
    nlp, texts = load(kind, probabilities=True), [r.text for r in sentences(30, seed=5)]
    alone = [token for doc in nlp.pipe(texts) for token in doc]
    whole = nlp(" ".join(texts))
    assert [(t.text, t.tag_, t.ent_iob_, t.ent_type_) for t in whole] == [
        (t.text, t.tag_, t.ent_iob_, t.ent_type_) for t in alone
    ]
    shares = [token._.da_probability for token in alone]
    assert [token._.da_probability for token in whole] == pytest.approx(shares, abs=0.02)


def test_host_tokens_are_split_and_their_labels_projected():
    nlp, ner = load("pos"), load("ner")
    assert tags(nlp("The kinase binds IL-2."))[3:6] == ["NNP", "HYPH", "CD"]
    doc = nlp(ready(nlp, "The|kinase|binds|IL-2|."))
    assert tags(doc) == ["DT", "NN", "VBZ", "NNP", "."]
    assert entities(ner(ready(ner, "The|kinase|binds|IL-2|today|."))) == [("IL-2", "GENE")]


def test_preset_and_blocked_entities_stay():
    nlp = load("ner")

    def tagged(text="The|bank|visits|New|York|.", preset=(), blocked=()):
        doc = ready(nlp, text)
        closed = [doc[i : i + 1] for i in blocked]
        doc.set_ents([Span(doc, *span) for span in preset], blocked=closed, default="unmodified")
        return nlp(doc)

    assert entities(tagged()) == [("New York", "CITY")]
    assert entities(tagged(preset=[(1, 2, "ORG")])) == [("bank", "ORG"), ("New York", "CITY")]
    assert entities(tagged(preset=[(3, 5, "GENE")])) == [("New York", "GENE")]
    assert ("York", "PERSON") in entities(tagged(preset=[(4, 5, "PERSON")]))
    assert entities(tagged(blocked=[3, 4])) == []
    gap = tagged("The|bank|visits|New| |York|.", blocked=[4])[4]
    assert (gap.ent_iob_, gap.ent_type_) == ("B", "")
    assert entities(nlp(tagged())) == [("New York", "CITY")]


def test_only_universal_tags_set_pos():
    words, universal = ["Dogs", "bark", "."], ["NOUN", "VERB", "PUNCT"]
    nlp = spacy_da.train(task="pos", lang="xx", source=[Record.from_words(words, tags=universal)])
    doc = nlp("Dogs  bark .")
    assert [token.pos_ for token in doc] == ["NOUN", "SPACE", "VERB", "PUNCT"]
    assert not load("pos")("The bank funds Rome.").has_annotation("POS")


def test_the_typer_relabels_its_span_group_or_else_the_entities():
    nlp = load("entity-type", spans_key="found")
    doc = ready(nlp, "The|kinase|binds|Myc|.|The|bank|visits|Paris|.")
    doc.ents = [Span(doc, 3, 4, "THING", kb_id="Q1")]
    doc.spans["sc"] = [Span(doc, 8, 9, "OTHER")]
    typed = nlp(doc.copy())
    assert [(e.label_, e.kb_id_) for e in typed.ents] == [("GENE", "Q1")]
    assert typed.spans["sc"][0].label_ == "OTHER"
    doc.spans["found"] = [doc[8:9], doc[3:4], doc[7:9]]
    doc.spans["found"].attrs["by"] = "rules"
    group = nlp(doc).spans["found"]
    assert [(s.start, s.label_) for s in group] == [(8, "CITY"), (3, "GENE"), (7, "CITY")]
    assert group.attrs == {"by": "rules"} and entities(doc) == [("Myc", "THING")]


def test_probabilities_add_up():
    text = "The firm blocks Lima 3 today. Stat binds New Rome"
    nlp = load("ner", probabilities=True)
    doc = nlp(text)
    _, (path, posterior, *_) = nlp.get_pipe("da_ner").predictor.label_tokens(
        [nlp.make_doc(text)], probabilities=True
    )
    np.testing.assert_allclose(posterior.marginals.sum(axis=1), 1, atol=1e-4)
    chosen = posterior.marginals[np.arange(len(path)), path]
    assert [token._.da_probability for token in doc] == pytest.approx(chosen, abs=1e-5)
    assert doc.ents
    for entity in doc.ents:  # Fréchet's bounds on all of its labels being right
        shares = [token._.da_probability for token in entity]
        low = sum(shares) - len(shares) + 1
        assert low - 1e-4 <= entity._.da_probability <= min(shares) + 1e-4
    for each in text, "", " ":
        assert sum(load("textcat")(each).cats.values()) == pytest.approx(1, abs=1e-5)
    assert load("ner")(text)[0]._.da_probability is None


def test_labels_outlive_a_memory_zone_and_reach_other_vocabularies():
    trained, host = load("pos").get_pipe("da_tagger"), spacy.blank("xx")
    assert tags(trained(host("The  bank"))) == ["DT", "_SP", "NN"]
    nlp = spacy.blank("xx")
    with nlp.memory_zone():
        nlp.add_pipe("da_tagger").from_bytes(trained.to_bytes())
    assert tags(nlp("The  bank")) == ["DT", "_SP", "NN"]


def test_an_untrained_component_says_so_also_after_saving_over_a_trained_one(tmp_path):
    load("pos").to_disk(tmp_path)
    nlp = spacy.blank("xx")
    nlp.add_pipe("da_tagger")
    nlp.to_disk(tmp_path)
    with pytest.raises(InputError, match="not trained"):
        spacy.load(tmp_path)("text")
    with pytest.raises(InputError, match="no examples.*`source`"):
        nlp.initialize()
