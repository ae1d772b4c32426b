"""Runs the manual's examples: a page's marked blocks, in order, in one folder."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import typer
from fixtures.toy import python
from spacy.language import Language
from spacy.util import registry

import spacy_da
from spacy_da.adapt.recipes import recipe_names
from spacy_da.adapt.settings import (
    AutoSettings,
    FeatureSettings,
    FitSettings,
    Settings,
    VectorSettings,
)
from spacy_da.cli import app
from spacy_da.pipeline import factories  # noqa: F401
from spacy_da.starts.encoder.start import EncoderSettings
from spacy_da.tasks import TASKS
from spacy_da.training import request  # noqa: F401 (it registers the starting points' steps)

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
BLOCK = re.compile(
    r"<!-- (run|file|output)\b(?:, prints)?:? ?([^\n]*?) ?-->\n```(\w*)\n(.*?)```", re.DOTALL
)


def text(page):
    return page.read_text("utf-8")


def says(printed, wanted):
    """Line breaks may differ, and ... stands for anything."""
    pieces = (re.escape(" ".join(piece.split())) for piece in wanted.split("..."))
    return re.search(".*?".join(pieces), " ".join(printed.split()))


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for kind, argument, language, code in BLOCK.findall(text(page)):
        if kind == "file":
            (tmp_path / argument).write_text(code, "utf-8")
            continue
        if kind == "output":
            assert says(printed, code), printed
            continue
        assert argument, f"Say what this prints: {code}"
        code = re.sub(r"pip install \S+ &&", "", code)
        command = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        printed = done.stderr + done.stdout
        assert done.returncode == 0 and says(printed, argument), (code, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def section(page, title=None):
    whole = text(ROOT / "docs" / page)
    return whole if title is None else whole.split(f"\n## {title}\n")[1].split("\n## ")[0]


def named_in(part):
    """The words and flags that stand in backticks."""
    prose = re.sub(r"```.*?```", "", part, flags=re.DOTALL)
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", prose))))


def test_every_recipe_and_step_has_a_row_or_a_mention_with_its_settings():
    page = section("methods.md")
    assert set(recipe_names()) <= set(re.findall(r"^\| `([\w-]+)` \|", page, re.MULTILINE))
    for key, make in registry.misc.get_all().items():
        if isinstance(make, partial) and make.args[1].__module__.startswith("spacy_da."):
            name, settings = make.args[0], list(inspect.signature(make.args[1]).parameters)[1:]
            parts = [part for part in re.split(r"\n\n|\n(?=\|)", page) if f"`{name}`" in part]
            assert {name, *settings} <= named_in(" ".join(parts)), key


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"corpora"}))
def test_the_reference_has_every_flag_and_no_other(name):
    def flags(names):
        return {flag for flag in names if flag.startswith("-")}

    real = flags(o for p in COMMANDS[name].params for o in (*p.opts, *p.secondary_opts))
    own = section("reference.md", name)
    shared = section("reference.md", "train") if name in ("compare", "diagnose") else ""
    assert real <= named_in(own + shared + section("reference.md", "Reading files"))
    assert flags(named_in(" ".join(re.findall(r"^\| ([^|]+)", own, re.MULTILINE)))) <= real


@pytest.mark.parametrize(
    "function", ["train", "evaluate", "suggest", "compare", "diagnose", "drift"]
)
def test_the_reference_has_every_python_argument(function):
    named = {name.lstrip("-").replace("-", "_") for name in named_in(section("reference.md"))}
    assert inspect.signature(getattr(spacy_da, function)).parameters.keys() - {"reading"} <= named


def test_the_reference_has_every_setting():
    sections = {"fit": FitSettings, "features": FeatureSettings, "auto": AutoSettings}
    sections |= {"vectors": VectorSettings, "encoder": EncoderSettings}
    for title, settings in sections.items():
        assert settings.model_fields.keys() <= named_in(section("settings.md", title))
    assert Settings.model_fields.keys() - sections.keys() <= named_in(section("settings.md"))


def test_the_reference_has_every_task_and_component_setting():
    for task in TASKS.values():
        settings = Language.get_factory_meta(task.component).default_config
        wanted = {task.name, task.component, task.layer.field, *settings}
        assert wanted <= named_in(section("tasks.md"))


def test_the_reference_has_every_field_of_the_json():
    data = {"source": "corpus:demo", "target": "corpus:demo/few", "task": "pos"}
    nlp = spacy_da.train(**data, unlabeled="corpus:demo/unlabeled", test="corpus:demo/test")
    for page, result in [
        ("verdict.md", nlp.meta["spacy_da"]["verdict"]),
        ("evaluation.md", spacy_da.evaluate(nlp, "corpus:demo/test")),
        ("diagnosis.md", spacy_da.diagnose(**data).keys() - {"task"}),
        ("diagnosis.md", spacy_da.drift(nlp, "corpus:demo/unlabeled")),
    ]:
        assert set(result) <= named_in(section(page))


def test_the_spacy_project_goes_from_the_demo_to_a_package(tmp_path):
    shutil.copy(ROOT / "project" / "project.yml", tmp_path)
    # spaCy builds a wheel in an isolated environment, which would be downloaded.
    said = python("-m", "spacy", "project", "run", "all", tmp_path, "--vars.build", "none")
    assert "Did adapting help?" in said and (tmp_path / "metrics" / "errors.csv").exists()
    load = "import en_adapted; print(en_adapted.load()('The kinase binds DNA.')[3].tag_)"
    package = tmp_path / "packages" / "en_adapted-0.0.1"
    shutil.copy(package / "meta.json", package / "en_adapted")  # as building it does
    assert python("-c", load, cwd=package).strip() == "NN"
