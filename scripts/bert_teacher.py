"""A teacher like a third party's: it sets `doc.ents` with a transformer, and declares nothing."""

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from spacy_da.data.bio import spans_from_tags

TYPES = {"PER": "PERSON", "ORG": "ORG", "LOC": "GPE"}


class BertEntities:
    def __init__(self, model: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.model = AutoModelForTokenClassification.from_pretrained(model).eval()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs, batch_size: int = 128):
        for batch in minibatch(docs, batch_size):
            for alike in minibatch(sorted(filter(len, batch), key=lambda doc: len(doc.text)), 16):
                self._annotate(alike)
            yield from batch

    def _annotate(self, docs: list[Doc]) -> None:
        words = [[token.text for token in doc] for doc in docs]
        pieces = self.tokenizer(
            words, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            best = self.model(**pieces).logits.argmax(-1).tolist()
        for n, doc in enumerate(docs):
            tags = ["O"] * len(doc)
            # Backwards, so that a word ends with the label of its first piece.
            for word, label in reversed(list(zip(pieces.word_ids(n), best[n], strict=True))):
                if word is not None:
                    tags[word] = self.model.config.id2label[label]
            found = spans_from_tags(tags)
            doc.ents = [Span(doc, i, j, TYPES[kind]) for i, j, kind in found if kind in TYPES]


@Language.factory("bert_entities", default_config={"model": "dslim/bert-base-NER"})
def make_bert_entities(nlp: Language, name: str, model: str) -> BertEntities:
    return BertEntities(model)


def bert_teacher() -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe("bert_entities")
    return nlp
