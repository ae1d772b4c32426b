import pytest

from spacy_da.errors import InputError
from spacy_da.formats import ReadOptions, read


@pytest.fixture
def load(tmp_path):
    """Save the content under this name, exactly as given, and read it."""

    def load(content, name="data.tsv", task="ner", labelled=True, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read(path, task, labelled=labelled, options=ReadOptions(**options)))

    return load


@pytest.fixture
def refusal(load, tmp_path):
    """The message that refuses the content, without the folder before the file's name."""

    def refusal(*arguments, **options):
        with pytest.raises(InputError) as caught:
            load(*arguments, **options)
        return str(caught.value).replace(str(tmp_path), "").lstrip("/\\")

    return refusal
