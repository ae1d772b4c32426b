"""Russian PUD, news to Wikipedia, beside CRFsuite. The corpora come from the catalogue."""

from pairs import print_header, print_row
from peer import Peer

import spacy_da
from spacy_da.formats import read

source, gold = (list(read(f"corpus:pud-ru-{name}", "pos")) for name in ("news", "wiki/test"))
print_header("tagger", "on tokens", "from raw text")
for algorithm in ("lbfgs", "ap"):
    print_row(f"CRFsuite, {algorithm}", 100 * Peer("pos", source, algorithm).score(gold), "")
for method, text in [("baseline", None), ("auto", read("corpus:pud-ru-wiki", "pos"))]:
    raw = text and [record.text for record in text]
    nlp = spacy_da.train(task="pos", source=source, unlabeled=raw, method=method, lang="ru")
    result = spacy_da.evaluate(nlp, gold)
    print_row(method, 100 * result["score_on_tokens"], 100 * result["score"])
