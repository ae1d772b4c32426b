import json
import os
import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
import spacy
from fixtures.toy import COMPONENTS, SAVED, for_task, python, sentences
from spacy.tokens import DocBin
from spacy.training import Corpus, Example

from spacy_da import InputError
from spacy_da.data.spacy_docs import to_doc
from spacy_da.formats import write
from spacy_da.tasks import layer_of

ROOT = Path(__file__).parents[2]
SCORES = {
    "pos": "tag_acc",
    "ner": "ents_f",
    "entity-type": "entity_type_acc",
    "textcat": "cats_score",
    "textcat-multilabel": "cats_score",
    "spancat": "spans_sc_f",
    "morph": "morph_acc",
    "lemma": "lemma_acc",
}

# Several of spaCy's commands in one fresh process, which imports nothing of ours by itself.
SPACY = """
import json, sys
from spacy.cli._util import app
for arguments in json.loads(sys.argv[1]):
    assert not app(arguments, standalone_mode=False), arguments
"""


def spacy_commands(*commands, **options):
    return python("-c", SPACY, json.dumps([list(map(str, c)) for c in commands]), **options)


@pytest.mark.parametrize("check", ["serving", "processes"])
def test_in_a_fresh_process(check, tmp_path):
    python(Path(__file__).with_name("contract.py"), check, tmp_path)


def test_spacy_trains_assembles_and_evaluates_from_the_configs(tmp_path):
    commands = []
    for task in SCORES:
        config, here = ROOT / "configs" / "spacy" / f"{task}.cfg", tmp_path / task
        write(for_task(sentences(60), task), train := here / "train.spacy", task)
        write(for_task(sentences(30, seed=1), task), dev := here / "dev.spacy", task)
        write(for_task(sentences(60), task), other := here / "train.jsonl", task)
        paths = "--paths.train", train, "--paths.dev", dev
        commands += [
            ["train", config, "-o", here, *paths, "--paths.unlabeled", dev],
            ["assemble", config, here / "assembled", "--paths.train", other],
            ["evaluate", here / "model-best", dev, "-o", here / "trained.json"],
            ["evaluate", here / "assembled", dev, "-o", here / "assembled.json"],
        ]
    spacy_commands(*commands)
    for task, score in SCORES.items():
        meta = json.loads((tmp_path / task / "model-best" / "meta.json").read_text())
        assert meta["performance"][score] > 0.95
        assert [entry["records"] for entry in meta["spacy_da"]["inputs"]] == [60, 30]
        for name in "trained.json", "assembled.json":
            assert json.loads((tmp_path / task / name).read_text())[score] > 0.95, (task, name)
    # spaCy's own tokenizer keeps this whole, and the corpus does not.
    assert len(spacy.load(tmp_path / "pos" / "assembled")("IL-2")) == 3


@pytest.mark.parametrize("given", ["examples", "reader", "path"])
def test_initialize_reads_gold_tokens_and_the_components_span_group(tmp_path, given):
    nlp = spacy.blank("en")
    nlp.add_pipe("da_entity_typer", config={"spans_key": "found"})
    docs = [to_doc(record, nlp.vocab, layer_of("entity-type")) for record in sentences(40)]
    for doc in docs:
        doc.spans["found"] = doc.spans.pop("sc")
    DocBin(docs=docs).to_disk(path := tmp_path / "gold.spacy")
    reader = {"@readers": "spacy.Corpus.v1", "path": str(path), "gold_preproc": False}
    source = {"examples": None, "reader": reader, "path": str(path)}[given]
    nlp.config["initialize"]["components"]["da_entity_typer"] = {"source": source}
    examples, tokenizer = list(Corpus(path)(nlp)), nlp.tokenizer
    nlp.initialize((lambda: examples) if source is None else None)
    assert nlp.get_pipe("da_entity_typer").labels == ("CITY", "GENE")
    assert nlp.evaluate(examples)["entity_type_acc"] == 1 and nlp.tokenizer is tokenizer


def test_a_streamed_corpus_is_not_cut_to_100_examples_silently():
    nlp = spacy.blank("en")
    nlp.add_pipe("da_tagger")
    nlp.config["training"]["max_epochs"] = -1
    doc = to_doc(sentences(1)[0], nlp.vocab, layer_of("pos"))
    with pytest.raises(InputError, match="only 100 examples"):
        nlp.initialize(lambda: [Example(doc, doc)])


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment with our wheel. It sees this one's libraries, but not the checkout."""
    for module in "build", "setuptools", "pip":
        pytest.importorskip(module)
    folder = tmp_path_factory.mktemp("install")
    for name in "spacy_da", "configs", "corpora":
        caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / "source" / name, ignore=caches)
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, folder / "source")
    python("-m", "build", "--wheel", "--no-isolation", "-o", folder, folder / "source")
    shutil.rmtree(folder / "source")
    venv.create(folder / "env")
    paths = sysconfig.get_paths("venv", {"base": folder / "env", "platbase": folder / "env"})
    libraries = Path(paths["purelib"])
    (libraries / "libraries.pth").write_text(
        "\n".join(p for p in sys.path if p.endswith("-packages"))
    )
    executable = Path(paths["scripts"]) / Path(sys.executable).name
    (wheel,) = folder.glob("*.whl")
    install(wheel, executable)
    # A cached kernel holds wherever its sources are, which spares compiling. The newest comes last.
    cached = Path(os.environ.get("NUMBA_CACHE_DIR", ROOT / "spacy_da")).rglob("spacy_da.*.nbc")
    for kernel in sorted(cached, key=os.path.getmtime):
        beside = libraries.joinpath(*kernel.name.split(".")[:-4], "__pycache__")
        beside.mkdir(parents=True, exist_ok=True)
        shutil.copy(kernel, beside)
    return wheel, executable, libraries


@pytest.fixture
def kernels_beside_sources(installed, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)


def install(wheel, executable):
    options = "--no-index", "--no-deps", "--no-compile", "--ignore-installed"
    python("-m", "pip", "install", *options, wheel, executable=executable, cwd=wheel.parent)


@pytest.mark.usefixtures("kernels_beside_sources")
def test_our_wheel_is_whole_and_does_the_main_job_outside_the_checkout(installed, tmp_path):
    wheel, executable, libraries = installed
    wanted = {
        path.relative_to(ROOT).as_posix().removeprefix("spacy_da/")
        for name in ("spacy_da", "configs", "corpora")
        for path in (ROOT / name).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {"py.typed", "corpora/catalogue.toml", "analysis/report.html"} <= wanted
    assert not {f"spacy_da/{name}" for name in wanted} - set(zipfile.ZipFile(wheel).namelist())

    def command(*arguments):
        return python(*arguments, executable=executable.with_name("spacy-da"), cwd=tmp_path)

    demo = libraries / "spacy_da" / "corpora" / "demo"
    data = "--source", demo / "news.tsv", "--unlabeled", demo / "biomedical.txt"
    command("train", "out", "--task", "pos", *data, "--target", demo / "biomedical-few.tsv")
    scores = json.loads(command("evaluate", "out", demo / "biomedical-test.tsv", "--json"))
    assert scores["score"] > 0.8


def test_a_plain_install_works_from_the_clone(installed):
    script = f"""if True:
        import spacy, spacy_da
        from spacy_da.adapt.settings import load_settings
        from spacy_da.formats import read
        spacy.load({str(SAVED / "pos")!r})
        assert load_settings("pos").fit.epochs and list(read("corpus:demo", "pos"))
        print(spacy_da.__file__)
    """
    assert python("-c", script, executable=installed[1], cwd=ROOT).startswith(
        str(ROOT / "spacy_da")
    )


@pytest.mark.usefixtures("kernels_beside_sources")
def test_a_packaged_pipeline_requires_us_and_loads_elsewhere(installed, tmp_path):
    _, executable, libraries = installed
    nlp = spacy.blank("xx")
    for task, name in COMPONENTS.items():
        nlp.add_pipe(name, source=spacy.load(SAVED / task))
    nlp.to_disk(tmp_path / "four")
    # spaCy builds in an isolated environment, which would be downloaded.
    package = ["package", "four", ".", "--name", "four", "--build", "none"]
    spacy_commands(package, executable=executable, cwd=tmp_path)
    python("-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, tmp_path / "xx_four-0.0.0")
    (wheel,) = tmp_path.glob("*.whl")
    metadata = zipfile.ZipFile(wheel).read("xx_four-0.0.0.dist-info/METADATA").decode()
    assert "Requires-Dist: spacy-da" in metadata.replace("_", "-")
    install(wheel, executable)
    script = """if True:
        import spacy, sys
        doc = spacy.load("xx_four")("The kinase binds Myc.")
        print(doc[1].tag_, doc.ents[0].label_, max(doc.cats, key=doc.cats.get))
        print(sys.modules["spacy_da"].__file__)
    """
    answer, module = python("-c", script, executable=executable, cwd=os.sep).splitlines()
    assert answer == "NN GENE lab" and Path(module).is_relative_to(libraries)
