"""Settings: a task's defaults, under a recipe's, under the user's own, in spaCy's config format."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from confection import Config
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..crf.adagrad import AdaGrad
from ..crf.lbfgs import LBFGS
from ..errors import InputError
from ..shipped import shipped_folder

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Rounds = Annotated[tuple[Share, ...], Field(min_length=1)]

UserConfig = str | os.PathLike[str] | Mapping[str, Any] | None
CONFIGS = shipped_folder("configs")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class FeatureSettings(Section):
    templates: list[str]
    counts: bool = False  # whether a text's features count by how often it has them


class FitSettings(Section):
    optimizer: Literal["adagrad", "lbfgs"] = "adagrad"
    penalty: Amount
    idf: bool = False  # divide each feature's penalty by its squared inverse document frequency
    margin: Amount = 0
    temperature: Positive = 1
    epochs: Count
    rate: Positive
    damping: Positive
    decay: Positive = 0.3
    dropout: Rate = 0
    recheck: Share = 1
    min_visits: int = 0
    max_iterations: Count = 200
    max_unlabeled: Count = 500_000

    def make_optimizer(self, seed: int, threads: int) -> AdaGrad | LBFGS:
        if self.optimizer == "lbfgs":
            return LBFGS(self.max_iterations, threads=threads)
        names = {"epochs", "rate", "damping", "decay", "dropout", "recheck", "min_visits"}
        return AdaGrad(**self.model_dump(include=names), seed=seed, threads=threads)


class VectorSettings(Section):
    size: Annotated[int, Field(ge=1, le=1024)] = 128  # the dimensions that are kept
    scale: Positive = 3.0  # the feature scale: each vector's length
    max_words: Count = 400_000  # saved with the model, besides the words of the training data


class RecipeSettings(Section):
    steps: list[str]


class AutoSettings(Section):
    representation: str  # a recipe that every candidate starts with
    only: str | None = None  # a recipe that a starting point calls for, so that none is searched
    with_labels: list[str]  # the first is the favourite
    with_labeller: list[str]  # the same, for a source of the target's own text with other labels
    second_stages: list[str] = []  # steps that retype the chosen model's entities
    unadapted: str = "baseline"  # how to fit the sources where there is nothing to adapt to
    repeats: Count = 1  # the final model is the mean of so many fits, in different orders
    folds: Annotated[int, Field(ge=2)] = 4
    spread: Positive  # how far candidates usually differ, as a share of 1
    leads: dict[str, float] = {}  # what an extra usually adds, by its name, in units of `spread`
    alike: Share = 0.07  # a smaller shift of the words suggests one domain
    without_labels: list[list[str]]  # the recipes to blend, for each range of the entity reserve
    reserves: list[Positive] = []  # the bounds between those ranges

    @model_validator(mode="after")
    def _one_list_per_range(self) -> "AutoSettings":
        if len(self.without_labels) != len(self.reserves) + 1:
            raise ValueError("without_labels needs one list more than there are reserves")
        return self


class DiagnosisSettings(Section):
    """The recipes that `diagnose` may name. Each gained on average over the task's benchmark
    pairs, and lost no more than about a point on any (`python -m benchmarks recipes`)."""

    without_labels: list[str] = []
    with_labels: list[str] = []


class Settings(Section):
    features: FeatureSettings
    fit: FitSettings
    auto: AutoSettings
    recipe: RecipeSettings | None = None
    diagnosis: DiagnosisSettings = DiagnosisSettings()
    vectors: VectorSettings = VectorSettings()
    encoder: dict[str, Any] = {}  # checked by the encoder's start
    steps: dict[str, dict[str, Any]] = {}


@contextmanager
def explained(prefix: str = "") -> Iterator[None]:
    """Turn a failed validation into one message that names the setting."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        name = prefix + ".".join(map(str, fault["loc"]))
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            raise InputError(f"There is no setting {name}. Check its spelling.") from None
        raise InputError(f"Setting {name} = {fault['input']!r}: {fault['msg']}.") from None


@cache
def shipped(kind: str, name: str) -> dict[str, Any]:
    """A config may name another under [extends], and then holds only what it changes."""
    own = dict(Config().from_str((CONFIGS / kind / f"{name}.cfg").read_text("utf-8")))
    return merged(shipped(kind, own.pop("extends")["config"]), own) if "extends" in own else own


def read_config(config: UserConfig, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A user's file or nested mapping, with overrides such as {"fit.epochs": 3}."""
    result: dict[str, Any] = {}
    if isinstance(config, Mapping):
        result = merged(result, config)
    elif config is not None:
        try:
            result = Config().from_str(Path(config).read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or " ".join(str(error).split())
            raise InputError(f"Cannot read the config {config}: {cause}") from None
    for name, value in (overrides or {}).items():
        for key in reversed(name.split(".")):
            value = {key: value}
        result = merged(result, value)
    return result


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result


def start_defaults(task: str, start: str) -> Mapping[str, Any]:
    """What a starting point changes in a task's defaults: the section [starts.START], if any."""
    return shipped("tasks", task).get("starts", {}).get(start, {})


def load_settings(task: str, *layers: Mapping[str, Any]) -> Settings:
    values = {key: value for key, value in shipped("tasks", task).items() if key != "starts"}
    for layer in layers:
        values = merged(values, layer)
    with explained():
        return Settings.model_validate(values)
