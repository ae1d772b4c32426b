import os
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from fixtures.toy import for_task

from spacy_da import InputError, train
from spacy_da.adapt.findings import Estimate, StepNote
from spacy_da.analysis.pages import check_report_path
from spacy_da.analysis.plots import gain_plot, weight_histogram
from spacy_da.analysis.wording import comparison, conclusions, details
from spacy_da.tasks import TASKS
from spacy_da.training.prepare import prepare
from spacy_da.training.report import write_report
from spacy_da.training.request import Request
from spacy_da.training.solve import solve

MARKUP = ["<script>document.title='x'</script>", "\"'><img/src='data:,'>", "{{7*7}}&amp;", "</td>"]
LABEL = "<u>WHO</u>"
CANDIDATES = [
    {"method": "baseline", "score": 0.8, "gain": 0.0, "interval": None, "evidence": "<i>none</i>"},
    {"method": "balance", "score": 0.9, "gain": 0.1, "interval": [-0.05, 0.15], "evidence": "cv"},
    {"method": "bootstrap", "score": None, "gain": None, "interval": None, "evidence": "drift"},
]
TRIED = {
    "baseline": Estimate(0.8, 0.8, (0, 0), (0.7, 0.9), 20),
    "balance": Estimate(0.8, 0.9, (-0.05, 0.15), (0.8, 1), 20),
    "<i>none</i>": None,
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.sections, self.text = set(), set(), [], {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))
        if tag == "section":
            self.sections.append(dict(attributes).get("id"))

    def handle_data(self, data):
        section = self.sections[-1] if self.sections else "head"
        self.text[section] = self.text.get(section, "") + data


def job_for(corpus, task, **data):
    source = {"<s>news</s>": corpus(["Ann", "ink", "Bob", "jam"], 60, classes=("WHAT", LABEL))}
    target = corpus(MARKUP, 40, 1, (LABEL, "WHAT"))
    data = {"source": source, "target": target[:20], "unlabeled": target[20:], **data}
    return prepare(Request.of(task=task, **data))


def full_report(make, task, path):
    def corpus(*arguments, **more):
        return for_task(make(*arguments, **more), task)

    job = job_for(corpus, task)
    solution = solve(job, "alpha+balance")
    found = {"findings": (StepNote("a <em>line</em>"),), "candidates": TRIED}
    solution = solution._replace(verdict=replace(solution.verdict, blend={"balance": 1}, **found))
    flipped = solution.problem.model.copy()
    flipped.sparse[:] *= -1  # so that labels are sure to change
    write_report(path, job, solution=solution._replace(problem=solution.problem.solved_by(flipped)))
    return path.read_text("utf-8")


def check_text_stays_text(page, label=LABEL):
    assert page.sections == [
        "verdict",
        "candidates",
        "weights",
        "differences",
        "features",
        "changes",
    ]
    assert not page.tags & {"script", "img", "link", "u", "i", "s", "em"}
    assert not page.attributes & {"src", "href"}
    assert all(word in page.text["differences"] for word in MARKUP)
    if label:  # otherwise adapting changes none of these words
        assert (
            any(word in page.text["changes"] for word in MARKUP) and label in page.text["changes"]
        )
    assert "a <em>line</em>" in page.text["verdict"] and "<s>news</s>" in page.text["head"]
    assert "-5.0 to +15.0" in page.text["candidates"]


@pytest.mark.parametrize("task", TASKS)
def test_every_section_for_every_task(corpus, tmp_path, task):
    check_text_stays_text(
        Page(full_report(corpus, task, tmp_path / "report.html")),
        None if task == "lemma" else LABEL,
    )


def test_text_stays_text_in_a_browser(corpus, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("needs chromium")
    full_report(corpus, "ner", tmp_path / "report.html")
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync", "dump-dom"]
    flags += ["disable-background-networking", "disable-component-update"]
    flags += [f"user-data-dir={tmp_path / 'profile'}"]
    flags += ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *(f"--{flag}" for flag in flags), (tmp_path / "report.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=120)
    page = Page(shown.stdout.decode())
    check_text_stays_text(page)
    assert "spacy-da report: ner" in page.text["head"] and {"circle", "rect"} <= page.tags


@pytest.mark.parametrize(
    ("left_out", "sections"),
    [
        ({"unlabeled": None}, ["verdict", "differences", "features", "changes"]),
        ({"target": None}, ["verdict", "differences", "features"]),
        ({"target": None, "unlabeled": None}, ["verdict", None]),
        ({"source": {}, "unlabeled": None}, ["verdict", None]),
    ],
)
def test_sections_follow_the_data(corpus, tmp_path, left_out, sections):
    job = job_for(corpus, "pos", **left_out)
    write_report(tmp_path / "r.html", job, solution=solve(job, "baseline"))
    assert Page((tmp_path / "r.html").read_text("utf-8")).sections == sections


def test_a_bases_guesses_are_not_diagnosed_as_a_source(corpus, tmp_path):
    base = train(task="pos", source=corpus(["Ann", "ink"], 60), method="baseline")
    job = job_for(corpus, "pos", source={}, target=None, base=base)
    write_report(tmp_path / "r.html", job, solution=solve(job, "baseline"))
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert page.sections == ["verdict", None, "changes"]
    assert "“Before” is the base pipeline" in page.text["changes"]


def test_changed_texts_are_shown_as_they_were_written(corpus, tmp_path):
    text = [f"we met (Ann), on  day {n}!" for n in range(20)]
    job = job_for(corpus, "ner", unlabeled=text)
    solution = solve(job, "balance")
    flipped = solution.problem.model.copy()
    flipped.sparse[:] *= -1
    solution = solution._replace(problem=solution.problem.solved_by(flipped))
    write_report(tmp_path / "r.html", job, solution=solution)
    shown = Page((tmp_path / "r.html").read_text("utf-8")).text["changes"]
    assert "we met (Ann), on  day" in shown.replace(LABEL, "").replace("WHAT", "")
    assert "20 of a sample of 20" in shown


def test_the_page_says_what_the_terminal_says(corpus, tmp_path):
    job = job_for(corpus, "ner")
    solution = solve(job, "baseline")
    write_report(tmp_path / "r.html", job, solution=solution)
    shown = Page((tmp_path / "r.html").read_text("utf-8")).text["verdict"]
    assert (
        shown.split()
        == " ".join(
            ["Verdict", *[*conclusions(solution.verdict), *details(solution.verdict)]]
        ).split()
    )


def test_compared_rows_and_unmeasured_candidates(corpus, tmp_path):
    job, path = job_for(corpus, "textcat"), tmp_path / "r.html"
    rows = [
        {"method": "baseline", "score": 0.5, "gain": 0.0, "interval": [0.0, 0.0], "seconds": 1},
        {"method": "balance", "score": 0.75, "gain": 0.25, "interval": [0.1, 0.4], "seconds": 1},
    ]
    write_report(path, job, rows=rows, comparison=comparison(rows, job.request.task, True))
    assert "balance has the best accuracy" in Page(path.read_text("utf-8")).text["verdict"]
    solution = solve(job, "baseline")
    solution = solution._replace(verdict=replace(solution.verdict, candidates={"bootstrap": None}))
    write_report(path, job, solution=solution)
    page = Page(path.read_text("utf-8"))
    assert "Without target labels" in page.text["candidates"] and "circle" not in page.tags


def test_plots_are_to_scale():
    plot = gain_plot(CANDIDATES)
    assert (plot["zero"], *(plot["rows"][1][k] for k in ("left", "x", "right"))) == (27, 4, 73, 96)
    histogram = weight_histogram(np.array([1.0, 1, 1, 5]))
    assert [bar["count"] for bar in histogram["bars"]] == [3, 1]
    assert histogram["effective_size"] == 2 and weight_histogram(np.ones(3)) is None


@pytest.mark.parametrize("name", ["train.tsv", "folder.html", "train.tsv/report.html", ""])
def test_bad_paths_are_refused(tmp_path, name):
    (tmp_path / "train.tsv").touch()
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(InputError, match="report"):
        check_report_path(tmp_path / name)
