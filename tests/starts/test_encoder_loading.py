"""Checkpoints as people save them, other architectures, number formats and devices."""

import os
import shutil

import numpy as np
import pytest
from fixtures.toy import python

import spacy_da
from spacy_da import InputError
from spacy_da.features.encoder.view import Encoder, EncoderStates
from spacy_da.features.tokens import Tokens

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

from safetensors.torch import load_file, save_file  # noqa: E402

from spacy_da.features.encoder import devices, transformer  # noqa: E402
from spacy_da.starts.encoder import tuning  # noqa: E402

TEXTS = [["the", "kinase", "cleaved", "Myc", "."], ["Oslo", "sold", "it"], ["profit"] * 60]
TEXT = Tokens.of(TEXTS)
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


@pytest.fixture
def bfloat16(monkeypatch):
    """As on a processor with bfloat16 instructions."""
    for module in transformer, tuning:
        monkeypatch.setattr(module, "fastest_float", lambda device: torch.bfloat16)


def rewrite_keys(folder, rename):
    weights = load_file(folder / "model.safetensors")
    renamed = {rename(key): value.clone() for key, value in weights.items() if rename(key)}
    save_file(renamed, folder / "model.safetensors")


def test_a_folder_without_tokenizer_files_is_refused(folder):
    for path in [*folder.glob("tokenizer*"), *folder.glob("vocab*")]:
        path.unlink()
    with pytest.raises(InputError, match="no tokenizer files"):
        Encoder(str(folder)).load()


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.", "model.bert."])
def test_a_wrappers_prefix_is_removed_from_the_keys(tiny_encoder, folder, prefix):
    rewrite_keys(folder, lambda key: prefix + key)
    assert np.array_equal(Encoder(str(folder))(TEXT), Encoder(str(tiny_encoder))(TEXT))


def test_a_checkpoint_that_lacks_weights_is_refused(folder):
    rewrite_keys(folder, lambda key: None if ".layer.1.output" in key else key)
    with pytest.raises(InputError, match="lacks 4 of its weights"):
        Encoder(str(folder)).load()


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("xlnet", {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 32}),
        ("deberta", SIZES | {"intermediate_size": 32, "relative_attention": True}),
    ],
)
def test_other_architectures_encode_and_are_tuned_under_bfloat16(
    folder, toy, bfloat16, kind, sizes
):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=120, **sizes)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)("a b c", return_tensors="pt").input_ids
    expected = model(ids).last_hidden_state[0, 1:-1].detach().numpy()
    encoder = Encoder(str(folder))
    np.testing.assert_allclose(encoder(Tokens.of(["abc"])), expected, atol=1e-4)
    assert np.isfinite(encoder(TEXT)).all()
    config = {"steps": {"tune-encoder": {"epochs": 1}}}
    options = {"encoder": folder, "method": "tune-encoder", "config": config}
    nlp = spacy_da.train(task="pos", source=toy.docs("news", 10), **options)
    assert nlp("the bank sold Rome")[2].tag_ == "VBD"
    tuned = nlp.get_pipe("da_tagger").crf.featurizer.views[0].encoder.tuned
    assert tuned and all(np.isfinite(array).all() for array in tuned.values())


def test_half_the_depth_gives_the_first_layers_states(tiny_encoder):
    ids = transformers.AutoTokenizer.from_pretrained(tiny_encoder)("a b c", return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(tiny_encoder)
    expected = model(**ids, output_hidden_states=True).hidden_states[1][0, 1:-1].detach().numpy()
    encoder = Encoder(str(tiny_encoder), depth=0.5)
    np.testing.assert_allclose(encoder(Tokens.of(["abc"])), expected, atol=0.06)
    assert len(encoder.transformer.model.encoder.layer) == 1


def test_another_cpu_gives_the_same_states(tiny_encoder, tmp_path):
    script = (
        "import sys, numpy; from spacy_da.features.encoder.view import Encoder, Tokens; "
        "numpy.save(sys.argv[2], Encoder(sys.argv[1])(Tokens.of(['abcdefg'])))"
    )
    older = {"ONEDNN_MAX_CPU_ISA": "SSE41", "ATEN_CPU_CAPABILITY": "default"}
    python("-c", script, tiny_encoder, tmp_path / "states.npy", env=os.environ | older)
    here = Encoder(str(tiny_encoder))(Tokens.of(["abcdefg"]))
    np.testing.assert_allclose(np.load(tmp_path / "states.npy"), here, atol=1e-4)


def test_a_model_that_was_saved_for_8_bit_integers_opens(tiny_encoder):
    view = EncoderStates(Encoder(str(tiny_encoder)), np.zeros(32), np.ones(32))
    settings, arrays = view.state()
    opened = EncoderStates.from_state(settings | {"int8": True}, arrays)
    assert np.array_equal(opened.encoder(TEXT), view.encoder(TEXT))


def test_the_device_is_the_best_one_unless_it_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    for name, expected in ("", "mps"), ("auto", "mps"), ("CPU", "cpu"):
        monkeypatch.setenv("SPACY_DA_DEVICE", name)
        assert devices.choose_device().type == expected
    monkeypatch.setenv("SPACY_DA_DEVICE", "cuda")
    with pytest.raises(InputError, match="Choose from auto, mps, cpu"):
        devices.choose_device()


def test_encoding_needs_no_embedding_bag_and_a_gpu_refuses_a_forked_process(
    tiny_encoder, monkeypatch
):
    monkeypatch.delattr(torch.nn.functional, "embedding_bag")
    monkeypatch.setenv("SPACY_DA_DEVICE", "cpu")
    encoder = Encoder(str(tiny_encoder))
    before = encoder(TEXT)
    encoder.transformer._process = -1  # as if another process had loaded it
    np.testing.assert_allclose(encoder(TEXT), before, atol=0.02)
    encoder.transformer.device = torch.device("cuda")
    with pytest.raises(InputError, match="forked process .* SPACY_DA_DEVICE=cpu"):
        encoder(TEXT)
