"""The flags that `train`, `compare` and `diagnose` share."""

import inspect
from functools import wraps
from pathlib import Path
from typing import Any

from . import options as o
from .reading import Command, reads_files


def corpus(paths: list[str] | None) -> Any:
    """The values of a repeatable flag as one corpus. Paths are never taken for texts."""
    if not paths or len(paths) == 1:
        return paths[0] if paths else None
    return [path if path.startswith(("corpus:", "hf:")) else Path(path) for path in paths]


def _as_arguments(
    task: o.Tasks,
    source: o.Source = None,
    target: o.Target = None,
    unlabeled: o.Unlabeled = None,
    base: o.Base = None,
    encoder: o.Encoder = None,
    distill: o.Distill = False,
    lexicon: o.Lexicon = None,
    rules: o.Rules = None,
    vectors: o.Vectors = None,
    report: o.Report = None,
    weight: o.Weight = None,
    lang: o.Lang = "en",
    config: o.Config = None,
    settings: o.Set = None,
    code: o.Code = None,
    threads: o.Threads = 1,
    seed: o.Seed = 0,
    match_tokenizer: o.MatchTokenizer = True,
) -> dict[str, Any]:
    return {
        "task": task,
        "source": source,
        "target": corpus(target),
        "unlabeled": corpus(unlabeled),
        "base": base,
        "encoder": encoder,
        "distill": distill,
        "lexicon": lexicon,
        "rules": rules,
        "vectors": vectors,
        "report": report,
        "weights": o.weights(weight),
        "lang": lang,
        "config": o.config(config, settings, code),
        "threads": threads,
        "seed": seed,
        "match_tokenizer": match_tokenizer,
    }


def _check_settings_files(given: dict[str, Any]) -> None:
    """The API checks all other inputs, but gets only the content of these two."""
    from ..overwriting import check_outputs
    from ..pipeline.saving import replaced_entries

    out = given.get("out")
    replaced = (
        [entry for task in given["task"] for entry in replaced_entries(out, task)] if out else ()
    )
    check_outputs([out, given["report"]], [given["config"], given["code"]], replaced)


def trains(command: Command) -> Command:
    """Give a command the flags. Its `shared` parameter gets them as the API's arguments."""
    flags = inspect.signature(_as_arguments).parameters

    @wraps(command)
    def with_flags(*, reading: dict[str, Any], **given: Any) -> None:
        _check_settings_files(given)
        shared = _as_arguments(**{name: given.pop(name) for name in flags})
        command(**given, shared=shared | reading)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "shared"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in [*flags.values(), *own]]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return reads_files()(with_flags)
