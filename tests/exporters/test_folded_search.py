"""SQL can only lower the case, which is less than folding it."""

import pytest

import rulegen


@pytest.mark.parametrize("word", ["straße", "οδος", "Straße"])
def test_a_word_that_folds_to_other_letters_is_found(word):
    rules = rulegen.parse(f'input memo: text decide y if memo contains "{word}" then "hit" else "miss"')
    cells = {"memo": [word, f"x{word} y", word.title(), word.upper(), "other"]}
    assert rules.predict(cells).tolist() == ["hit"] * 4 + ["miss"]
    assert rules.verify(cells, to="sql").ok
