"""What the components share: batching, saving, and fitting under `spacy train`."""

# No `from __future__ import annotations`: spaCy validates `initialize` by its annotations.
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..data.spacy_docs import SPANS_KEY
from ..errors import InputError
from ..features.views import View
from ..model.model import Model
from ..model.predictor import Predictor
from ..model.storage import FILES, dump_model, load_model

logger = logging.getLogger("spacy_da")

_DOMAINS = ("auto", "target", "base")
_UNTRAINED = "untrained"  # an empty file, which tells this state from a model that went missing
_BATCH_TOKENS = 16384  # enough to hide the cost of each array call, and few enough to stay cached


class Component(Pipe):
    task: ClassVar[str]

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        *,
        probabilities: bool = False,
        spans_key: str = SPANS_KEY,
        domain: str = "auto",
        min_probability: float = 0.0,
    ) -> None:
        if domain not in _DOMAINS:
            raise InputError(f"{name}'s domain must be {' or '.join(_DOMAINS)}, not {domain!r}.")
        if not 0 <= min_probability <= 1:
            raise InputError(
                f"{name}'s min_probability must be from 0 to 1, not {min_probability}."
            )
        self.vocab, self.name, self.domain = vocab, name, domain
        self.probabilities, self.spans_key = probabilities, spans_key
        self.min_probability = min_probability  # a less probable label is not set
        self._predictor: Predictor | None = None

    # spaCy takes an attribute named `model` for a Thinc model, hence `crf`.
    @property
    def crf(self) -> Model:
        return self.predictor.model

    @property
    def predictor(self) -> Predictor:
        if self._predictor is None:
            raise InputError(
                f"The component {self.name} is not trained. Train it with `spacy-da train`, or "
                f"take a trained one: nlp.add_pipe({self.name!r}, source=spacy.load(PATH))."
            )
        return self._predictor

    def set_model(self, model: Model) -> None:
        if model.task.name != self.task:
            raise InputError(f"{self.name} needs a model for {self.task}, not {model.task.name}.")
        for view in model.featurizer.views:
            if isinstance(view, View):
                view.bind(self.vocab)
        self._predictor = Predictor(model)
        self._add_strings(self.vocab)

    def _strings(self) -> Iterable[str]:
        """All that the component writes into a Doc."""
        return self.labels

    def _add_strings(self, vocab: Vocab) -> None:
        for string in self._strings():  # they must outlive a memory zone
            vocab.strings.add(string, allow_transient=False)  # type: ignore[call-arg]

    @property
    def labels(self) -> tuple[str, ...]:
        return () if self._predictor is None else tuple(self.crf.task.names(self.crf.labels))

    def annotate(self, docs: Sequence[Doc]) -> None:
        raise NotImplementedError

    def _annotate_own(self, docs: Sequence[Doc]) -> None:
        """Docs of another domain stay as the base pipeline has annotated them."""
        if self.domain == "base" and self.crf.base is None:
            raise InputError(f"{self.name} was trained without --base: its domain cannot be base.")
        if self.domain == "auto":
            docs = self.predictor.in_target_domain(docs)
        if docs and self.domain != "base":
            self.annotate(docs)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate_own([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for docs in _batches(stream, batch_size):
            try:
                self._annotate_own(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def _share_labels(self, docs: Sequence[Doc]) -> None:
        """A Doc may have another vocabulary than the pipeline's."""
        for vocab in {doc.vocab for doc in docs} - {self.vocab}:
            self._add_strings(vocab)

    def initialize(  # type: ignore[override]
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        source: Any = None,
        target: Any = None,
        unlabeled: Any = None,
        method: str = "auto",
        config: Any = None,
        seed: int = 0,
        threads: int = 1,
        match_tokenizer: bool = False,
    ) -> None:
        """Fit the whole model. Corpora are paths or `@readers`; the source defaults to train."""
        from ..training.initialize import fit_component

        corpora = {"source": source, "target": target, "unlabeled": unlabeled}
        options = {"method": method, "config": config, "seed": seed, "threads": threads}
        options["match_tokenizer"] = match_tokenizer
        fit_component(self, nlp or Language(self.vocab), get_examples, corpora, options)

    def _files(self) -> dict[str, bytes]:
        return {} if self._predictor is None else dump_model(self.crf)

    def _load(self, files: dict[str, bytes], where: str) -> None:
        self.set_model(load_model(files, where))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._files())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        try:
            files = dict(srsly.msgpack_loads(data))
        except (ValueError, TypeError):
            raise InputError(f"The bytes given for {self.name} are truncated or altered.") from None
        if files:
            self._load(files, f"the bytes given for {self.name}")
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        files = self._files() or {_UNTRAINED: b""}
        for name in {*FILES, _UNTRAINED} - files.keys():
            (Path(path) / name).unlink(missing_ok=True)
        for name, content in files.items():
            (Path(path) / name).write_bytes(content)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        folder = Path(path)
        files = {name: (folder / name).read_bytes() for name in FILES if (folder / name).is_file()}
        if files or not (folder / _UNTRAINED).exists():
            self._load(files, str(path))
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_predictor": self.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _predictor=None)
        self.from_bytes(state["_predictor"])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocab, self.name), self.__getstate__()


def _batches(stream: Iterable[Doc], max_docs: int) -> Iterator[list[Doc]]:
    docs, size = [], 0
    for doc in stream:
        docs.append(doc)
        size += len(doc)
        if size >= _BATCH_TOKENS or len(docs) >= max_docs:
            yield docs
            docs, size = [], 0
    if docs:
        yield docs
