"""How the target differs from the source."""

import os
from collections.abc import Mapping
from typing import Any

from ..adapt.settings import UserConfig
from ..analysis.diagnosis import can_diagnose, diagnose_problem
from ..analysis.pages import check_report_path
from ..errors import InputError
from ..progress import stage
from .prepare import prepare
from .report import write_report
from .request import Request

_NEEDS = "A diagnosis compares two domains: give --source, and --unlabeled or --target or both."


def diagnose(
    *,
    task: str,
    source: Any = None,
    target: Any = None,
    unlabeled: Any = None,
    base: Any = None,
    encoder: str | os.PathLike[str] | None = None,
    distill: bool = False,
    lexicon: Any = None,
    vectors: Any = None,
    report: str | os.PathLike[str] | None = None,
    weights: Mapping[str, float] | None = None,
    lang: str = "en",
    config: UserConfig = None,
    threads: int = 1,
    seed: int = 0,
    match_tokenizer: bool = True,
    **reading: Any,
) -> dict[str, Any]:
    """Measure how the target differs from the source, and say which methods suit that.

    Args:
        task: "pos", "ner", "entity-type" or "textcat".
        source: Labelled data of other domains, or a machine's labels: one corpus, a list of
            them, or a dict of them by name. A corpus is a path, a `corpus:` or `hf:` name, a
            dataset, or a list of Docs, Examples or records.
        target: A few labelled examples of your own text: a corpus, or a list of paths.
        unlabeled: Raw text of your domain: a corpus, a list of paths, or a list of strings.
        base: A pipeline to adapt: a `Language`, a folder or an installed name.
        encoder: A Hugging Face encoder whose states become features: a name or a folder.
        distill: Save only a fast student that learns from the encoder's labels.
        lexicon: Word lists: a path, a list of "[LABEL=]PATH", or a dict of entries by label.
        vectors: Static word vectors: a pipeline such as "en_core_web_lg", a word2vec, GloVe or
            fastText text file, or a Hugging Face model. By default, those of the base.
        report: A path ending in .html, for a page with the findings and plots.
        weights: How much each source counts, by its name. The default is 1.
        lang: spaCy's code for the language, or "xx". A base has its own.
        config: Settings, as a .cfg file or a nested dict.
        threads: Threads for one large fit. Independent fits use the cores in any case.
        seed: The same seed and threads give the same model.
        match_tokenizer: Make the tokenizer cut raw text as the labelled files are cut.
        **reading: How files are read: `format`, `column`, `label_map`, `unknown`, `encoding`,
            `skip_bad`, and `per_input` for options that apply to one input.

    Returns:
        The measures, whose fields docs/diagnosis.md lists.
    """
    if (source is None and base is None) or (target is None and unlabeled is None):
        raise InputError(_NEEDS)
    request = Request.of(
        task=task,
        source=source,
        target=target,
        unlabeled=unlabeled,
        base=base,
        encoder=encoder,
        distill=distill,
        lexicon=lexicon,
        vectors=vectors,
        weights=weights,
        lang=lang,
        config=config,
        threads=threads,
        seed=seed,
        match_tokenizer=match_tokenizer,
        **reading,
    )
    if report is not None:
        check_report_path(report)
    job = prepare(request)
    if not can_diagnose(job.problem):
        raise InputError(f"The source or the target holds no {request.task.units}. {_NEEDS}")
    with stage("diagnosing"):
        diagnosis = diagnose_problem(job.problem)
    if report is not None:
        write_report(report, job, diagnosis=diagnosis)
    return diagnosis
