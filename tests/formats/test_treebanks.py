"""CoNLL-U, bracketed trees, and words joined to their tags."""

import io

import pytest
from summaries import entities, tagged

from spacy_da.formats import write


def conllu(*rows):
    """Each row is: id, form, UPOS, XPOS and MISC."""
    pattern = "{}\t{}\t_\t{}\t{}\t_\t_\t_\t_\t{}\n"
    return "".join(pattern.format(*row.split()) for row in rows) + "\n"


SENTENCE = "# sent_id = s1\n# weight = 2\n" + conllu(
    "1-2 Don't _ _ _",
    "1 Do AUX VBP _",
    "2 n't PART RB _",
    "2.1 you PRON PRP _",
    "3 go VERB VB SpaceAfter=No",
    "4 # SYM NFP _",
)


@pytest.mark.parametrize("name", ["a.conllu", "A.CONLLU", "a.txt"])
def test_conllu_ranges_empty_nodes_and_spaces(load, name, caplog):
    (record,) = load(SENTENCE, name, "pos")
    assert tagged([record]) == ["Do/AUX n't/PART go/VERB #/SYM"]
    assert (record.text, record.weight, record.fields) == ("Don't go#", 2, {"sent_id": "s1"})
    assert "empty nodes skipped: 1" in caplog.text


def test_conllu_xpos_by_option_or_where_upos_is_empty(load):
    assert load(SENTENCE, "a.conllu", "pos", column="xpos")[0].tags == ["VBP", "RB", "VB", "NFP"]
    assert load(conllu("1 a _ DT _"), "a.conllu", "pos")[0].tags == ["DT"]


@pytest.mark.parametrize(("whole", "first", "second"), [("du", "de", "le"), ("ao", "a", "o")])
def test_a_contraction_is_one_token_with_its_first_tag(load, whole, first, second):
    rows = f"1-2 {whole} _ _ _", f"1 {first} ADP ADP _", f"2 {second} DET DET _", "3 vin X X _"
    content = f"# text = {whole} vin\n" + conllu(*rows)
    records = load(content, "a.conllu", "pos")
    assert tagged(records) == [f"{whole}/ADP vin/X"]
    write(records, output := io.StringIO(), "pos", format="conllu")
    assert output.getvalue() == content


def test_words_that_a_tokenizer_can_cut_apart_keep_their_range(load):
    rows = "1-2 don't _ _ SpaceAfter=No", "1 do AUX AUX _", "2 n't PART PART _", "3 ! X X _"
    content = "# text = don't!\n" + conllu(*rows)
    write(load(content, "a.conllu", "pos"), output := io.StringIO(), "pos", format="conllu")
    assert output.getvalue() == content


def test_conllu_entities_in_misc(load):
    content = conllu("1 a X _ NE=B-X|SpaceAfter=No", "2 b X _ ner=I-X", "3 c X _ _")
    assert entities(load(content, "a.conllu")) == [["ab=X"]]


def test_conllu_plus(load):
    content = "# global.columns = ID FORM NER\n1\ta\tB-X\n2\tb\t_\n"
    assert entities(load(content, "a.conllup", column="ner")) == [["a=X"]]


@pytest.mark.parametrize("name", ["a.mrg", "a.txt"])
def test_trees(load, name, caplog):
    content = (
        "*x* licence *x*\n( (S (NP-SBJ (-NONE- *) )\n\n  (VP (VB Add)\n (CD 1\\/2) )))\n"
        "(ROOT (X (-LRB- -LRB-) (NN a)))\n"
    )
    assert tagged(load(content, name, "pos")) == ["Add/VB 1/2/CD", "(/-LRB- a/NN"]
    assert "traces skipped: 1" in caplog.text


def test_words_with_their_tags(load):
    lines = ["and/or/CC 1/2/CD //SYM", "Go/VB ./."]
    assert tagged(load("\r\n".join(lines), "a.txt", "pos")) == lines
    assert tagged(load("a_b_NN is_VBZ\n", "a.txt", "pos")) == ["a_b/NN is/VBZ"]
    assert entities(load("a/B-X b/I-X c/O\n", "a.txt")) == [["a b=X"]]
    chunked = "======\n\n[ The/DT dog/NN ]\nran/VBD\n\n[ It/PRP ]\n"
    assert tagged(load(chunked, "a.pos", "pos")) == ["The/DT dog/NN ran/VBD", "It/PRP"]


def test_spacy_iob(load):
    content = "a|DT|O ||SYM|O b|NN|I-X\n"
    assert tagged(load(content, "a.iob", "pos")) == ["a/DT |/SYM b/NN"]
    assert entities(load(content, "a.iob")) == entities(load("a|O b|I-X", "a.iob")) == [["b=X"]]
