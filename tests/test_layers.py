import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import spacy_da
from spacy_da.tasks import TASKS

ROOT = Path(spacy_da.__file__).parent
LAYERS = [
    "__version__",
    "collector",
    "terminal",
    "errors",
    "user_code",
    "progress",
    "shipped",
    "crf",
    "data",
]
LAYERS += ["features", "tasks", "tokenization", "crfsuite", "model", "pipeline", "formats", "adapt"]
LAYERS += [
    "overwriting",
    "labellers",
    "starts",
    "tagging",
    "analysis",
    "training",
    "cli",
    "__main__",
]
# Where a task is known only by what it says of itself: patterns of paths within the package.
KNOW_NO_TASK = ["**/*.py"]


@cache
def imports(path):
    return list(imported_names(path))


def imported_names(path):
    package = path.relative_to(ROOT.parent).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*base, *module, alias.name] for alias in node.names)


def test_imports_point_one_way():
    upward = [
        (str(path.relative_to(ROOT)), ".".join(name))
        for path in ROOT.rglob("*.py")
        if path != ROOT / "__init__.py"
        for name in imports(path)
        if name[0] == "spacy_da"
        and LAYERS.index(name[1])
        > LAYERS.index(path.relative_to(ROOT).parts[0].removesuffix(".py"))
    ]
    # spaCy asks a component to train itself, so this one import is made when it does.
    assert upward == [("pipeline/component.py", "spacy_da.training.initialize.fit_component")]


def test_no_modules_import_each_other():
    """Imports inside functions count, and so do those for type checking."""
    paths = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in ROOT.rglob("*.py")
    }

    def module_of(name):
        return ".".join(name) if ".".join(name) in paths else ".".join(name[:-1])

    graph = {module: set(map(module_of, imports(path))) for module, path in paths.items()}
    del graph["spacy_da"]  # it imports the public functions only when they are asked for
    graph["spacy_da.pipeline.component"].remove("spacy_da.training.initialize")
    TopologicalSorter(graph).prepare()  # raises a CycleError, which lists the cycle


def choices_by_task_name(source):
    """The lines that compare with a task's name, or that list or look up several such names."""

    def names(nodes):
        return [n for n in nodes if isinstance(n, ast.Constant) and n.value in TASKS]

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare(left, _, right):
                items = [item for side in (left, *right) for item in getattr(side, "elts", [side])]
                is_choice = names(items)
            case ast.Dict(keys=items) | ast.Tuple(items) | ast.List(items) | ast.Set(items):
                is_choice = len(names(items)) == len(items) > 1
            case ast.Match(subject, cases):
                patterns = (part for case in cases for part in ast.walk(case.pattern))
                is_choice = "task" in ast.unparse(subject) and names(patterns)
            case _:
                is_choice = False
        if is_choice:
            yield node.lineno


def test_nothing_is_chosen_by_a_tasks_name():
    examples = 'x == "ner"', 'x in {"pos"}', '{"pos": 1, "ner": 2}', 'match task:\n case "pos": x'
    assert [list(choices_by_task_name(source)) for source in examples] == [[1]] * 4
    paths = [path for pattern in KNOW_NO_TASK for path in ROOT.glob(pattern)]
    found = [(p.name, line) for p in paths for line in choices_by_task_name(p.read_text("utf-8"))]
    assert len(paths) > len(KNOW_NO_TASK) and found == []


def test_every_imported_package_is_declared():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = [lines for name, lines in project["optional-dependencies"].items() if name != "dev"]
    lines = sum(extras, project["dependencies"])
    declared = {re.match(r"[\w-]+", line)[0].replace("-", "_") for line in lines}
    imported = {name[0] for path in ROOT.rglob("*.py") for name in imports(path)}
    imported -= {"spacy_da", *sys.stdlib_module_names}
    assert {name.replace("sklearn", "scikit_learn") for name in imported} <= declared


def test_the_engine_knows_nothing_of_spacy():
    names = {name[0] for path in (ROOT / "crf").glob("*.py") for name in imports(path)}
    assert "numba" in names and "spacy" not in names


def test_loading_and_tagging_import_no_training_code():
    script = """
import sys, spacy
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
import spacy_da.tagging.files
for config in Path(sys.argv[1]).glob("*/*/config.cfg"):
    if "encoder" not in config.parent.name:
        spacy.load(config.parent)("Alice saw Paris.")
print(*sys.modules)
"""
    command = [sys.executable, "-c", script, str(Path(__file__).parent / "fixtures")]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "spacy_da.model.base_link" in loaded
    training = (
        "spacy_da.adapt",
        "spacy_da.labellers",
        "spacy_da.starts",
        "spacy_da.training",
        "spacy_da.analysis",
        "spacy_da.crf.adagrad",
    )
    assert [name for name in loaded if name.startswith(training)] == []
