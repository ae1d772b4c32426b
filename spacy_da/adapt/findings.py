"""What training finds out, as data. `analysis.wording` turns it into sentences."""

from dataclasses import dataclass
from enum import Enum, auto


@dataclass(frozen=True)
class Estimate:
    """A measured comparison of a model with another. Scores are shares of 1."""

    baseline: float  # the other's score
    score: float
    interval: tuple[float, float]  # of the gain, at 95%
    score_interval: tuple[float, float]
    size: int  # the sequences that were scored

    @property
    def gain(self) -> float:
        return self.score - self.baseline


@dataclass(frozen=True)
class Calibrated:
    """The held-out predictions that the probabilities were fitted to."""

    size: int
    mean_probability: float  # before calibration
    precision: float


class Reason(Enum):
    """Why a recipe was used."""

    NAMED = auto()
    NAMED_IDLE = auto()  # the named recipe changed nothing
    SUITS_START = auto()
    CROSS_VALIDATED = auto()
    WORDS_DIFFER = auto()
    DOMAINS_ALIKE = auto()
    LITTLE_TARGET_DATA = auto()
    NOTHING_ELSE = auto()
    NO_GAIN = auto()
    BASE_IS_BETTER = auto()  # so the saved pipeline leaves every Doc to it

    @property
    def is_named(self) -> bool:
        return self in (Reason.NAMED, Reason.NAMED_IDLE)

    @property
    def is_against_adapting(self) -> bool:
        """Whether `auto` only fitted the labelled data, though perhaps thoroughly."""
        return self in (
            Reason.DOMAINS_ALIKE,
            Reason.LITTLE_TARGET_DATA,
            Reason.NOTHING_ELSE,
            Reason.NO_GAIN,
        )


class Finding:
    """A fact that a starting point or a search adds to the verdict."""


class Caution(Finding):
    """Something about the labels or the model that the user should know before relying on it."""


@dataclass(frozen=True)
class BaseOnlyHosts(Finding):
    """The base has no component for the task."""


@dataclass(frozen=True)
class BaseTypesKept(Finding):
    types: list[str]  # which the labelled files never mention


@dataclass(frozen=True)
class BaseTypesFilledIn(Caution):
    """Types that only some of the labelled texts mark. In the others, the base's finds stand."""

    counts: dict[str, int]


@dataclass(frozen=True)
class BaseMeetsNoCase(Caution):
    """Capitals mark no names in the target's text, and nothing could correct the base there."""

    share: float


@dataclass(frozen=True)
class BaseLabelsAreSource(Finding):
    """The base's labels for the unlabelled text are learnt from."""


@dataclass(frozen=True)
class Routing(Finding):
    """The share of texts that get the adapted model, and not the base's labels."""

    of_target: float | None  # None where there was no target text, so that all texts get it
    of_sources: dict[str, float]


@dataclass(frozen=True)
class OtherLabelSet(Finding):
    """The base's tags or classes are not the user's, so no text keeps them."""


@dataclass(frozen=True)
class EncoderReadPart(Finding):
    read: int  # source sequences
    offered: int
    setting: str  # the limit that applied


@dataclass(frozen=True)
class Distilled(Finding):
    """The saved model is a student, which learnt from an encoder's labels."""

    sequences: int  # that the teacher labelled


@dataclass(frozen=True)
class Taught(Finding):
    """The saved model learnt from a pipeline's labels, and runs without it."""

    teacher: str
    texts: int
    left_out: list[str]  # its entity types that the labelled files never mention


@dataclass(frozen=True)
class LexiconUnmatched(Caution):
    """No entry occurs in the training text, so the model can learn nothing from the list."""


@dataclass(frozen=True)
class LexiconMatched(Finding):
    matches: int
    labels: int | None  # the matches that label unlabelled text; None if they are a source
    plausible: float | None  # the share of those entries that the source's model takes for names


@dataclass(frozen=True)
class FirstDraft(Caution):
    """The model's types were learnt from a few example names alone."""

    is_by_likeness: bool  # or else only from the examples' own matches


@dataclass(frozen=True)
class UnscoredTypes(Caution):
    """Types that the model learnt from a term list, and that the target's labels never mark."""

    types: list[str]


@dataclass(frozen=True)
class RulesMatched(Finding):
    matches: int  # in the unlabelled text


@dataclass(frozen=True)
class VectorsCover(Finding):
    """The shares of the target's tokens that have a word vector."""

    of_all: float
    of_unseen: float | None  # of those that no labelled text has, if there are any


@dataclass(frozen=True)
class UnevenWeights(Finding):
    effective_size: float
    size: int


@dataclass(frozen=True)
class EntityReserve(Finding):
    factor: float  # how many times more entities a model bent on recall finds in the target


@dataclass(frozen=True)
class WrittenUnlike(Finding):
    """How the target's text is written, where the labelled text is not."""

    ways: dict[str, float]  # each with its share of the target's words; see Difference.finding
    is_copied: bool = False  # whether the model learnt from copies that are written so
    of_target_labels: bool = False  # whether even the target's labelled texts are not


@dataclass(frozen=True)
class ExtraTested(Finding):
    """Whether word vectors or a lexicon are used, and what they add where labels can tell."""

    name: str
    used: bool
    effect: Estimate | None
    on_source: bool = False  # measured on held-out source texts, for lack of target labels


@dataclass(frozen=True)
class LabelQuality(Finding):
    """A source's labels, scored on the texts that the target corrects."""

    name: str
    precision: float
    recall: float
    size: int  # the sequences that were scored
    confusions: list[tuple[str, str, int]]  # the right class, the source's, and how often


@dataclass(frozen=True)
class StepNote(Finding):
    """What a step, which may be the user's own, had to say."""

    text: str


@dataclass(frozen=True)
class Nested(Caution):
    """Entities that overlap a longer one, and so cannot be learnt or found."""

    count: int
    total: int


@dataclass(frozen=True)
class InsideTokens(Caution):
    """Entities that start or end inside a token, and so cannot be found."""

    count: int
    total: int
    could_cut: bool = False  # a matched tokenizer would find some, but the pipeline keeps its own


@dataclass(frozen=True)
class Unfinished(Caution):
    """A long run of the target's texts lacks what the rest has, though its words are alike."""

    origin: str  # of the run's first text
    size: int
    label: str | None  # None stands for any entity


@dataclass(frozen=True)
class UnlikeRates(Caution):
    """One model finds a label at other rates in the labelled sample and the unlabelled text."""

    label: str | None  # None stands for any entity
    ratio: float  # the sample's rate over the text's
    is_far: bool  # too far for the sample to say what the score on that text will be


@dataclass(frozen=True)
class UnlikeWords(Caution):
    """The labelled sample's words are not those of the unlabelled text."""


@dataclass(frozen=True)
class SharesUndecided(Caution):
    """A model of the source gives a class to another share of the text than the source has."""

    label: str
    predicted: float
    in_source: float


@dataclass(frozen=True)
class RareClasses(Caution):
    labels: dict[str, tuple[float, int]]  # the held-out F1 of each, and its number of examples


@dataclass(frozen=True)
class SeldomFound(Caution):
    labels: dict[str, tuple[int, int]]  # how many of each were found when held out, and of how many
