"""What training starts from besides corpora, and the settings that each of those brings."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict
from spacy.language import Language

from ..adapt.settings import Count, Positive, explained, merged, shipped
from ..errors import InputError
from ..starts.encoder.view import require_transformers
from ..tasks import Task


class EncoderSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    student: str  # the recipe for --distill
    length: Positive  # of a state, which sets its say against the sparse features
    max_source: Count  # tokens, where the target has labels
    max_source_alone: Count
    max_unlabeled: Count


@dataclass(frozen=True)
class Start:
    base: Any = None  # a pipeline, or its name or folder
    encoder: str | os.PathLike[str] | None = None
    distill: bool = False
    lexicon: Any = None
    user_config: Mapping[str, Any] = field(default_factory=dict)

    def check(self, task: Task, has_text: bool) -> None:
        if self.distill and self.encoder is None:
            raise InputError("--distill needs a model to learn from: add --encoder MODEL.")
        if self.distill and not has_text:
            raise InputError("--distill needs text for the encoder to label: add --unlabeled PATH.")
        if self.encoder is None and "encoder" in self.user_config:
            raise InputError("The settings under [encoder] need --encoder MODEL.")
        if self.encoder is not None:
            require_transformers()
            self.encoder_settings(task)

    @property
    def encoder_name(self) -> str:
        """A folder is made absolute, so that the pipeline finds it from anywhere."""
        folder = Path(self.encoder or "").expanduser()
        return str(folder.resolve()) if folder.is_dir() else os.fspath(self.encoder or "")

    def arguments(self) -> dict[str, Any]:
        """For the pipeline's meta. Lexicons are among its inputs."""
        base = self.base
        if isinstance(base, Language):
            base = f"{base.lang}_{base.meta['name']}"
        encoder = self.encoder and self.encoder_name
        return {"base": base and os.fspath(base), "encoder": encoder, "distill": self.distill}

    def _layered(self, task: Task, with_encoder: bool) -> dict[str, Any]:
        config: dict[str, Any] = {}
        if self.base is not None:
            config = merged(config, shipped("starts", "base"))
        if with_encoder:
            config = merged(config, shipped("starts", f"encoder-{task.name}"))
        return merged(config, self.user_config)

    def config(self, task: Task, student: bool = False) -> dict[str, Any]:
        """The user's settings, over those that suit this start."""
        layered = self._layered(task, self.encoder is not None and not student)
        return {key: value for key, value in layered.items() if key != "encoder"}

    def encoder_settings(self, task: Task) -> EncoderSettings:
        with explained("encoder."):
            return EncoderSettings.model_validate(self._layered(task, True)["encoder"])
