import random
import weakref

import pytest
import spacy
from fixtures.toy import for_task

import spacy_da
from spacy_da.analysis.selection import distinct_sample
from spacy_da.cli import main
from spacy_da.data.records import Mention, Record
from spacy_da.formats import read, write
from spacy_da.tasks import TASKS

KNOWN, NEW = ["Ann", "ink", "Bob", "jam"], ["p53", "x-2", "9q", "Z_Z"]


@pytest.fixture(scope="module")
def models(corpus):
    return {
        t: spacy_da.train(task=t, source=for_task(corpus(KNOWN, 200), t), method="baseline")
        for t in TASKS
    }


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["suggest", *map(str, arguments)])
    return stop.value.code


@pytest.mark.parametrize("task", TASKS)
def test_doubtful_examples_come_first_and_differ(models, corpus, task):
    pool = corpus(KNOWN, 160) + corpus(NEW, 40, 1)
    names = {doc[2].text for doc in spacy_da.suggest(models[task], pool, 10)}
    assert len(names & set(NEW)) >= 3


def test_a_common_new_word_beats_a_rare_one(models, corpus):
    pool = corpus(["p54"], 1) + corpus(["p53"], 30) + corpus(KNOWN, 100)
    assert spacy_da.suggest(models["pos"], pool, 1)[0][2].text == "p53"


def test_the_entity_rate_stays_near_the_pools(corpus):
    chance = random.Random(0)
    plain = [Record.from_words(f"we saw it on day {k}".split(), mentions=[]) for k in range(600)]
    model = spacy_da.train(task="ner", source=corpus(KNOWN, 200) + plain, method="baseline")
    names = ["".join(chance.choices("ABCabc", k=3)).title() for _ in range(30)]
    docs = spacy_da.suggest(model, corpus(names, 200) + plain, 40)
    assert 0.1 <= sum(doc[2].text != "it" for doc in docs) / 40 <= 0.4  # a quarter in the pool


@pytest.mark.parametrize(
    ("task", "name"),
    [*((task, "todo.jsonl") for task in TASKS), ("pos", "todo.tsv"), ("ner", "todo.tsv")],
)
def test_the_output_can_be_trained_on(models, corpus, tmp_path, task, name):
    pool, text = for_task(corpus(KNOWN, 30), task), tmp_path / "text.jsonl"
    marked = task == "entity-type"
    bare = [
        Record(r.text, mentions=[Mention(*r.mentions[0][:2])] if marked else None) for r in pool
    ]
    write(bare, text, task)
    models[task].to_disk(tmp_path / "model")
    assert not run(tmp_path / "model", text, "-n", 7, "--output", tmp_path / name)
    written, gold = list(read(tmp_path / name, task)), {r.text: TASKS[task].items(r) for r in pool}
    assert len({record.text for record in written}) == 7
    assert all(TASKS[task].items(record) == gold[record.text] for record in written)
    spacy_da.train(task=task, source=pool, target=tmp_path / name, method="fine-tune")


def test_repeats_count_once(models, caplog):
    docs = spacy_da.suggest(models["ner"], [Record("we met  Ann"), Record("no")] * 9, 5)
    assert sorted(doc.text for doc in docs) == ["no", "we met  Ann"]
    assert "only 2 new, distinct" in caplog.text


def test_the_sample_is_even_and_bounded():
    class Tracked(Record):
        __hash__ = object.__hash__

    alive, sizes = weakref.WeakSet(), []

    def stream():
        for n in range(20_000):
            alive.add(record := Tracked(f"{n:05}"))
            sizes.append(len(alive))
            yield record

    numbers = [int(record.text) for record in distinct_sample(stream(), 2000, 1, 0)]
    assert len(numbers) == 400 and max(sizes) <= 402
    assert sum(n < 10_000 for n in numbers) == pytest.approx(200, abs=30)


def test_mistakes(models, tmp_path):
    text = tmp_path / "text.jsonl"
    text.write_text('{"text": "we met Ann"}\n')
    models["entity-type"].to_disk(tmp_path / "model")
    assert "same file as the input" in run(tmp_path / "model", text, "-o", text)
    assert "-n must be" in run(tmp_path / "model", text, "-n", 0)
    assert "marks no mentions" in run(tmp_path / "model", text)
    with pytest.raises(spacy_da.InputError, match="name the task"):
        spacy_da.suggest(None, text)
    assert "name the text" in run(tmp_path / "model")
    with pytest.raises(spacy_da.InputError, match="no examples"):
        spacy_da.suggest(models["pos"], [])


@pytest.mark.parametrize("task", TASKS)
def test_the_first_round_needs_no_model(corpus, tmp_path, task):
    pool = corpus(KNOWN, 30)
    write(pool, tmp_path / "text.jsonl", "entity-type")
    assert not run(tmp_path / "text.jsonl", "--task", task, "-n", 5, "-o", tmp_path / "todo.jsonl")
    texts = {record.text for record in read(tmp_path / "todo.jsonl", task, labelled=False)}
    assert len(texts) == 5 and texts < {record.text for record in pool}


def test_any_pipeline_supplies_the_first_labels():
    base = spacy.blank("en")
    base.add_pipe("entity_ruler").add_patterns([{"label": "WHO", "pattern": "Ann"}])
    (doc,) = spacy_da.suggest(base, ["we met Ann"], 1, task="ner")
    assert [(entity.text, entity.label_) for entity in doc.ents] == [("Ann", "WHO")]


def test_what_is_labelled_is_never_offered_nor_replaced(corpus, tmp_path):
    pool, done = corpus(KNOWN, 12), tmp_path / "todo.jsonl"
    write(pool[:5], done, "ner")
    model = spacy_da.train(tmp_path / "model", task="ner", target=done, method="baseline")
    texts = [record.text.replace(" ", "  ") for record in pool]
    docs = spacy_da.suggest(model, texts, 12, exclude=pool[5:8])
    assert sorted(doc.text for doc in docs) == sorted(texts[8:])
    write(pool, tmp_path / "text.jsonl", "ner")
    assert "trained on" in run(tmp_path / "model", tmp_path / "text.jsonl", "-o", done)


def test_sentences_are_picked_out_of_documents_with_their_place(models, tmp_path):
    text = "A title\r\n\r\nWe met Ann on\r\nday 3.  We saw J. Doe. We made jam.\r\n"
    (file := tmp_path / "a.txt").write_bytes(text.encode())
    done = ["It rained . We made jam ."]
    docs = spacy_da.suggest(models["ner"], file, 9, sentences=True, format="document", exclude=done)
    assert {doc.text for doc in docs} == {"A title", "We met Ann on\r\nday 3.", "We saw J. Doe."}
    for doc in docs:
        assert doc.user_data["origin_file"] == str(file)
        assert text[doc.user_data["origin_start"] :].startswith(doc.text)


def test_a_transcript_is_cut_into_short_passages_outside_its_names():
    talk = " ".join(f"and then we met ann{n} lee smith near lake tahoe" for n in range(70))
    lines = "\n".join(f"speaker{n} " + "bla " * 20 + "done" for n in range(9))
    sentence = "It was " + "very , " * 35 + "long."
    texts = [talk, lines, sentence]
    passages = [doc.text for doc in spacy_da.suggest(None, texts, 99, task="ner", sentences=True)]
    passages.remove(sentence)
    assert all(10 <= len(passage.split()) <= 60 for passage in passages)
    assert {passage.split()[-1] for passage in passages} <= {"and", "then", "tahoe", "done"}
    assert sorted(" ".join(passages).split()) == sorted(f"{talk} {lines}".split())


@pytest.mark.parametrize(("universal", "tag"), [(False, "NNS"), (True, "NOUN")])
def test_another_pipeline_offers_either_of_its_tag_sets(universal, tag):
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "dogs"}]], {"TAG": "NNS", "POS": "NOUN"})
    (doc,) = spacy_da.suggest(nlp, ["dogs"], 1, task="pos", universal=universal)
    assert doc[0].tag_ == tag
