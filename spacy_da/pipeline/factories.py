"""spaCy's factories. Every `spacy.load` imports this module, so it imports nothing heavy."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.util import registry

from ..collector import collector_paused
from . import extensions  # noqa: F401 (it registers `._.da_probability`)

_SETTINGS = {"domain": "auto", "min_probability": 0.0}


@Language.factory(
    "da_tagger",
    assigns=["token.tag", "token.pos"],
    default_config={"probabilities": False, **_SETTINGS},
    default_score_weights={"tag_acc": 1.0},
)
def make_tagger(
    nlp: Language, name: str, probabilities: bool, domain: str, min_probability: float
) -> Any:
    with collector_paused():
        from .tagger import Tagger

    return Tagger(
        nlp.vocab, name, probabilities=probabilities, domain=domain, min_probability=min_probability
    )


@Language.factory(
    "da_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={"probabilities": False, **_SETTINGS},
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_ner(
    nlp: Language, name: str, probabilities: bool, domain: str, min_probability: float
) -> Any:
    with collector_paused():
        from .recognizer import EntityRecognizer

    recognizer = EntityRecognizer(
        nlp.vocab, name, probabilities=probabilities, domain=domain, min_probability=min_probability
    )
    recognizer.host = nlp
    return recognizer


@Language.factory(
    "da_entity_typer",
    assigns=["doc.spans", "doc.ents"],
    default_config={"spans_key": "sc", "probabilities": False, **_SETTINGS},
    default_score_weights={"entity_type_acc": 1.0},
)
def make_entity_typer(
    nlp: Language,
    name: str,
    spans_key: str,
    probabilities: bool,
    domain: str,
    min_probability: float,
) -> Any:
    with collector_paused():
        from .classifiers import EntityTyper

    return EntityTyper(
        nlp.vocab,
        name,
        spans_key=spans_key,
        probabilities=probabilities,
        domain=domain,
        min_probability=min_probability,
    )


@Language.factory(
    "da_textcat",
    assigns=["doc.cats"],
    default_config=_SETTINGS,
    default_score_weights={"cats_score": 1.0, "cats_f_per_type": None},
)
def make_textcat(nlp: Language, name: str, domain: str, min_probability: float) -> Any:
    with collector_paused():
        from .classifiers import TextCategorizer

    return TextCategorizer(nlp.vocab, name, domain=domain, min_probability=min_probability)


@Language.factory(
    "da_textcat_multilabel",
    assigns=["doc.cats"],
    default_config=_SETTINGS,
    default_score_weights={"cats_score": 1.0, "cats_micro_f": 0.0, "cats_f_per_type": None},
)
def make_textcat_multilabel(nlp: Language, name: str, domain: str, min_probability: float) -> Any:
    with collector_paused():
        from .classifiers import MultiLabelCategorizer

    return MultiLabelCategorizer(nlp.vocab, name, domain=domain, min_probability=min_probability)


@Language.factory(
    "da_spancat",
    assigns=["doc.spans"],
    default_config={"spans_key": "sc", "probabilities": False, **_SETTINGS},
    default_score_weights={"spans_sc_f": 1.0, "spans_sc_p": 0.0, "spans_sc_r": 0.0},
)
def make_spancat(
    nlp: Language,
    name: str,
    spans_key: str,
    probabilities: bool,
    domain: str,
    min_probability: float,
) -> Any:
    with collector_paused():
        from .span_categorizer import SpanCategorizer

    return SpanCategorizer(
        nlp.vocab,
        name,
        spans_key=spans_key,
        probabilities=probabilities,
        domain=domain,
        min_probability=min_probability,
    )


@Language.factory(
    "da_morphologizer",
    assigns=["token.morph"],
    default_config={"probabilities": False, **_SETTINGS},
    default_score_weights={"morph_acc": 1.0, "morph_per_feat": None},
)
def make_morphologizer(
    nlp: Language, name: str, probabilities: bool, domain: str, min_probability: float
) -> Any:
    with collector_paused():
        from .word_forms import Morphologizer

    return Morphologizer(
        nlp.vocab, name, probabilities=probabilities, domain=domain, min_probability=min_probability
    )


@Language.factory(
    "da_lemmatizer",
    assigns=["token.lemma"],
    default_config={"probabilities": False, **_SETTINGS},
    default_score_weights={"lemma_acc": 1.0},
)
def make_lemmatizer(
    nlp: Language, name: str, probabilities: bool, domain: str, min_probability: float
) -> Any:
    with collector_paused():
        from .word_forms import Lemmatizer

    return Lemmatizer(
        nlp.vocab, name, probabilities=probabilities, domain=domain, min_probability=min_probability
    )


@registry.callbacks("spacy_da.without_corpus_words.v1")
def make_without_corpus_words() -> Callable[[Language], Language]:
    from .saving import without_corpus_words

    return without_corpus_words
