"""Tables that are already in memory."""

import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rulegen
from rulegen.tables import ReadOptions, read_inputs, read_table, training

LATE = datetime(2024, 1, 31, 23, 30, tzinfo=timezone(timedelta(hours=-8)))
COLUMNS = {"n": [1.5, None], "t": ["12", None], "b": [True, None], "d": [date(2024, 1, 31), None]}
RULES = rulegen.parse('input n: number input t: category decide y if n > 1 and t = "ab" then 1 else 0')


def cells(table):
    return (
        pl.DataFrame(dict(table.columns)).fill_nan(None).cast({pl.Datetime: pl.Date}).to_dict(as_series=False)
    )


@pytest.mark.parametrize(
    "table",
    [
        COLUMNS,
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pl.DataFrame(COLUMNS).to_dicts(),
        pl.DataFrame(
            COLUMNS | {"n": [Decimal("1.5"), None], "t": pl.Series(["12", ""], dtype=pl.Categorical)}
        ),
        pa.table(COLUMNS),
        pa.table(COLUMNS).to_reader(),
        pd.DataFrame(COLUMNS, index=[7, 7]),
        pd.DataFrame(COLUMNS, dtype=object),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pa.table(COLUMNS).to_pandas(types_mapper=pd.ArrowDtype),
        pd.DataFrame(COLUMNS | {"t": pd.Categorical(["12", None], ["unused", "12"]), "d": [LATE, None]}),
        COLUMNS | {"d": [LATE, None], "n": np.ma.array([1.5, 9], mask=[0, 1])},
    ],
)
def test_every_library_gives_the_same_columns(table):
    read = read_table(table)
    assert cells(read) == COLUMNS
    assert (read.coded["t"].codes.tolist(), read.coded["t"].levels) == ([0, -1], ("12",))


SIZES = ["small", "medium", "large"]
ORDERED = pd.DataFrame({"c": pd.Categorical(["large", None, "small"], SIZES, ordered=True)})
CUT = pd.cut([50, np.nan, 7], [0, 5, 10, 100])


@pytest.mark.parametrize(
    ("table", "order"),
    [
        (ORDERED, SIZES),
        (pa.table(ORDERED), SIZES),
        (pl.DataFrame({"c": ["large", None, "small"]}, {"c": pl.Enum(SIZES)}), SIZES),
        (pd.DataFrame({"c": CUT}), ["(0, 5]", "(5, 10]", "(10, 100]"]),
        ({"c": np.asarray(CUT)}, ["(5.0, 10.0]", "(10.0, 100.0]"]),
    ],
)
def test_an_order_comes_with_the_column(table, order):
    read = read_table(table)
    assert (read.facts["c"].order, read.coded["c"].codes.tolist()) == (tuple(order), [1, -1, 0])
    assert read_table(table, target="c").coded["c"].levels[-1] == order[-1]


def test_numbers_may_be_given_an_order():
    read = read_table({"c": np.array([1, np.nan, 3])}, ReadOptions(ordered={"c": [3, 2, 1]}))
    assert (read.facts["c"].order, read.coded["c"].codes.tolist()) == (("3", "2", "1"), [1, -1, 0])


def test_other_categories_have_no_order():
    assert read_table(pd.DataFrame({"c": pd.Categorical(SIZES)})).facts["c"].order == ()


def test_an_array_has_numbered_columns():
    assert cells(read_table(np.array([[1, "a"], [2.5, None]], object))) == {"x0": [1, 2.5], "x1": ["a", None]}


@pytest.mark.parametrize("library", [pl, pd])
def test_numbers_are_not_copied(library):
    frame = library.DataFrame({"n": np.arange(9.0), "t": ["a"] * 9})
    assert np.shares_memory(read_table(frame, target="t").columns["n"].to_numpy(), frame["n"].to_numpy())


def test_predict_touches_only_its_inputs():
    class Untouchable(list):
        def __iter__(self):
            raise AssertionError

    table = {"N": [2, 2], "t": ["ab", "AB"], "other": Untouchable([0, 0])}
    assert RULES.predict(table).tolist() == [1, 1]
    assert RULES.predict(table, exact_text=True).tolist() == [1, 0]
    assert read_inputs(table, RULES.program).row(1) == {"n": 2, "t": "AB"}


def test_pandas_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None; import pandas as pd;"
        "from rulegen.tables import read_table;"
        "frame = pd.DataFrame({'t': ['a', None], 'n': pd.array([1, None]), "
        "'c': pd.Categorical(['b', None])});"
        "print([column.to_list() for column in read_table(frame).columns.values()])"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout == "[['a', None], [1, None], ['b', None]]\n", printed.stderr


def test_columns_that_rules_cannot_use_are_left_out(monkeypatch):
    monkeypatch.setattr(training, "_ID_SAMPLE_ROWS", 2)
    frame = {"list": [[1], [2], [3]], "mixed": [1, "a", 2], "id": ["a", "b", "c"], "n": [1, 2, 3]}
    table = read_table(frame)
    assert list(table.columns) == ["n"]
    assert len(table.notes) == 3
    assert "id" in read_table(frame, categorical=["id"]).columns


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.zeros(3), r"shape \(3,\) is not a table"),
        (None, "not a table"),
        ({"n": 1, "t": "a"}, "predict_one"),
        ({"n": [1], "t": []}, "differ in length"),
        (pd.DataFrame([[1, 2]], columns=["n", "n"]), "both named 'n'"),
        ({"N": [1], "n ": [1], "t": ["a"]}, "could be column 'N' or 'n '"),
    ],
)
def test_what_is_no_table_is_refused(table, message):
    with pytest.raises(rulegen.TableError, match=message):
        RULES.predict(table)
