import numpy as np
import polars as pl
import pytest

from rulegen.interpreter import dictionary


@pytest.mark.parametrize("slot_bits", [2, 20])
@pytest.mark.parametrize("values", [0, 1, 300, 70_000])
def test_every_cell_comes_back_even_if_values_share_a_slot(values, slot_bits, monkeypatch):
    monkeypatch.setattr(dictionary, "_MOST_SLOT_BITS", slot_bits)
    texts = [None, "", "a" * 40, "a" * 41, *map(str, range(values))][:values]
    cells = [texts[at] for at in np.random.default_rng(0).integers(values or 1, size=3 * values)]
    indices, distinct = dictionary.dictionary_encode(pl.Series(cells, dtype=pl.String))
    assert [distinct[at] for at in indices] == cells
    assert len(distinct) == len(set(cells))
