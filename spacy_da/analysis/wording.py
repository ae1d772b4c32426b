"""A verdict as sentences and as JSON, for the terminal, the pipeline's meta and the report."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ..adapt import findings as found
from ..adapt.findings import Estimate, Reason
from ..adapt.held_out import MIN_LABELLED
from .verdict import Answer, Verdict

_SHOWN = 5  # the most labels that a sentence lists

_INCUMBENTS = {
    "base": "the base pipeline {name}",
    "labeller": "the labels of {name}",
    "source model": "a model trained on the source alone",
    "baseline": "a plain model of the same labels",
}
_REASONS = {
    Reason.NAMED: "you named it",
    Reason.SUITS_START: "it suits the starting point",
    Reason.NO_TARGET_DATA: "there is no target data to adapt to",
    Reason.LITTLE_TARGET_DATA: "there is too little target data to judge by",
    Reason.DOMAINS_ALIKE: "the target is much like the source, so there was little to adapt",
    Reason.NOTHING_ELSE: "nothing else could be tried",
    Reason.WEAK_EVIDENCE: "cross-validation gave only weak evidence for any other method",
    Reason.LOST_ON_TARGET: "the other methods lost in cross-validation",
    Reason.LOST_ON_SOURCES: "adapting lost when each source played the target",
    Reason.RAN_AWAY: "adapting overturned most of its labels, as self-training does when it drifts",
    Reason.WON_ON_TARGET: "cross-validation favours it",
    Reason.USUALLY_HELPS: "it usually helps, and cross-validation cannot rule that out",
    Reason.WORDS_DIFFER: "the target's words differ from the source's",
}


def _points(share: float) -> str:
    return f"{100 * share:.1f}"


def _gain(estimate: Estimate) -> str:
    low, high = (f"{100 * end:+.1f}" for end in estimate.interval)
    return f"{100 * estimate.gain:+.1f} points (95% interval {low} to {high})"


def _change(estimate: Estimate) -> str:
    return f"{_gain(estimate)}, from {_points(estimate.baseline)} to {_points(estimate.score)}"


def chosen(verdict: Verdict) -> str:
    if len(verdict.blend) == 1:
        return next(iter(verdict.blend))
    return "a blend of " + ", ".join(f"{name} ({s:.0%})" for name, s in verdict.blend.items())


def incumbent(verdict: Verdict) -> str:
    return _INCUMBENTS[verdict.incumbent.kind].format(name=verdict.incumbent.name)


def sentences(verdict: Verdict) -> list[str]:
    """What the user must act on comes first, and how it was done comes last."""
    findings = (_finding(finding, verdict) for finding in verdict.findings)
    return [*_outcome(verdict), f"Next: {_advice(verdict)}", *findings, *_method(verdict)]


def _outcome(verdict: Verdict) -> Iterator[str]:
    measure, units, expected = verdict.task.measure, verdict.task.units, verdict.expected
    if expected:
        low, high = map(_points, expected.score_interval)
        yield (
            f"Expected {measure} on your text: {_points(expected.score)} (95% interval {low} to "
            f"{high}), against {_points(expected.baseline)} for {incumbent(verdict)}."
        )
        evidence = f"{_gain(expected)}, by cross-validation on {expected.size:,} labelled {units}"
    else:
        yield f"The {measure} on your text cannot be estimated {_lack(verdict)}."
        evidence = {
            Answer.PROBABLY: "your words differ from the source's, and then it usually does",
            Answer.NO: "the model is a plain fit of the labelled data",
        }.get(verdict.answer, "nothing could measure it")
    yield f"Did adapting help? {verdict.answer.capitalize()}: {evidence}."
    if test := verdict.on_test:
        yield (
            f"Test {measure}: {_points(test.score)}, against {_points(test.baseline)} for "
            f"{incumbent(verdict)}, which is {_gain(test)}."
        )
    for worse in verdict.regressions[:_SHOWN]:
        what = f"F1 for {worse.label}" if worse.label else "recall of names new to the model"
        yield (
            f"Worse than before: the {what} fell from {_points(worse.before)} to "
            f"{_points(worse.after)}, on {worse.support:,} examples."
        )


def _lack(verdict: Verdict) -> str:
    if not verdict.sizes.target:
        return "without target labels"
    if verdict.out_of_time:
        return "within the budget"
    if verdict.reason is Reason.NAMED and verdict.sizes.target >= MIN_LABELLED:
        return "for this method without --test"
    return f"from under {MIN_LABELLED} distinct labelled texts"


def _advice(verdict: Verdict) -> str:
    units, sizes = verdict.task.units, verdict.sizes
    advice = f"label more {units} (`spacy-da suggest` picks them) and add them with --target."
    if verdict.out_of_time:
        advice = "raise --budget, so that every candidate is tried."
    elif not sizes.target:
        advice = f"label about 100 {units} (`spacy-da suggest` picks them) and add --target."
    if verdict.wants_text and not verdict.out_of_time:
        advice = f"add some thousands of unlabelled target {units} as --unlabeled."
    if verdict.loses_on_source:
        advice += " For text like the source, keep a model trained on the source alone."
    return advice


def _method(verdict: Verdict) -> Iterator[str]:
    units = verdict.task.units
    if verdict.on_left_out:
        yield f"With each source in turn as the target: {_change(verdict.on_left_out)}."
    if source := verdict.on_source:
        yield f"On {source.size:,} held-out source {units}, against baseline: {_change(source)}."
    line = f"Method: {chosen(verdict)}, since {_REASONS[verdict.reason]}."
    if others := [name for name in verdict.candidates if name not in verdict.blend]:
        line += f" Also tried: {', '.join(others)}."
    yield line + " The budget cut the search short." * verdict.out_of_time


def _finding(finding: found.Finding, verdict: Verdict) -> str:
    units = verdict.task.units
    match finding:
        case found.StepNote(text):
            return text
        case found.ExtraTested(name, used, None):
            return f"Uses the {name}, untested." if used else f"Left the {name} aside."
        case found.ExtraTested(name, used, effect) if effect:
            return f"With the {name}: {_gain(effect)}. So {'used' if used else 'left aside'}."
        case found.LabelQuality():
            return _label_quality(finding, verdict)
        case found.EntityReserve(factor):
            return f"A model bent on recall finds {factor:.1f} times as many entities in your text."
        case found.UnevenWeights(effective, size):
            return f"The source has an effective sample size of {effective:,.0f} of {size:,}."
        case found.LexiconMatched(matches, labels):
            return f"The lexicon matched {matches:,} times, and {labels:,} matches became labels."
        case found.EncoderReadPart(read, offered, setting):
            return (
                f"The encoder read {read:,} of the {offered:,} source {units}. To read more, "
                f"raise the setting encoder.{setting}."
            )
        case found.Distilled(size):
            return (
                f"The saved model is a plain CRF that learnt from the encoder's labels for "
                f"{size:,} {units}. The estimates are the teacher's. Only --test scores the "
                "student."
            )
        case found.BaseOnlyHosts():
            return "The base has no component for this task, so ours was added to it."
        case found.BaseLabelsAreSource():
            return "The base's labels for the unlabelled text were learnt from, as a source."
        case found.BaseTypesKept(types):
            return f"The base's other entity types are kept as it finds them: {', '.join(types)}."
        case found.Routing(None, _):
            return "There was no target text, so the new model is applied to all text."
        case found.Routing(share, of_sources):
            others = "".join(f", and {s:.0%} of {name}" for name, s in of_sources.items())
            return (
                f"Text unlike yours keeps the base's labels. The new model is applied to "
                f"{share:.0%} of your texts{others}."
            )
    raise TypeError(f"{finding} has no wording")


def _label_quality(quality: found.LabelQuality, verdict: Verdict) -> str:
    def mistake(right: str, given: str, count: int) -> str:
        if verdict.task.name == "ner" and "O" in (right, given):
            return f"missed {right} ({count})" if given == "O" else f"spurious {given} ({count})"
        return f"{given} for {right} ({count})"

    scores = f"an accuracy of {_points(quality.precision)}"
    if verdict.task.name == "ner":
        scores = f"a precision of {_points(quality.precision)} and a recall of "
        scores += _points(quality.recall)
    mistakes = ", ".join(mistake(*confusion) for confusion in quality.confusions)
    return (
        f"On the {quality.size:,} {verdict.task.units} that you corrected, the labels of "
        f"{quality.name} have {scores}." + f" Their main errors: {mistakes}." * bool(mistakes)
    )


def _figures(estimate: Estimate | None) -> dict[str, Any] | None:
    if estimate is None:
        return None
    scores = {"baseline": estimate.baseline, "score": estimate.score, "gain": estimate.gain}
    return {**scores, "interval": list(estimate.interval), "examples": estimate.size}


def _before_and_after(estimate: Estimate) -> dict[str, Any]:
    scores = {"before": estimate.baseline, "after": estimate.score}
    intervals = {"interval": estimate.interval, "score_interval": estimate.score_interval}
    return scores | {key: list(ends) for key, ends in intervals.items()}


def to_json(verdict: Verdict) -> dict[str, Any]:
    """docs/reference.md lists the fields."""
    candidates = [
        {"method": name, "evidence": "cross-validation" if estimate else "no labels"}
        | (_figures(estimate) or dict.fromkeys(["score", "gain", "interval"]))
        for name, estimate in verdict.candidates.items()
    ]
    return {
        "lines": sentences(verdict),
        "helped": verdict.answer.value,
        "before": incumbent(verdict),
        "expected": verdict.expected and _before_and_after(verdict.expected),
        "regressions": list(map(asdict, verdict.regressions)),
        "chosen": chosen(verdict),
        "blend": verdict.blend,
        "candidates": candidates,
        "target": _figures(verdict.on_target),
        "source": _figures(verdict.on_source),
        "left_out_sources": _figures(verdict.on_left_out),
        "label_quality": [asdict(f) for f in verdict.findings if isinstance(f, found.LabelQuality)],
        "word_shift": verdict.word_shift,
        **({"test": _before_and_after(verdict.on_test)} if verdict.on_test else {}),
    }
