"""Whatever is written, for any tool, reads back as it was written."""

import csv
import json
import random
import re
import zipfile

import openpyxl
import pytest
from summaries import entities, tagged

from spacy_da.data.records import Mention, Record
from spacy_da.errors import InputError
from spacy_da.formats import WRITE_FORMATS, names, read, write
from spacy_da.formats.known import OUTPUTS
from spacy_da.tasks import TASKS

WORDS = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    '"=A1"',
    "-",
    "'",
    "'s",
    "'=1",
    '"',
    '""',
    ",",
    ";",
    "#",
]
WORDS += ["_x0020_", "a_x005F_b", "_x0041\x01", "\ufffe", "\uffff", "\x1b[1m", "<b>", "&amp;", "\\"]
WORDS += [
    "1-2",
    "007",
    "3.50",
    "TRUE",
    "#N/A",
    "text",
    "label",
    "token",
    "O",
    "🙂",
    "北京",
    "[{",
    ".",
]
WORDS += ["Anna", "went", "to", "Oslo", "in", "May"] * 3
FIELDS = [*names.ANY_LABEL, *names.SENTENCE_ID, *names.WORD, *names.SPANS, *names.DOCUMENT_ID]
FIELDS += ["weights", "spaces", "unknown", "offsets", "answer", "_view_id", "accept", "Comments"]
FIELDS += ["annotations", "annotation_id", "annotator", "id", "data", "meta", "Label", " label"]
FIELDS += ["probability", "row_order", "input_tags", "", "=A1", "a\nb", "what the user said of it"]
VALUES = ["news", "B-LOC", "=1+1", "reject", "accept", "ner", "utf-16", "a\tb\nc", "", 3, 0, None]
VALUES += [["news"], [], [[0, 1, "X"]], {"hashtags": []}, "[{'a' 'b'}]", "_x0020_\ufffe"]
LABELS = {"pos": ["NN", "-LRB-", ",", "''", "VERB"], "textcat": ["good", "=bad", "a#b", "label"]}
LABELS |= {
    "morph": ["Case=Nom|Number=Sing", "_", "PronType=Dem,Rel"],
    "lemma": ["go", ",", "=x", "O"],
}
LABELS |= {"textcat-multilabel": ["good", "=bad", "a#b", "label", "food, drink"]}


def random_record(draw, task, fields, allowed, first):
    words = draw.choices(allowed, k=draw.randint(1, 6))
    labels = LABELS.get(task, ["PER", "cell-line"])
    record = Record.from_words(words, [True] * (len(words) - 1) + [False])
    record.fields = {name: draw.choice(VALUES) for name in fields}
    if (layer := TASKS[task].layer).kind == "words":
        record.set(layer, draw.choices(labels, k=len(words)))
    elif task == "textcat-multilabel":
        record.set(layer, sorted(draw.sample(labels, draw.randint(1 if first else 0, 2))))
    elif task == "textcat":
        record.label = draw.choice(labels)
    else:
        places = list(zip(record.word_starts(), words, strict=True))
        chosen = sorted(draw.sample(places, draw.randint(1, min(2, len(words)))))
        record.mentions = [Mention(at, at + len(word), draw.choice(labels)) for at, word in chosen]
    return record


def content(record):
    labels = record.tags, record.mentions, record.unknown, record.label, record.layers
    return record.text, *labels, record.weight


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_texts_and_labels_read_back(tmp_path, format, task, rounds=25):
    draw = random.Random(0)
    if task.startswith("textcat") and format in ("brat", "tsv", "conll", "pubtator", "bioc"):
        format = "conllu"  # the others have no place for a class, or for spacing
    extension = "" if format == "brat" else (OUTPUTS[format].extensions or ".jsonl").split()[0]
    words = [word for word in WORDS if format != "bioc" or word.isprintable()]  # as XML demands
    for number in range(rounds):
        fields = draw.sample(FIELDS, draw.choice([0, 1, 3, 8]))
        fields += ["weight"] * (format != "jsonl" and number % 5 == 0)  # JSONL keeps it as a weight
        written = [
            random_record(draw, task, fields, words, not n) for n in range(draw.choice([1, 2, 5]))
        ]
        write(written, path := tmp_path / f"{number}{extension}", task, format=format)
        if format == "label-studio":  # the annotator accepts each prediction
            items = json.loads(path.read_text("utf-8"))
            path.write_text(
                json.dumps(
                    [t | {"annotations": t.get("predictions", [{"result": []}])} for t in items]
                )
            )
        if format in ("csv", "tsv"):
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = csv.reader(file) if format == "csv" else (x.split("\t") for x in file)
                cells = (
                    c for row in rows for c in row if format == "csv" or c not in ("-", "-LRB-\n")
                )
                assert not [cell for cell in cells if re.match(r"[=+\-@]", cell)]
        assert list(map(content, read(path, task))) == list(map(content, written)), written


def sentences(count):
    words = ["Anna", "Lee", "left", "New", "York", "today", "."]
    tags = ["NNP", "NNP", "VBD", "JJ", "NN", "RB", "."]
    mentions = [Mention(0, 8, "PER"), Mention(14, 22, "LOC")]
    return [
        Record.from_words([*words, f"w{n}"], tags=[*tags, "X"], mentions=mentions)
        for n in range(count)
    ]


def rewrite(path, change):
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(change(header, rows))


@pytest.mark.parametrize("column", [1, 2])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_sorted_sheet_is_put_back_in_order_or_refused(tmp_path, column, reverse):
    write(written := sentences(12), path := tmp_path / "a.csv", "ner")
    rewrite(path, lambda top, rows: [top, *sorted(rows, key=lambda r: r[column], reverse=reverse)])
    found = list(read(path, "ner"))
    assert ([r.words for r in found], entities(found)) == (
        [r.words for r in written],
        entities(written),
    )
    rewrite(path, lambda top, rows: [row[:3] for row in (top, *rows)])
    with pytest.raises(InputError, match="have been sorted"):
        list(read(path, "ner"))


@pytest.mark.parametrize("task", ["pos", "ner"])
def test_sorted_columns_without_ids_are_refused(tmp_path, task):
    write(sentences(12), path := tmp_path / "a.tsv", task)
    lines = sorted(filter(None, path.read_text().split("\n")), key=lambda line: line.split("\t")[1])
    path.write_text("\n".join(lines))
    with pytest.raises(InputError, match="have been sorted"):
        list(read(path, task))


def test_a_fault_in_a_sorted_sheet_is_placed_in_its_row(refusal):
    sheet = "sentence,token,label,row_order\n1,Oslo,B LOC!,2\n2,Anna,B-PER,3\n1,in,O,1\n"
    assert refusal(sheet, "a.csv").startswith("a.csv:2: ")


def test_sheets_may_be_joined_and_rows_inserted(tmp_path):
    write(written := sentences(3), path := tmp_path / "a.csv", "pos")
    rewrite(path, lambda top, rows: [top, *rows, *rows])
    assert tagged(read(path, "pos")) == tagged(written) * 2
    rewrite(path, lambda top, rows: [top, rows[2], rows[0], ["1", "B.", "NNP"], rows[1]])
    assert tagged(read(path, "pos")) == ["Anna/NNP B./NNP Lee/NNP left/VBD"]


def test_a_column_about_whole_sentences_is_not_the_words_labels(load):
    sheet = "sentence,token,label,tags\n1,Go,VB,news\n1,on,RP,\n2,Stop,VB,travel\n"
    assert tagged(load(sheet, "a.csv", "pos")) == ["Go/VB on/RP", "Stop/VB"]


def test_headings_may_be_written_in_capitals(load):
    sheet = "Sentence,'Token,Label,Row_Order\n1,'=1,SYM,2\n1,Go,VB,1\n"
    assert tagged(load(sheet, "a.csv", "pos")) == ["Go/VB =1/SYM"]


def test_prodigys_answer_does_not_hide_doccanos_entities(tmp_path):
    record = Record("Anna", mentions=[Mention(0, 4, "PER")], fields={"answer": "accept"})
    write([record], tmp_path / "a.jsonl", "ner", format="doccano")
    assert entities(read(tmp_path / "a.jsonl", "ner")) == [["Anna=PER"]]


def test_a_renamed_field_keeps_its_values(tmp_path, caplog):
    write([Record("Fine", label="a", fields={"weight": "72 kg"})], tmp_path / "a.csv", "textcat")
    assert next(read(tmp_path / "a.csv", "textcat")).fields == {"input_weight": "72 kg"}
    assert "`weight` written as `input_weight`: 1" in caplog.text


def test_escapes_survive_the_shared_strings_that_excel_saves(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "label"])
    book.active.append(["SHARED", "a"])
    book.save(tmp_path / "inline.xlsx")
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    part = f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/></Types>'
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    with (
        zipfile.ZipFile(tmp_path / "inline.xlsx") as old,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new,
    ):
        for name in old.namelist():
            text = old.read(name).decode().replace("</Types>", part)
            new.writestr(name, text.replace('"inlineStr"><is><t>SHARED</t></is>', '"s"><v>0</v>'))
        new.writestr(
            "xl/strings.xml", f'<sst xmlns="{space}"><si><t>a_x005F_x0020_b_x000D_c</t></si></sst>'
        )
    assert [record.text for record in read(tmp_path / "a.xlsx", "textcat")] == ["a_x0020_b\rc"]
