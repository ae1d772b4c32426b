import pytest
from fixtures.toy import for_task

from spacy_da.data.records import Mention, Record
from spacy_da.tasks import TASKS

WORDS, SPACES = ["Ada", "saw", "New", "York", "."], [True, True, True, False, False]
MENTIONS = [Mention(0, 3, "PER"), Mention(8, 16, "LOC")]
TAGS = ["PROPN", None, "PROPN", "PROPN", "PUNCT"]


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_labels_and_items_go_back_into_a_record(task):
    gold = Record.from_words(WORDS, SPACES, tags=TAGS, mentions=MENTIONS, label="travel")
    [gold] = for_task([gold], task.name)
    bare = Record.from_words(WORDS, SPACES, mentions=[Mention(*m[:2]) for m in MENTIONS])
    assert task.items(gold) and not task.items(bare)
    for copy in (task.decoded(bare, task.tags(gold)), task.with_items(bare, task.items(gold))):
        assert (task.tags(copy), task.items(copy)) == (task.tags(gold), task.items(gold))
    assert not task.items(bare)
