"""A verdict as sentences and as JSON, for the terminal, the pipeline's meta and the report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..adapt import findings as found
from ..adapt.calibrating import MIN_PREDICTIONS
from ..adapt.findings import Estimate, Reason
from ..adapt.folds import MIN_LABELLED
from ..adapt.resampling import MIN_DOCUMENTS
from ..tasks import Task
from .differences import TYPES
from .verdict import Answer, Incumbent, Lack, Verdict

_SHOWN = 5  # the most labels that a sentence lists

_INCUMBENTS = {
    "base": "the base pipeline {name}",
    "labeller": "the labels of {name}",
    "source labels": "the labels of {name}",
    "source model": "a model trained on the source alone",
    "baseline": "a plain model of the source and your labels",
    "labels alone": "a plain model of your labels alone",
}
# Why the score cannot be estimated, and what to do about it if that is not to label more
_LACKS = {
    Lack.LABELS: ("without target labels", ""),
    Lack.OUTSIDE_WORDS: (
        "from labels that know no word to be outside an entity",
        "label every entity in some of your {texts}, {again}",
    ),
    Lack.TEXTS: (f"from under {MIN_LABELLED} distinct labelled texts", ""),
    Lack.DOCUMENTS: (
        f"from the labels of under {MIN_DOCUMENTS} documents",
        "label {texts} from ten or more documents (`spacy-da suggest --sentences` picks "
        "them), {again}",
    ),
    Lack.TIME: ("within the budget", ""),
    Lack.CROSS_VALIDATION: ("for this method", "give held-out labels as --test, to score it."),
    Lack.FINISHED_LABELS: (
        "from labels that look unfinished",
        "finish the labels of those texts or delete them, and train again.",
    ),
    Lack.TYPICAL_TEXTS: (
        "from a sample that is so unlike it",
        "label some of your {texts} drawn at random, whatever they hold, {again}",
    ),
}
_WAYS = {
    "lower": "has no capitals",
    "upper": "is in capitals",
    "title": "is in Title Case",
    "unpunctuated": "has no punctuation",
    "run_together": "runs its sentences together",
    "no_accents": "has no accents",
    "no_digits": "writes numbers as words",
    "spelt_acronyms": "spells acronyms letter by letter",
}
_REASONS = {
    Reason.NAMED: "you named it",
    Reason.NAMED_IDLE: "the method that you named changes nothing on this task and data",
    Reason.SUITS_START: "it suits the starting point",
    Reason.CROSS_VALIDATED: "it is likely the best, by cross-validation and by what usually works",
    Reason.WORDS_DIFFER: "the target's words differ from the source's",
    Reason.DOMAINS_ALIKE: "the target is much like the source, so there was little to adapt",
    Reason.LITTLE_TARGET_DATA: "there is too little target data to adapt to",
    Reason.NOTHING_ELSE: "nothing else could be tried",
    Reason.BASE_IS_BETTER: "it suits the starting point, though it lost to the base",
    Reason.NO_GAIN: "the methods that adapt were no better when they were tested",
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


def incumbent(verdict: Verdict, on_new_text: bool = False) -> str:
    return _named(verdict.incumbent.for_new_text if on_new_text else verdict.incumbent)


def conclusions(verdict: Verdict) -> list[str]:
    """The score, the answer, any warnings, and one next step."""
    test, scores = list(_test(verdict)), [_expectation(verdict), _answer(verdict)]
    scores = [*test, *scores] if verdict.test_surprises else [*scores, *test]
    scores += [_writing(f) for f in verdict.findings if isinstance(f, found.WrittenUnlike)]
    return [*scores, *map("Warning: {}".format, warnings(verdict)), f"Next: {_advice(verdict)}"]


def warnings(verdict: Verdict) -> list[str]:
    return [*(_finding(caution, verdict.task) for caution in verdict.cautions), *_losses(verdict)]


def details(verdict: Verdict) -> list[str]:
    said = found.Caution, found.WrittenUnlike
    others = (finding for finding in verdict.findings if not isinstance(finding, said))
    findings = (_finding(finding, verdict.task) for finding in others)
    return [*_evidence(verdict), _probabilities(verdict), *findings, *_method(verdict)]


def _texts(task: Task) -> str:
    """What the user labels, which for mentions is the sentences that hold them."""
    return "documents" if task.labels_whole_texts else "sentences"


def _named(rival: Incumbent) -> str:
    return _INCUMBENTS[rival.kind].format(name=rival.name)


def _listed(items: Sequence[str]) -> str:
    more = len(items) - _SHOWN
    return ", ".join(items[:_SHOWN]) + f" and {more:,} more" * (more > 0)


def _expectation(verdict: Verdict) -> str:
    measure, measured = verdict.task.measure, verdict.measured
    if measured is None:
        cause = _LACKS[verdict.lack or Lack.LABELS][0]
        return f"The {measure} on your text cannot be estimated {cause}."
    low, high = map(_points, measured.expected.score_interval)
    line = f"Expected {measure} on your text: {_points(measured.expected.score)}"
    line += f" (95% interval {low} to {high})"
    if verdict.is_its_own_incumbent:
        return f"{line}."
    rivals = dict.fromkeys([verdict.incumbent, measured.best_rival])
    against = (f"{_points(measured.rivals[rival])} for {_named(rival)}" for rival in rivals)
    return f"{line}, against {' and '.join(against)}."


def _answer(verdict: Verdict) -> str:
    answer, measured = verdict.answer, verdict.measured
    if verdict.reason is Reason.BASE_IS_BETTER:
        evidence = "the base was clearly better, so the saved pipeline gives the base's labels"
    elif not verdict.adapted:
        evidence = "nothing was adapted"
        evidence += "" if verdict.reason.is_named else f", since {_REASONS[verdict.reason]}"
    elif measured:
        is_two = measured.best_rival != verdict.incumbent
        evidence = _gain(measured.deciding) + " over the better of those" * is_two
        evidence += ", in an F1 that counts every class alike" * bool(measured.over_classes)
    elif answer is Answer.PROBABLY:
        evidence = "your words differ from the source's, and then it usually does"
    else:
        evidence = "nothing could measure it"
    return f"Did adapting help? {answer.capitalize()}: {evidence}."


def _test(verdict: Verdict) -> Iterator[str]:
    if (test := verdict.on_test) is None:
        return
    line = f"Test {verdict.task.measure}: {_points(test.score)}"
    if not verdict.is_its_own_incumbent:
        earlier = incumbent(verdict, on_new_text=True)
        line += f", against {_points(test.baseline)} for {earlier}, which is {_gain(test)}"
    surprise = " That is outside the expected interval, so trust it more than the estimate below."
    yield f"{line}." + surprise * verdict.test_surprises


def _losses(verdict: Verdict) -> Iterator[str]:
    falls = [
        (f"the F1 for {worse.label}" if worse.label else "the recall of unseen names")
        + f" fell from {_points(worse.before)} to {_points(worse.after)}"
        for worse in (verdict.measured.regressions if verdict.measured else ())
    ]
    if falls:
        yield f"Against {incumbent(verdict)}, {_listed(falls)}."
    if verdict.loses_on_source:
        yield "The model is worse on text like the source's. For that, keep a model of the source."


def _advice(verdict: Verdict) -> str:
    texts = _texts(verdict.task)
    again = "and train again with all your labels as --target."
    if verdict.out_of_time:
        return "raise --budget, so that every candidate is tried."
    if verdict.lack and (remedy := _LACKS[verdict.lack][1]):
        return remedy.format(texts=texts, again=again)
    if verdict.measured and verdict.measured.deciding.interval[1] < 0:
        return f"use {_named(verdict.measured.best_rival)}, which is better than the new model."
    if verdict.wants_text:
        return f"give some thousands of your unlabelled {texts} as --unlabeled, and train again."
    for caution in verdict.cautions:
        if (
            isinstance(caution, found.SeldomFound | found.RareClasses)
            and verdict.task.classifies_spans
        ):
            return f"label more examples of {_listed(list(caution.labels))}, {again}"
    amount = "100 more" if verdict.sizes.target else "about 100"
    picked = f"{amount} of your {texts} (`spacy-da suggest` picks them)"
    return f"for a higher score, label {picked}, {again}"


def _evidence(verdict: Verdict) -> Iterator[str]:
    if measured := verdict.measured:
        scores = (f"{_named(rival)} {_points(score)}" for rival, score in measured.rivals.items())
        yield (
            f"The estimate rests on cross-validation over {measured.expected.size:,} labelled "
            f"{verdict.task.units}. Without adapting, these score: {'; '.join(scores)}."
        )


def _probabilities(verdict: Verdict) -> str:
    if fitted := verdict.calibrated:
        items = "entities" if verdict.task.has_outside else "labels"
        return (
            f"Probabilities are calibrated on {fitted.size:,} {items} predicted in "
            f"cross-validation, of which {fitted.precision:.0%} were right."
        )
    cause = f"from under {MIN_PREDICTIONS} held-out predictions of the saved model"
    cause = _LACKS[verdict.lack][0] if verdict.lack else cause
    return f"Probabilities are not calibrated, and may be too high. They cannot be fitted {cause}."


def _method(verdict: Verdict) -> Iterator[str]:
    units = verdict.task.units
    if verdict.on_left_out:
        change = _change(verdict.on_left_out)
        yield f"With each source in turn as the target, adapting gave {change}."
    if source := verdict.on_source:
        yield f"On {source.size:,} held-out source {units}, adapting gave {_change(source)}."
    line = f"Method: {chosen(verdict)}, since {_REASONS[verdict.reason]}."
    if others := [name for name in verdict.candidates if name not in verdict.blend]:
        line += f" Also tried: {', '.join(others)}."
    yield line + " The budget cut the search short." * verdict.out_of_time


def _finding(finding: found.Finding, task: Task) -> str:
    units = task.units
    match finding:
        case found.Nested(count, total):
            return (
                f"{count:,} of {total:,} entities lie inside or across another, so they cannot be "
                "learnt, and count as missed. To find them, use --task spancat."
            )
        case found.InsideTokens(count, total, could_cut):
            remedy = (
                "This pipeline keeps its own tokenizer. Without --base and --no-match-tokenizer, "
                "training builds one that cuts where your labels do."
                if could_cut
                else "Check their offsets. The tokenizer learns a cut only if several texts need "
                "it, and none between two small letters, capitals or digits."
            )
            return (
                f"{count:,} of {total:,} entities start or end inside a token, so they cannot be "
                f"found, and count as missed. {remedy}"
            )
        case found.Unfinished(origin, size, label):
            place = f", from {origin} on," if origin else ""
            return (
                f"The labels look unfinished. {size:,} texts in a row{place} have no "
                f"{label or 'entity'}, although they read like the texts that do."
            )
        case found.UnlikeRates(label, ratio):
            times, side = (ratio, "sample") if ratio > 1 else (1 / ratio, "text")
            what = f"the label {label} is" if label else "entities are"
            return (
                f"The labelled sample is unlike your unlabelled text: {what} about {times:.1f} "
                f"times as common in the {side}."
            )
        case found.UnlikeWords():
            return (
                "The labelled sample has other words than your unlabelled text, so the score on "
                "that text may be lower."
            )
        case found.SeldomFound(labels):
            counts = [f"{label} ({hits} of {n:,})" for label, (hits, n) in labels.items()]
            return f"These labels were almost never found in held-out texts: {_listed(counts)}."
        case found.RareClasses(labels):
            scores = [f"{label} {_points(f1)} ({n:,})" for label, (f1, n) in labels.items()]
            return (
                "The accuracy says little of rare classes. Their own F1, with the number of "
                f"examples that it rests on: {_listed(scores)}."
            )
        case found.SharesUndecided(label, predicted, in_source):
            return (
                f"A model of the source gives the class {label} to {predicted:.0%} of your texts, "
                f"and the source has {in_source:.0%}. Without labels it is undecided whether your "
                "texts differ so, as training assumed, or the model is biased. To settle it, label "
                "50 texts drawn at random. If you know that the shares are the source's, use "
                "--method bootstrap-balanced."
            )
        case found.LexiconUnmatched():
            return "No entry of the lexicon occurs in the training text, so it was left aside."
        case found.StepNote(text):
            return text
        case found.ExtraTested(name, used, None):
            untested = f"The model uses the {name}, with no labels to test that by."
            return untested if used else f"Training left the {name} aside."
        case found.ExtraTested(name, used, effect, on_source) if effect:
            where = f"held-out source {units}" if on_source else "your labels"
            outcome = f"The model uses the {name}" if used else f"Training left the {name} aside"
            return f"{outcome}. The effect on {where}: {_gain(effect)}."
        case found.LabelQuality():
            return _label_quality(finding, task)
        case found.WrittenUnlike():
            return _writing(finding)
        case found.EntityReserve(factor):
            return (
                f"A model trained for high recall finds {factor:.1f} times as many entities in "
                "your text as a plain one. Well above 1 means that the plain one misses many."
            )
        case found.VectorsCover(of_all, of_unseen):
            line = f"The word vectors cover {of_all:.0%} of your tokens"
            if of_unseen is None:
                return f"{line}."
            return f"{line}, and {of_unseen:.0%} of those that no labelled text has."
        case found.UnevenWeights(effective, size):
            return f"The source has an effective sample size of {effective:,.0f} of {size:,}."
        case found.LexiconMatched(matches, None):
            return f"The lexicon matched {matches:,} times, and its labels were learnt from."
        case found.LexiconMatched(matches, labels, plausible):
            line = f"The lexicon matched {matches:,} times, and {labels:,} matches became labels."
            if plausible is None:
                return line
            return f"{line} Of the entries that matched, {plausible:.0%} look like names."
        case found.EncoderReadPart(read, offered, setting):
            return (
                f"The encoder read {read:,} of the {offered:,} source {units}. To read more, "
                f"raise the setting encoder.{setting}."
            )
        case found.Distilled(size):
            return (
                f"The saved model is a plain CRF that learnt from the encoder's labels for "
                f"{size:,} {units}."
            )
        case found.Taught(teacher, texts, left_out):
            line = f"The model learnt from {teacher}'s labels for {texts:,} texts, and runs alone."
            others = f" Types that you never mark were left out: {', '.join(left_out)}."
            return line + others * bool(left_out)
        case found.BaseOnlyHosts():
            return "The base has no component for this task, so ours was added to it."
        case found.RulesMatched(matches):
            line = f"The rules matched {matches:,} times in the unlabelled text. " * bool(matches)
            return f"{line}The rules keep their matches, and the model labels the rest of the text."
        case found.UnscoredTypes(types):
            return (
                f"Your labels never mark the lexicon's {_listed(types)}. The model finds such "
                "names, but no estimate covers them. To leave a type out, add --map TYPE=O."
            )
        case found.FirstDraft(is_by_likeness):
            line = "This is a first draft, learnt from a few example names. Expect many mistakes."
            return line + (
                " With --vectors, and a --source or --base that finds names, it would learn from "
                "the names that are like them too."
            ) * (not is_by_likeness)
        case found.BaseMeetsNoCase(share):
            return (
                f"In {share:.0%} of your text, there are no capitals to mark the names, and a base "
                "usually errs much more there. Add some text with capitals to --unlabeled, or "
                "give --source or --target."
            )
        case found.BaseLabelsAreSource():
            return "The base's labels for the unlabelled text were learnt from, as a source."
        case found.BaseTypesFilledIn(counts):
            listed = ", ".join(f"{count:,} of {kind}" for kind, count in counts.items())
            return (
                f"Only some of your labelled texts mark {' and '.join(counts)}. In the others, the "
                f"base's entities were taken as right ({listed}). To correct such a type, mark it "
                "in all the texts."
            )
        case found.BaseTypesKept(types):
            return f"The base's other entity types are kept as it finds them: {', '.join(types)}."
        case found.OtherLabelSet():
            return "The base has other labels than yours, so the new model is applied to all text."
        case found.Routing(None, _):
            return "There was no target text, so the new model is applied to all text."
        case found.Routing(share, of_sources):
            others = "".join(f", and {s:.0%} of {name}" for name, s in of_sources.items())
            return (
                f"Text unlike yours keeps the base's labels. The new model is applied to "
                f"{share:.0%} of your texts{others}."
            )
    raise TypeError(f"{finding} has no wording")


def _writing(finding: found.WrittenUnlike) -> str:
    ways = [
        _WAYS[way] + f" ({share:.0%} of it)" * (share < 0.9) for way, share in finding.ways.items()
    ]
    listed = " and ".join(filter(None, [", ".join(ways[:-1]), ways[-1]]))
    if finding.is_copied:
        caveat = " The --target texts are not written so, and any estimate is for text like them."
        line = f"Your text {listed}, so the model also learnt from labelled text rewritten so."
        return line + caveat * finding.of_target_labels
    return f"Your text {listed}, unlike the labelled text. `train` adds copies written that way."


def _label_quality(quality: found.LabelQuality, task: Task) -> str:
    def mistake(right: str, given: str, count: int) -> str:
        if task.measure == "F1" and "O" in (right, given):
            return f"missed {right} ({count})" if given == "O" else f"spurious {given} ({count})"
        return f"{given} for {right} ({count})"

    scores = f"an accuracy of {_points(quality.precision)}"
    if task.measure == "F1":
        scores = f"a precision of {_points(quality.precision)} and a recall of "
        scores += _points(quality.recall)
    mistakes = ", ".join(mistake(*confusion) for confusion in quality.confusions)
    return (
        f"On {quality.size:,} of your labelled {task.units}, the labels of "
        f"{quality.name} have {scores}." + f" Their main errors: {mistakes}." * bool(mistakes)
    )


def diagnosis_lines(
    diagnosis: Mapping[str, Any], findings: Iterable[found.Finding], task: Task, labelled: bool
) -> list[str]:
    """What a diagnosis comes to. Its measures are shown beside these."""
    lines = [_finding(finding, task) for finding in findings]
    if diagnosis["types"] is None:
        lines.append("There is no --source to compare your text with.")
    elif diagnosis["alike"]:
        lines.append("Hardly any feature is shown to differ between the source and your text.")
    else:
        key = max(diagnosis["types"], key=lambda key: diagnosis["types"][key]["share"])
        lines.append(f"The largest difference is in features that are {TYPES[key].meaning}.")
    advice = "run `spacy-da train` on the same data. Its default method combines those that suit."
    if not labelled:
        advice = (
            f"label about 100 of your {_texts(task)} (`spacy-da suggest` picks them) and give them "
            "as --target, or run `spacy-da train` on this data as it is."
        )
    return [*lines, f"Next: {advice}"]


def comparison(rows: Sequence[Mapping[str, Any]], task: Task, on_test: bool) -> str:
    """What the rows of `compare` come to."""
    best = max(rows, key=lambda row: row["score"])
    where = "on the test file" if on_test else "in cross-validation on your labels"
    line = f"{best['method']} has the best {task.measure} {where}: {_points(best['score'])}."
    if best is rows[0]:
        return line
    lead = f"Its lead of {_points(best['gain'])} points over baseline"
    if best["interval"][0] <= 0:
        return f"{line} {lead} may be chance."
    return f"{line} {lead} may be a little smaller on new text, as a winner's usually is."


def against_old(result: Mapping[str, Any]) -> list[str]:
    """What `evaluate --against` comes to."""
    old = result["against"]
    low, high = (f"{100 * end:+.1f}" for end in old["interval"])
    answer = "not clearly better or worse" if old["new_is"] == "unclear" else old["new_is"]
    falls = [
        f"{worse['label']} from {_points(worse['before'])} to {_points(worse['after'])} "
        f"({worse['support']:,})"
        for worse in old["worse_labels"]
    ]
    added = [text["errors_added"] for text in old["changed"]]
    return [
        f"The new pipeline is {answer}: its {result['measure']} is {_points(result['score'])}, "
        f"against {_points(old['score'])} for {old['name']}, which is "
        f"{100 * old['difference']:+.1f} points (95% interval {low} to {high}).",
        f"The F1 fell for these labels, each with its number of examples: {_listed(falls)}."
        if falls
        else "The F1 fell for no label.",
        f"The labels changed in {len(added):,} of {old['texts']:,} texts. Of those, "
        f"{sum(n < 0 for n in added):,} got better and {sum(n > 0 for n in added):,} got worse.",
    ]


def _figures(estimate: Estimate | None) -> dict[str, Any] | None:
    if estimate is None:
        return None
    scores = {"baseline": estimate.baseline, "score": estimate.score, "gain": estimate.gain}
    return {**scores, "interval": list(estimate.interval), "examples": estimate.size}


def _before_and_after(estimate: Estimate) -> dict[str, Any]:
    scores = {"before": estimate.baseline, "after": estimate.score}
    intervals = {"interval": estimate.interval, "score_interval": estimate.score_interval}
    return scores | {key: list(ends) for key, ends in intervals.items()}


def _before(verdict: Verdict) -> str:
    best = verdict.measured.best_rival if verdict.measured else verdict.incumbent
    return _named(best) + f", which beats {incumbent(verdict)}" * (best != verdict.incumbent)


def to_json(verdict: Verdict) -> dict[str, Any]:
    """docs/verdict.md lists the fields."""
    measured, test = verdict.measured, verdict.on_test
    rivals = measured.rivals if measured else {}
    candidates = [
        {"method": name, "evidence": "cross-validation" if estimate else "no labels"}
        | (_figures(estimate) or dict.fromkeys(["score", "gain", "interval"]))
        for name, estimate in verdict.candidates.items()
    ]
    return {
        "lines": conclusions(verdict),
        "details": details(verdict),
        "warnings": warnings(verdict),
        "helped": verdict.answer.value,
        "before": _before(verdict),
        "expected": verdict.expected and _before_and_after(verdict.expected),
        "over_classes": measured
        and measured.over_classes
        and _before_and_after(measured.over_classes),
        "rivals": [{"name": _named(rival), "score": score} for rival, score in rivals.items()],
        "per_label": measured and measured.per_label,
        "regressions": list(map(asdict, measured.regressions if measured else ())),
        "forecast": None,
        "calibration": verdict.calibrated and asdict(verdict.calibrated),
        "chosen": chosen(verdict),
        "blend": verdict.blend,
        "candidates": candidates,
        "target": _figures(verdict.on_target),
        "source": _figures(verdict.on_source),
        "left_out_sources": _figures(verdict.on_left_out),
        "label_quality": [asdict(f) for f in verdict.findings if isinstance(f, found.LabelQuality)],
        "word_shift": verdict.word_shift,
        **({"test": _before_and_after(test)} if test else {}),
    }
