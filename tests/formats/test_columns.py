import gzip

import pytest
from summaries import entities, tagged

WORDS = [["Zoë", "Smith", "left", "Paris", "."], ["It", "rained"]]
ENTITIES = [["Zoë Smith=PER", "Paris=LOC"], []]
TAGGED = ["Zoë/NNP Smith/NNP left/VBD Paris/NNP ./.", "It/PRP rained/VBD"]
NER = "Zoë\tB-PER\nSmith\tI-PER\nleft\tO\nParis\tB-LOC\n.\tO\n\nIt\tO\nrained\tO\n\n"
POS = "Zoë\tNNP\nSmith\tNNP\nleft\tVBD\nParis\tNNP\n.\t.\n\nIt\tPRP\nrained\tVBD\n\n"
BOTH = (
    "Zoë NNP B-NP B-PER\nSmith NNP I-NP I-PER\nleft VBD B-VP O\nParis NNP B-NP B-LOC\n. . O O\n\n"
    "It PRP B-NP O\nrained VBD B-VP O\n\n"
)


def each_row(change):
    return lambda text: "\n".join(line and change(line) for line in text.split("\n"))


def with_ids(pattern, separator="\t"):
    def change(text):
        blocks = enumerate(text.strip().split("\n\n"), 1)
        rows = [pattern.format(n) + "\t" + row for n, block in blocks for row in block.split("\n")]
        return "\n".join(rows).replace("\t", separator)

    return change


FORMS = {
    "as it is": lambda text: text,
    "spaces": lambda text: text.replace("\t", " "),
    "aligned with spaces": each_row(lambda row: "{:10}{}".format(*row.split())),
    "two tabs": lambda text: text.replace("\t", "\t\t"),
    "space for one tab": lambda text: text.replace("left\t", "left "),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "BOM in mid-file": lambda text: "\ufeff" + text.replace("It", "\ufeffIt"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing no-break space": lambda text: text.replace("\nleft", "\xa0\nleft"),
    "indented": each_row(lambda row: "  " + row),
    "many blank lines": lambda text: "\n\n" + text.replace("\n\n", "\n\n\n \n\t\n"),
    "no final line break": str.rstrip,
    "DOCSTART alone": lambda text: "-DOCSTART-\n\n" + text,
    "DOCSTART with filler": lambda text: "-DOCSTART- -X- -X- O\n" + text + "-DOCSTART-\tO\n",
    "comments": lambda text: "# made in May\n# id = 1\n" + text.replace("It", "# id = 2\nIt"),
    "comment as wide as a row": lambda text: "# first\n" + text.replace("\t", " "),
    "header": lambda text: "token\tlabel\n" + text,
    "header in capitals": lambda text: "WORD\tTAG\n" + text,
    "header repeated": lambda text: "Word\tTag\n" + text.replace("It", "Word\tTag\nIt"),
    "header in German": lambda text: "Wort\tEtikett\n" + text,
    "header half known": lambda text: "WORT\tTAG\n" + text,
    "header of several words": lambda text: "Token\tGold standard\n" + text,
    "title above header": lambda text: "My corpus\t\n\t\ntoken\ttag\n" + text,
    "notes column": lambda text: "token\ttag\tnotes\n" + text.replace("\nleft", "\tsure?\nleft"),
    "empty first column": each_row(lambda row: "\t" + row),
    "row numbers": each_row(lambda row: f"{len(row) % 2}\t{row}"),
    "labels first": each_row(lambda row: "\t".join(row.split()[::-1])),
    "Excel CSV": lambda text: ("token\ttag\n" + text).replace("\n\n", "\n\t\n").replace("\t", ","),
    "semicolon CSV": lambda text: text.replace("\n\n", "\n\t\n").replace("\t", ";"),
    "Excel's sep line": lambda text: "sep=;\n" + ("token\ttag\n" + text).replace("\t", ";"),
    "all quoted": each_row(lambda row: '"{}","{}"'.format(*row.split())),
    "sentence ids": lambda text: "Sentence #,Word,Tag\n" + with_ids("Sentence: {}", ",")(text),
    "sentence ids, no header": with_ids("s{}"),
    "sentence numbers, no header": with_ids("{}"),
}


@pytest.mark.parametrize("name", ["data.txt", "DATA.TSV", "data.conll"])
@pytest.mark.parametrize("form", FORMS)
def test_saved_and_typed_forms(load, form, name):
    records = load(FORMS[form](NER), name)
    assert [record.words for record in records] == WORDS
    assert entities(records) == ENTITIES
    assert tagged(load(FORMS[form](POS), name, "pos")) == TAGGED


@pytest.mark.parametrize("form", FORMS)
def test_labelled_file_as_text_to_tag(load, form):
    records = load(FORMS[form](NER), labelled=False)
    assert [(record.words, record.mentions) for record in records] == [(w, None) for w in WORDS]


@pytest.mark.parametrize(
    "tags",
    [
        "B-X I-X O B-X B-Y",
        "I-X I-X O I-X I-Y",
        "B-X E-X O S-X S-Y",
        "B-X L-X O U-X U-Y",
        "B_X I_X O B_X B_Y",
    ],
)
def test_schemes(load, tags):
    rows = "".join(f"{word}\t{tag}\n" for word, tag in zip("abcde", tags.split(), strict=True))
    assert entities(load(rows)) == [["a b=X", "d=X", "e=Y"]]


def test_bare_types_and_bare_prefixes(load):
    assert entities(load("a\tPERSON\nb\tPERSON\nc\tO\n")) == [["a b=PERSON"]]
    assert entities(load("a\tB\nb\tI\nc\tO\n")) == [["a b=ENTITY"]]


@pytest.mark.parametrize("separator", ["\t", " "])
def test_tokens_that_start_with_a_hash(load, separator):
    content = "#\tO\n#tag\tB-X\n\n#tag\tB-X\n#\tO\n".replace("\t", separator)
    assert [record.words for record in load(content)] == [["#", "#tag"], ["#tag", "#"]]


def test_space_and_quotes_inside_tokens(load):
    content = '"\tO\nNew York\tB-LOC\n1\xa0000\tO\nis\tO\n"\tO\n'
    (record,) = load(content)
    assert record.words == ['"', "New York", "1\xa0000", "is", '"']
    assert entities([record]) == [["New York=LOC"]]


def test_punctuation_as_a_spreadsheet_quotes_it(load):
    assert tagged(load('word,tag\n"""",``\nHi,UH\n",",","\n', "a.csv", "pos")) == ['"/`` Hi/UH ,/,']


def test_sentence_id_on_first_row_only(load):
    content = "Sentence #,Word,POS,Tag\nSentence: 1,a,DT,O\n,b,NN,B-X\nSentence: 2,c,NN,O\n"
    assert tagged(load(content, "a.csv", "pos")) == ["a/DT b/NN", "c/NN"]
    assert entities(load(content, "a.csv")) == [["b=X"], []]


def test_tokens_that_resemble_a_header(load):
    assert tagged(load("Der\tART\nText\tNE\n", task="pos")) == ["Der/ART Text/NE"]
    assert tagged(load("Word\tNN\ntag\tNN\n", task="pos")) == ["Word/NN tag/NN"]


def test_the_task_or_an_option_chooses_the_column(load):
    assert tagged(load(BOTH, "a.txt", "pos")) == TAGGED
    assert entities(load(BOTH, "a.txt")) == entities(load(BOTH, "a.txt", column="-1")) == ENTITIES
    assert entities(load(BOTH, "a.txt", column="3"))[1] == ["It=NP", "rained=VP"]
    assert tagged(load("word\tA\tB\nx\tN\tV\n", task="pos", column="b")) == ["x/V"]


def test_one_column_is_tokens_to_tag(load):
    content = "\n\n".join(map("\n".join, WORDS)) + "\n"
    for name in ("a.tsv", "a.txt"):
        assert [record.words for record in load(content, name, labelled=False)] == WORDS
    table = "sentence_id,word\n1,a\n1,b\n2,c\n"
    assert [record.text for record in load(table, "a.csv", labelled=False)] == ["a b", "c"]


def test_unknown_labels(load):
    assert load("a\tDT\nb\t???\nc\t_\nd\t?\n", task="pos")[0].tags == ["DT", None, None, "?"]
    (record,) = load("a\tB-X\nb\t-\nc\t-\nd\tO\n", unknown="-")
    assert entities([record]) == [["a=X"]]
    assert [record.text[a:b] for a, b, _ in record.unknown] == ["b c"]


def test_label_map(load, caplog):
    renamed = load(NER, label_map={"PER": "PERSON", "LOC": "O"})
    assert entities(renamed) == [["Zoë Smith=PERSON"], []]
    assert "mapped to O dropped: 1" in caplog.text
    assert load(POS, task="pos", label_map={"VBD": "V", "PRP": "???"})[1].tags == [None, "V"]


def test_weights(load):
    assert [record.weight for record in load("# weight = 2.5\n" + NER)] == [2.5, 1]


def test_repairs_and_doubts_are_reported(load, caplog):
    load("My corpus\t\ntoken\ttag\nI\tPRP\nVitamin C\nb\tNN\nc\tnn\n", task="pos")
    assert "rows with a space for a tab: 1" in caplog.text
    assert "title rows skipped: 1" in caplog.text
    assert "--map nn=NN" in caplog.text


def test_gzip_and_other_encodings(load):
    assert entities(load(gzip.compress(NER.encode()), "a.tsv.GZ")) == ENTITIES
    for encoding in ("utf-16", "cp1252"):
        assert entities(load(NER.encode(encoding), encoding=encoding)) == ENTITIES


def test_sentences_and_line_numbers_across_reading_chunks(load):
    gaps = ["\n" * (1 + index % 3) for index in range(9000)]
    content = "".join(f"w{index}\tO\n" * (1 + index % 4) + gap for index, gap in enumerate(gaps))
    lines = content.split("\n")
    records = load(content)
    assert [record.words for record in records] == [[f"w{i}"] * (1 + i % 4) for i in range(9000)]
    for record in records[1:]:
        number = int(record.origin.rpartition(":")[2])
        assert lines[number - 2 : number] == ["", f"{record.words[0]}\tO"]


def test_a_header_may_call_the_words_text_and_the_texts_words(load):
    assert tagged(load("text\tlabel\n" + POS, task="pos")) == TAGGED
    assert [record.words for record in load("text\tlabel\n" + POS, labelled=False)] == WORDS
    records = load("word,label\ngood,pos\nbad,neg\n", "a.csv", "textcat")
    assert [(record.text, record.label) for record in records] == [("good", "pos"), ("bad", "neg")]
