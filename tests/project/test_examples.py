import pytest
import update

import rulegen


@pytest.mark.parametrize("example", [*update.LEARNED, *update.WRITTEN])
def test_examples_are_current(example):
    for path, text in update.files_of(example):
        assert path.read_text("utf-8") == text, "run: python examples/update.py"


def test_every_example_is_listed_and_tidy(examples, cli):
    paths = sorted(examples.glob("*/*.rules"))
    assert paths == sorted(examples / f"{example}.rules" for example in [*update.LEARNED, *update.WRITTEN])
    cli("fmt", "--check", *paths)
    assert all(rulegen.load(path).check().ok for path in paths)
