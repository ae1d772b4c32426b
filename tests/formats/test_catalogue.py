import hashlib
import io
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from spacy_da.cli.corpora import app
from spacy_da.errors import InputError
from spacy_da.formats import ReadOptions, catalogue, read


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror = self.server.mirror
        mirror.requests.append(self.path)
        path = mirror.root / self.path.lstrip("/")
        if not path.is_file():
            self.send_error(404)
            return
        content = path.read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if path.name == mirror.cut else content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Every test here has an empty cache, and a loopback server in place of the real host."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.mirror = SimpleNamespace(
        root=tmp_path / "served", cache=tmp_path / "cache", requests=[], cut=None
    )
    monkeypatch.setenv("SPACY_DA_MIRROR", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("SPACY_DA_CACHE", str(server.mirror.cache))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(catalogue, "_HOST", "")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server.mirror
    server.shutdown()
    server.server_close()


@pytest.fixture
def publish(mirror, monkeypatch):
    """Serve some files, and make the catalogue hold them alone, as the corpus `tiny`."""

    def publish(files, reader="conll", extra=""):
        (mirror.root / "pinned").mkdir(parents=True, exist_ok=True)
        rows = []
        for name, content in files.items():
            (mirror.root / "pinned" / name).write_bytes(content)
            split, digest = Path(name).stem, hashlib.sha256(content).hexdigest()
            rows.append(
                f'{{name="{name}", split="{split}", size={len(content)}, sha256="{digest}"}}'
            )
        text = (
            '[tiny]\ntask="pos"\nabout="Toy"\nlicence="CC0"\ncredit="A test"\nfolder="pinned"\n'
            f'reader="{reader}"\nfiles=[{", ".join(rows)}]\n{extra}'
        )
        monkeypatch.setattr(catalogue, "_catalogue_text", lambda: text)

    return publish


TRAIN = "".join(f"word{n}\tNN\n(\t(\n\n" for n in range(130)).encode()
FILES = {"train.tsv": TRAIN, "test.tsv": b"Dogs\tNNS\nbark\tVBP\n"}


def tagged(source, **options):
    records = read(source, "pos", options=ReadOptions(**options))
    return [" ".join(map("/".join, zip(r.words, r.tags, strict=True))) for r in records]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_a_name_reads_as_its_splits_and_is_fetched_once(publish, mirror, caplog):
    publish(FILES, extra='labels={"("="-LRB-"}')
    assert tagged("corpus:tiny") == [f"word{n}/NN (/-LRB-" for n in range(130)]
    assert tagged(Path("corpus:tiny/test")) == ["Dogs/NNS bark/VBP"]
    few = [record.words[0] for record in read("corpus:tiny/few", "pos")]
    rest = [record.words[0] for record in read("corpus:tiny/unlabeled", "pos", labelled=False)]
    assert len(few) == 100 and sorted(few + rest) == sorted(f"word{n}" for n in range(130))
    assert "NN" not in catalogue.locate("corpus:tiny/unlabeled").read_text()
    assert mirror.requests == ["/pinned/train.tsv", "/pinned/test.tsv"]
    assert caplog.text.count("Licence: CC0. Credit: A test.") == 1


def test_options_for_a_users_own_files_leave_a_corpus_alone_but_the_map_applies(publish):
    publish(FILES)
    options = {"format": "jsonl", "column": "4", "encoding": "utf-16", "unknown": "VBP"}
    assert tagged("corpus:tiny/test", label_map={"NNS": "N"}, **options) == ["Dogs/N bark/VBP"]


@pytest.mark.parametrize(
    "fault, message",
    [("changed", "checksum"), ("longer", "checksum"), ("cut", "ended after 9 of"), ("gone", "404")],
)
def test_a_failed_download_leaves_nothing_and_can_be_retried(publish, mirror, fault, message):
    publish(FILES)
    served = mirror.root / "pinned/test.tsv"
    if fault == "cut":
        mirror.cut = served.name
    elif fault == "gone":
        served.unlink()
    else:
        served.write_bytes(FILES["test.tsv"].upper() if fault == "changed" else TRAIN)
    with pytest.raises(InputError, match=f"pinned/test.tsv.*{message}"):
        catalogue.locate("corpus:tiny")
    assert list(mirror.cache.iterdir()) == []
    mirror.cut = None
    publish(FILES)
    assert len(tagged("corpus:tiny")) == 130


def test_a_file_without_a_checksum_must_be_whole(publish, mirror, monkeypatch):
    publish({"train.tsv": TRAIN + b"caf\xe9\tNN\n"})
    text = re.sub(
        r'size=\d+, sha256="\w+"', f"size={len(TRAIN) // 2 + 4}", catalogue._catalogue_text()
    )
    monkeypatch.setattr(catalogue, "_catalogue_text", lambda: text)
    mirror.cut = "train.tsv"
    with pytest.raises(InputError, match="not the whole file"):
        catalogue.locate("corpus:tiny")
    mirror.cut = None
    assert tagged("corpus:tiny")[-1] == "caf\ufffd/NN"


def test_a_deleted_split_or_a_new_pin_is_fetched_again(publish):
    publish(FILES)
    few = tagged("corpus:tiny/few")
    catalogue.locate("corpus:tiny/few").unlink()
    assert tagged("corpus:tiny/few") == few
    publish(FILES | {"test.tsv": b"Cats\tNNS\npurr\tVBP\n"})
    assert tagged("corpus:tiny/test") == ["Cats/NNS purr/VBP"]


@pytest.mark.parametrize(
    "source, task, message",
    [
        ("corpus:tinny", "pos", "no corpus 'tinny'. Choose from: tiny"),
        ("corpus:tiny/dev", "pos", "no split 'dev'"),
        ("corpus:tiny/", "pos", "no split ''"),
        ("corpus:tiny", "ner", "labelled for --task pos"),
        ("corpus:tiny/unlabeled", "pos", "has no labels"),
    ],
)
def test_a_wrong_reference_is_refused_before_any_download(publish, mirror, source, task, message):
    publish(FILES)
    with pytest.raises(InputError, match=message):
        list(read(source, task))
    assert mirror.requests == []


@pytest.mark.parametrize("variable", ["SPACY_DA_CACHE", "SPACY_DA_MIRROR"])
def test_a_bad_setting_is_named(publish, mirror, monkeypatch, variable):
    publish(FILES)
    monkeypatch.setenv(variable, str(mirror.root / "pinned/test.tsv"))
    with pytest.raises(InputError, match=variable):
        catalogue.locate("corpus:tiny")


def test_a_folder_serves_as_a_mirror(publish, mirror, monkeypatch):
    publish(FILES)
    monkeypatch.setenv("SPACY_DA_MIRROR", mirror.root.as_uri())
    assert tagged("corpus:tiny/test") == ["Dogs/NNS bark/VBP"] and mirror.requests == []


def test_trees_lose_their_traces_and_whole_documents_are_held_out(publish):
    trees = {
        f"treebank/combined/{n}.mrg": f"( (S (-NONE- *) (CD {n}) (-LRB- -LRB-)) )\n( (X (UH Oh)) )"
        for n in (2, 0, 1)
    }
    publish({"train.zip": zipped(trees | {"treebank/README": "x"})}, "treebank", "test_every=2")
    assert tagged("corpus:tiny") == ["1/CD (/-LRB-", "Oh/UH"]
    assert tagged("corpus:tiny/test") == ["0/CD (/-LRB-", "Oh/UH", "2/CD (/-LRB-", "Oh/UH"]


def test_calls_are_cut_into_sentences_without_speakers(publish):
    calls = "A.1: Hi/UH ./.\n\nA.1: Its/^PRP^BES hot/JJ ./. He/PRP 's/BES\nB.2:\n"
    extra = 'test_every=2\nlabels={BES="VBZ"}'
    publish({"train.zip": zipped({"switchboard/tagged": calls})}, "switchboard", extra)
    assert tagged("corpus:tiny") == ["Its/PRP hot/JJ ./.", "He/PRP 's/VBZ"]


def test_the_commands_show_terms_and_print_paths(publish):
    publish(FILES)
    run = CliRunner().invoke
    listing = run(app, ["list"]).stdout
    assert "tiny: Toy (pos, en, 0.0 MB)" in listing and "CC0" in listing and "A test" in listing
    got = run(app, ["get", "tiny"])
    assert "CC0" in got.stderr
    assert [Path(line).stem for line in got.stdout.splitlines()] == list(catalogue.SPLITS)
    assert tagged(run(app, ["get", "tiny/test"]).stdout.strip()) == ["Dogs/NNS bark/VBP"]
    assert "cached" in run(app, ["list"]).stdout


def test_every_entry_is_pinned_credited_and_documented():
    manual = (Path(__file__).parents[2] / "docs/corpora.md").read_text("utf-8")
    for name, corpus in catalogue.corpora().items():
        assert re.match(r"[^/]+/[^/]+/[0-9a-f]{40}(/|$)", corpus.folder)
        assert all(re.fullmatch("([0-9a-f]{64})?", file.sha256) for file in corpus.files)
        assert corpus.licence and corpus.credit and f"`{name}`" in manual


# The benchmark corpora were cut by another program, and some keep only the first sentences.
BENCHMARKS = {
    "wsj": "pos/wsj",
    "genia": "pos/biomedical",
    "switchboard": "pos/speech",
    "gene-human": "gene/human",
    "gene-mouse": "gene/mouse",
    "gene-bacteria": "gene/bacteria",
    "conll2003": "ner/news",
    "crossner-ai": "ner/ai",
    "crossner-music": "ner/music",
    "crossner-science": "ner/science",
}


@pytest.mark.parametrize("name", catalogue.corpora())
def test_a_real_corpus_is_fetched_and_agrees_with_its_benchmark_cut(name, mirror, shared):
    mirror.root = shared / "upstream"
    task, folder = catalogue.corpora()[name].task, catalogue.corpora()[name].folder
    if not (mirror.root / folder).is_dir():
        pytest.skip("its original files are not at hand")

    def content(source, labelled=True):
        return [(r.words, r.tags, r.mentions) for r in read(source, task, labelled=labelled)]

    got = {s: content(f"corpus:{name}/{s}", s != "unlabeled") for s in catalogue.SPLITS}
    assert len(got["few"]) in (100, 200) and len(got["test"]) > 100
    parts = [words for words, *_ in got["few"] + got["unlabeled"]]
    assert sorted(parts) == sorted(words for words, *_ in got["train"])
    if name in BENCHMARKS:
        for split in ("train", "test"):
            expected = content(shared / "corpora" / BENCHMARKS[name] / f"{split}.tsv")
            assert got[split][: len(expected)] == expected
    else:
        first = next(read(f"corpus:{name}/test", task))
        assert first.spaces is not None and ("NOUN" in first.tags) == name.startswith("pud")
