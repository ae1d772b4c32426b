import shutil
import subprocess
import sys

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, Span
from summaries import all_said

import spacy_da
from spacy_da import InputError
from spacy_da.features.encoder import view as encoder_states
from spacy_da.features.encoder.view import Encoder
from spacy_da.features.tokens import Tokens

LAB, LAB_TAGS = "the kinase cleaved Myc on Monday .", ["DT", "NN", "VBD", "NN", "GW", "NNP", "."]


@pytest.fixture(scope="module")
def data(toy):
    text = toy.docs("lab", 60, 1, labelled=False)
    return {"source": toy.docs("news", 40), "target": toy.docs("lab", 20), "unlabeled": text}


def probabilities(nlp):
    nlp.get_pipe("da_tagger").probabilities = True
    return [token._.da_probability for token in nlp(LAB)]


def test_a_words_state_is_the_mean_of_its_pieces_as_the_library_aligns_them(tiny_encoder):
    import transformers

    texts = [["a", "kinase", "é", "."], [], ["Myc", "binds"]]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    model, expected = transformers.AutoModel.from_pretrained(tiny_encoder), []
    for words in filter(None, texts):
        batch = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        states, owners = model(**batch).last_hidden_state[0].detach().numpy(), batch.word_ids()
        expected += [states[np.equal(owners, n)].mean(axis=0) for n in range(len(words))]
    found = Encoder(str(tiny_encoder))(Tokens.of(texts))
    np.testing.assert_allclose(found, expected, atol=0.06)  # bfloat16, on some machines


def test_windows_overlap_and_cover_each_token_once(tiny_encoder):
    from spacy_da.features.encoder.transformer import cut_windows

    edges = np.append(0, np.cumsum(np.random.default_rng(0).integers(1, 5, 500)))
    windows = list(cut_windows(edges, 3, 500, 64))
    assert [t for w in windows for t in range(w.kept_first, w.kept_end)] == list(range(3, 500))
    assert all(edges[w.end] - edges[w.first] <= 64 for w in windows)
    assert all(w.first < w.kept_first and w.kept_end < w.end for w in windows[1:-1])
    odd = ["x" * 5000, "\u200b", "[SEP]", "\ud800", *["kinase"] * 300]
    states = Encoder(str(tiny_encoder))(Tokens.of([odd]))
    assert states.shape == (304, 32)
    assert np.isfinite(states).all()


@pytest.mark.parametrize("method", ["auto", "context-vectors+bootstrap", "fine-tune+tune-encoder"])
def test_a_saved_pipeline_predicts_as_the_trained_one(tiny_encoder, data, tmp_path, method):
    nlp = spacy_da.train(tmp_path, task="pos", encoder=tiny_encoder, method=method, **data)
    loaded = spacy.load(tmp_path)
    assert [token.tag_ for token in loaded(LAB)] == LAB_TAGS
    assert probabilities(loaded) == probabilities(nlp)
    assert len(loaded("")) == 0
    model = loaded.get_pipe("da_tagger").crf
    view = model.featurizer.views[0]
    assert np.abs(model.weights.dense[: view.width]).max() > 0
    text = Tokens.of([LAB.split()])
    frozen = Encoder(str(tiny_encoder))(text)
    assert np.array_equal(view.encoder(text), frozen) == (
        method != "auto" and "tune-encoder" not in method
    )
    assert all(".layer.1." in name for name in view.encoder.tuned)


def test_each_text_is_encoded_once_for_all_methods(tiny_encoder, data, toy, monkeypatch):
    from spacy_da.features.encoder.transformer import Transformer

    seen, encode = [], Transformer.encode

    def spy(self, words, ids, starts, *progress):
        if progress:  # not the sentence that checks the encoder on loading
            seen.extend(tuple(words[n] for n in text) for text in np.split(ids, starts[1:-1]))
        return encode(self, words, ids, starts, *progress)

    monkeypatch.setattr(Transformer, "encode", spy)
    options = {"task": "ner", "encoder": tiny_encoder, "methods": ["fine-tune", "bootstrap"]}
    rows = spacy_da.compare(toy.docs("lab", 20, 5), **options, **data)
    assert rows[1]["score"] == 1
    assert len(seen) == len(set(seen)) > 50


def test_the_verdict_says_how_much_of_the_source_was_read(tiny_encoder, data):
    config = {"encoder": {"max_source": 70}}
    nlp = spacy_da.train(task="pos", encoder=tiny_encoder, config=config, **data)
    assert "read 10 of the 40 source" in all_said(nlp)


def test_spans_and_documents_are_classified(tiny_encoder, toy):
    docs = toy.docs("news", 30) + toy.docs("lab", 30)
    for doc in docs:
        doc.cats = {doc.ents[0].label_: 1.0}
    options = {"source": docs, "encoder": tiny_encoder, "config": {"encoder": {"length": 2}}}
    assert spacy_da.train(task="textcat", **options)(LAB).cats["GENE"] > 0.5
    typer = spacy_da.train(task="entity-type", **options)
    doc = Doc(typer.vocab, LAB.split())
    doc.spans["sc"] = [Span(doc, 3, 4)]
    assert typer(doc).spans["sc"][0].label_ == "GENE"


@pytest.mark.parametrize("distill", [False, True])
def test_auto_tunes_and_judges_the_model_that_it_saves(tiny_encoder, data, monkeypatch, distill):
    from spacy_da.training import judging

    judged, matches = [], judging.held_out_matches
    monkeypatch.setattr(judging, "held_out_matches", lambda j, h: judged.append(h) or matches(j, h))
    nlp = spacy_da.train(task="ner", encoder=tiny_encoder, distill=distill, **data)
    verdict = nlp.meta["spacy_da"]["verdict"]
    assert "tune-encoder" in verdict["chosen"] and verdict["expected"]
    for model in nlp.get_pipe("da_ner").crf, *(part.model for part in judged[0].parts):
        tuned = [bool(v.encoder.tuned) for v in model.featurizer.views if v.kind == "encoder"]
        assert tuned == ([] if distill else [True])


def test_a_folds_teacher_never_sees_its_labels(tiny_encoder, data, monkeypatch):
    from spacy_da.starts.encoder import tune_step

    sizes, tuned = [], tune_step._tuned
    monkeypatch.setattr(tune_step, "_tuned", lambda *a: sizes.append(len(a[2])) or tuned(*a))
    spacy_da.train(task="pos", encoder=tiny_encoder, distill=True, **data)
    assert sizes[-1] == len(data["target"]) and sum(sizes[:-1]) == 2 * sizes[-1]


def test_the_student_runs_without_torch(tiny_encoder, data, tmp_path):
    spacy_da.train(tmp_path, task="pos", encoder=tiny_encoder, distill=True, **data)
    script = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None; import spacy; "
        "print(*(t.tag_ for t in spacy.load(sys.argv[1])(sys.argv[2])))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path, LAB], text=True)
    assert output.split() == LAB_TAGS


@pytest.mark.parametrize("method", ["auto", "baseline"])
def test_the_student_lacks_a_list_that_auto_rejected(tiny_encoder, data, monkeypatch, method):
    monkeypatch.setattr("spacy_da.adapt.auto.cross_validation.extra_helps", lambda *_: False)
    starts = {"encoder": tiny_encoder, "lexicon": {"NN": ["Myc"]}, "distill": True}
    nlp = spacy_da.train(task="pos", method=method, **starts, **data)
    blocks = nlp.get_pipe("da_tagger").crf.featurizer.blocks
    assert any(block.view for block in blocks) == (method == "baseline")


def test_a_base_a_lexicon_and_a_teacher_combine(tiny_encoder, news_pipeline, data):
    starts = {"base": news_pipeline, "encoder": tiny_encoder, "lexicon": {"NN": ["Myc"]}}
    for distill in False, True:
        nlp = spacy_da.train(task="pos", distill=distill, **starts, **data | {"source": None})
        assert [token.tag_ for token in nlp(LAB)] == LAB_TAGS


def test_an_encoder_that_has_changed_or_gone_is_refused(tiny_encoder, data, tmp_path):
    import torch
    import transformers

    encoder, out = shutil.copytree(tiny_encoder, tmp_path / "encoder"), tmp_path / "out"
    spacy_da.train(out, task="pos", encoder=encoder, **data)
    torch.manual_seed(1)
    transformers.BertModel(transformers.AutoConfig.from_pretrained(encoder)).save_pretrained(
        encoder
    )
    with pytest.raises(InputError, match="other weights"):
        spacy.load(out)
    shutil.rmtree(encoder)
    with pytest.raises(InputError, match="Cannot load the encoder"):
        spacy.load(out)


def test_mistakes_are_found_before_anything_is_loaded(data, monkeypatch):
    with pytest.raises(InputError, match="or --encoder MODEL"):
        spacy_da.train(task="pos", distill=True, **data)
    with pytest.raises(InputError, match="add --unlabeled"):
        spacy_da.train(task="pos", encoder="any", distill=True, source=data["source"])
    with pytest.raises(InputError, match="add --encoder"):
        spacy_da.train(task="pos", method="tune-encoder", **data)
    monkeypatch.setattr(encoder_states, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"spacy-da\[transformers\]"):
        spacy_da.train(task="pos", encoder="any", **data)
