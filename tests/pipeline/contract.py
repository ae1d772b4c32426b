"""What spaCy expects of a component, as a user's script. Run as: contract.py CHECK FOLDER"""

import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import spacy
from spacy.tokens import Doc, Span

SAVED = Path(__file__).parents[1] / "fixtures" / "format-1"
KINDS = ["pos", "ner", "entity-type", "textcat"]
TEXTS = [f"The kinase binds Myc today. A new bank visits  New York on day{n}." for n in range(40)]
TEXTS[3:3] = ["", " ", "\n\t \n", "IL-2"]


def said(docs):
    def share(item):
        return round(item._.da_probability or 0, 3)

    return [
        (
            [(token.text, token.tag_, share(token)) for token in doc],
            [(entity.text, entity.label_, share(entity)) for entity in doc.ents],
            {label: round(value, 3) for label, value in doc.cats.items()},
        )
        for doc in docs
    ]


def all_four():
    nlp = spacy.blank("xx")
    for kind in KINDS:
        source = spacy.load(SAVED / kind)
        component = nlp.add_pipe(source.pipe_names[0], source=source)
        component.probabilities = kind != "textcat"
    return nlp


def serving(folder):
    before = set(sys.modules)  # Thinc itself imports torch, where that is installed
    spacy.blank("en")
    new = sys.modules.keys() - before
    assert "spacy_da.pipeline.factories" in new
    assert not {"numba", "sklearn", "datasets", "torch"} & new

    nlp = all_four()
    expected = said(nlp.pipe(TEXTS))
    tokens, entities, cats = expected[0]
    assert tokens[1][:2] == ("kinase", "NN") and 0.5 < tokens[1][2] <= 1
    assert [entity[:2] for entity in entities] == [("Myc", "GENE"), ("New York", "CITY")]
    assert all(0.5 < entity[2] <= 1 for entity in entities) and cats.keys() == {"lab", "news"}
    assert not {"sklearn", "datasets"} & sys.modules.keys()
    assert said(map(nlp, TEXTS)) == expected == said(nlp.pipe(TEXTS, batch_size=3))
    for _, component in nlp.pipeline:
        for words in [], [" "], ["\n", " "]:
            doc = Doc(nlp.vocab, words)
            doc.spans["sc"] = [Span(doc, 0, len(doc))]
            assert component(doc) is doc and list(component.pipe([doc, doc])) == [doc, doc]
        assert list(component.pipe([])) == []

    nlp.to_disk(folder)
    settings = {name: {"probabilities": True} for name in nlp.pipe_names[:3]}
    loaded = spacy.load(folder, config={"components": settings})
    rebuilt = spacy.util.load_model_from_config(loaded.config).from_bytes(nlp.to_bytes())
    for copy in loaded, rebuilt, pickle.loads(pickle.dumps(nlp)):
        assert said(copy.pipe(TEXTS)) == expected

    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as threads:
        assert said(threads.map(all_four(), TEXTS * 3)) == expected * 3


def processes(folder):
    import spacy_da

    demo = Path(spacy_da.__file__).parents[1] / "corpora" / "demo"
    trained = spacy_da.train(task="pos", source=demo / "news.tsv", method="baseline", threads=2)
    nlp = all_four()
    nlp.remove_pipe("da_tagger")
    nlp.add_pipe("da_tagger", source=trained, first=True)
    expected = said(nlp.pipe(TEXTS))
    for method in {"fork", "spawn"} & {*multiprocessing.get_all_start_methods()}:
        multiprocessing.set_start_method(method, force=True)
        with nlp.get_pipe("da_ner").predictor._lock:  # as while another thread is tagging
            assert said(nlp.pipe(TEXTS, n_process=2, batch_size=5)) == expected, method


if __name__ == "__main__":
    {"serving": serving, "processes": processes}[sys.argv[1]](Path(sys.argv[2]))
