"""The benchmarks take too long to run here, apart from one on a tiny corpus."""

import re
import shlex
import shutil
from argparse import Namespace
from importlib import import_module
from pathlib import Path

import pytest

from benchmarks import auto
from benchmarks.__main__ import parse, summaries
from benchmarks.harness.corpora import find_targets, open_pair
from benchmarks.harness.examples import running_text, text_of

ROOT = Path(__file__).parents[1]


@pytest.fixture
def corpora(tmp_path):
    files = {"news/train.tsv": "news.tsv", "bio/train.tsv": "biomedical-test.tsv"}
    files |= {"bio/few.tsv": "biomedical-few.tsv", "bio/unlabeled.txt": "biomedical.txt"}
    for name, demo in (files | {"bio/test.tsv": "biomedical-test.tsv"}).items():
        (tmp_path / "pos" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "corpora" / "demo" / demo, tmp_path / "pos" / name)
    (tmp_path / "pairs.tsv").write_text("target\tsources\npos/bio\tpos/news\n")
    return tmp_path


def test_every_benchmark_is_in_the_manual_whose_commands_it_accepts():
    pages = " ".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    commands = re.findall(r"python\s+-m\s+benchmarks\s+([a-z]+)(\s+CORPORA[^`]*)", pages)
    assert {name for name, _ in commands} == set(summaries())
    for name, arguments in commands:
        benchmark = import_module(f"benchmarks.{name}")
        assert parse(benchmark, shlex.split(arguments)).corpora == Path("CORPORA")
        assert callable(benchmark.run)


def test_a_family_names_its_targets_and_not_its_sources(corpora):
    found = find_targets(corpora, ["pairs", "pos", "pos/news"])
    assert found == ["pos/bio", "pos/bio", "pos/news"]


def test_a_domain_that_is_only_a_source_can_be_scored_within_itself(corpora):
    pair = open_pair(Namespace(corpora=corpora, split="dev"), "pos/news")
    assert (pair.few, pair.unlabeled, len(pair.train), len(pair.scored)) == ([], [], 120, 30)


def test_five_seeds_score_on_each_fifth_and_never_train_on_it(corpora):
    options, scored = Namespace(corpora=corpora, split="dev"), []
    for seed in range(5):
        pair = open_pair(options, "pos/bio", seed)
        assert not set(map(text_of, pair.scored)) & set(map(text_of, pair.few + pair.unlabeled))
        scored += map(text_of, pair.scored)
    assert sorted(scored) == sorted(map(text_of, pair.train + pair.scored))


def test_running_text_is_spaced_as_prose():
    sentences = [{"tokens": s.split(), "tags": []} for s in ("IL - 2 ( a ) , 5 % .", "Yes .")]
    assert list(map(text_of, running_text(sentences, 2))) == ["IL-2 (a), 5%. Yes."]


def test_auto_checks_the_verdict_and_resumes_from_its_log(corpora, capsys, monkeypatch):
    flags = "--split test --targets pos --seeds 1 --labels few --method fine-tune --log"
    options = parse(auto, [str(corpora), *flags.split(), str(corpora / "log.jsonl")])
    auto.run(options)
    printed = capsys.readouterr().out
    assert re.search(r"\| pos/bio \| few \| 0 \| .* \| (yes|NO|declined) \| \w+ \| fine-", printed)
    monkeypatch.setattr(auto, "measure", lambda *_: pytest.fail("the run was repeated"))
    auto.run(options)
    assert capsys.readouterr().out == printed
