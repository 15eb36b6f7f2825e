"""A cell means the same alone, as text, and in a column of any type from any library."""

import math
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rulegen
from rulegen import TableError
from rulegen.interpreter import binding
from rulegen.interpreter.binding import bind_column
from rulegen.interpreter.inputs import CellReader
from rulegen.interpreter.numbering import as_number
from rulegen.model import Input, Type

BLANKS = [None, "", math.nan, np.float32("nan"), Decimal("NaN"), pd.NA, pd.NaT, np.datetime64("NaT", "s")]
DAY = date(2024, 1, 5)
LATE = datetime(2024, 1, 5, 23, 30, tzinfo=timezone(timedelta(hours=-8)))
NUMBER = rulegen.parse('input x: number decide y if x is missing then "?" if x <= 2 then "a" else "b"')
INTEGER = rulegen.parse('input x: category decide y if x is missing then "?" if x = 2 then "a" else "b"')
TEXT = rulegen.parse('input x: category decide y if x is missing then "?" if x = "é" then "a" else "b"')
BOOLEAN = rulegen.parse('input x: boolean decide y if x is missing then "?" if x then "a" else "b"')
DATE = rulegen.parse('input x: date decide y if x is missing then "?" if x <= 2024-01-05 then "a" else "b"')
WIDTHS = [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)] + ["Float32", "Float64"]
MOMENTS = [datetime(2024, 1, 5, 23, 59), datetime(2024, 1, 6), None]


@pytest.mark.parametrize(
    ("kind", "value", "cells"),
    [
        (Type.NUMBER, 3.0, [3, 3.0, "3", " 3.0 ", "+3", "3e0", Decimal(3), Fraction(3), np.int8(3)]),
        (Type.NUMBER, float(np.float32(0.1)), [np.float32(0.1)]),
        (Type.NUMBER, None, ["NA", "n/a", "?", "-", "null", "NaN", " "]),
        (Type.TEXT, "NA", ["NA", np.str_("NA")]),
        (Type.TEXT, None, [" ", "\t\u00a0"]),
        (Type.DATETIME, LATE.replace(tzinfo=None), [LATE, pd.Timestamp(LATE), "2024-01-05 23:30:00.9"]),
        (
            Type.TIME,
            time(9, 30),
            [time(9, 30, 0, 5), "9:30", "09:30:00", timedelta(hours=9.5), "1899-12-31T09:30"],
        ),
        (Type.BOOLEAN, True, [True, np.True_, 1, 1.0, "true", "TRUE", "1"]),
        (Type.BOOLEAN, False, [False, np.False_, 0, "False", "0"]),
        (Type.DATE, DAY, [DAY, LATE, pd.Timestamp(LATE), np.datetime64("2024-01-05T10"), LATE.isoformat()]),
    ],
)
def test_cells(kind, value, cells):
    assert [CellReader(Input("x", kind))(cell) for cell in cells] == [value] * len(cells)


@pytest.mark.parametrize("kind", Type)
def test_blanks_of_every_library_are_missing(kind):
    assert [CellReader(Input("x", kind))(cell) for cell in BLANKS] == [None] * len(BLANKS)


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        (Type.NUMBER, ["ten", "1_000", True, np.True_, DAY, [1], b"1", 10**400, 10**5000, 1j]),
        (Type.TEXT, [True, DAY, b"a"]),
        (Type.TIME, ["0930", "24:00", "2024-01-05", 9.5]),
        (Type.DATETIME, ["09:30", 20240105]),
        (Type.BOOLEAN, ["yes", 2, 0.5, DAY]),
        (Type.DATE, ["05/01/2024", "2024-13-01", 20240105, True]),
    ],
)
def test_a_cell_of_the_wrong_type_names_its_row_and_column(kind, cells):
    for cell in cells:
        with pytest.raises(TableError, match=r"Row 7, column 'x': .+ is not "):
            CellReader(Input("x", kind))(cell, 7)


@pytest.mark.parametrize("kind", [Type.NUMBER, Type.BOOLEAN, Type.DATE, Type.DATETIME, Type.TIME])
def test_a_column_of_text_is_read_as_its_cells_are(kind):
    texts = """1 0 1.0 -0 +5 1. .5 1e5 1E-400 1e999 inf -Infinity nan -nan 0x10 1_0 1,5 1f ３ 0.1 4.35
        true tRuE t NA 9007199254740993 2024-01-05 2024-1-5
        0001-01-01 0000-01-01 2023-02-29 2024-01-05T23:00Z 20240105 2024-01-05T23:00
        2024-01-05T23:59:60 2024-01-05T23:00:07.5Z 09:30 24:00 23:59:59 9:30"""
    declared = Input("x", kind)
    for text in [*texts.split(), "", " 1", "1 ", "2024-01-05\n"]:
        column = pl.Series([None, text])
        try:
            cell = CellReader(declared)(text)
        except TableError:
            with pytest.raises(TableError, match="Row 2, column 'x'"):
                bind_column(declared, column, None)
        else:
            expected = [np.nan, np.nan if cell is None else as_number(cell)]
            np.testing.assert_array_equal(bind_column(declared, column, None), expected, text)


def polars_columns():
    for dtype in [
        *(getattr(pl, name) for name in WIDTHS),
        pl.Int128,
        pl.Float16,
        pl.Decimal(9, 2),
        pl.String,
    ]:
        yield from ((rules, pl.Series([2, 3, None]).cast(dtype)) for rules in (NUMBER, INTEGER))
    for dtype in [pl.String, pl.Categorical, pl.Enum(["e", "é"]), pl.Object]:
        yield TEXT, pl.Series(["é", "e", None], dtype=dtype)
    for cells in [[True, False, None], [1, 0, None], [1.0, 0.0, math.nan], ["True", "0", ""]]:
        yield BOOLEAN, pl.Series(cells)
    for dtype in [pl.Date, pl.Datetime("ms"), pl.Datetime("ns"), pl.String]:
        yield DATE, pl.Series(MOMENTS).cast(dtype)
    for zone in ["America/Los_Angeles", "Asia/Tokyo"]:
        yield DATE, pl.Series(MOMENTS).dt.replace_time_zone(zone)


def pandas_columns():
    for dtype in [*WIDTHS, "float32", "object", "category", "int64[pyarrow]"]:
        yield from ((rules, pd.Series([2, 3, None], dtype=dtype)) for rules in (NUMBER, INTEGER))
    for dtype in ["object", "category", "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string())]:
        yield TEXT, pd.Series(["é", "e", None], dtype=dtype)
    for dtype in ["boolean", "object", "float64", "category"]:
        yield BOOLEAN, pd.Series([True, False, None], dtype=dtype)
    yield NUMBER, pd.Series([Decimal("2.00"), "3", pd.NA])
    yield TEXT, pd.Series(["é", "e", math.nan], dtype=object)
    yield DATE, pd.Series(MOMENTS)
    yield DATE, pd.Series(MOMENTS).dt.tz_localize("America/Los_Angeles")
    yield DATE, pd.Series([LATE, datetime(2024, 1, 6, tzinfo=UTC), None], dtype=object)


def arrow_columns():
    for dtype in [pa.int8(), pa.uint64(), pa.float32(), pa.decimal128(9, 2)]:
        yield NUMBER, pa.array([2, 3, None], dtype)
    for dtype in [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())]:
        yield TEXT, pa.array(["é", "e", None], dtype)
    yield NUMBER, pa.chunked_array([[2.0], [3.0, None]])
    yield BOOLEAN, pa.array([True, False, None])
    for dtype in [pa.date32(), pa.date64(), pa.timestamp("s")]:
        yield DATE, pa.array(MOMENTS, dtype)


def numpy_columns():
    for dtype in [np.float16, np.float32, np.longdouble, ">f8", object]:
        yield NUMBER, np.array([2, 3, np.nan], dtype)
    yield NUMBER, np.ma.array([2, 3, 0], mask=[False, False, True])
    yield TEXT, np.array(["é", "e", ""])
    yield TEXT, np.array(["é", "e", ""], np.dtypes.StringDType())
    yield BOOLEAN, np.array([1, 0, np.nan])
    for unit in ["D", "s", "ns"]:
        yield DATE, np.array(MOMENTS, f"datetime64[{unit}]")


@pytest.mark.parametrize("few_rows", [0, 1000])
@pytest.mark.parametrize(
    ("table", "columns"),
    [
        (pl.DataFrame, polars_columns),
        (pd.DataFrame, pandas_columns),
        (pa.table, arrow_columns),
        (dict, numpy_columns),
    ],
)
def test_every_dtype(table, columns, few_rows, monkeypatch):
    monkeypatch.setattr(binding, "_FEW_ROWS", few_rows)
    for rules, column in columns():
        assert rules.predict(table({"x": column})).tolist() == ["a", "b", "?"], column


@pytest.mark.parametrize("rules", [NUMBER, INTEGER, TEXT, BOOLEAN, DATE])
@pytest.mark.parametrize("blank", [None, math.nan, ""])
def test_a_column_of_blanks_fits_any_type(rules, blank):
    assert rules.predict(pl.DataFrame({"x": [blank, blank]})).tolist() == ["?", "?"]


@pytest.mark.parametrize(
    ("rules", "cell"),
    [
        (NUMBER, "ten"),
        (NUMBER, True),
        (NUMBER, DAY),
        (NUMBER, [1]),
        (BOOLEAN, 2),
        (BOOLEAN, "yes"),
        (DATE, 5),
    ],
)
def test_a_column_of_the_wrong_type_names_its_first_bad_row(rules, cell):
    with pytest.raises(TableError, match=r"(?i)row 2\b.*'x'|'x'.*row 2\b"):
        rules.predict(pl.DataFrame({"x": [None, cell, cell]}))


@pytest.mark.parametrize("named", [1, 6, 300])
@pytest.mark.parametrize("dtype", ["String", "Categorical", "Enum"])
def test_every_way_of_coding_text_gives_the_same_codes(dtype, named):
    codes = {f"v{at}": at + 2 for at in range(named)} | {"": named + 2, "absent": named + 3}
    cells = ["v0", "v5", "v299", "other", "", None] * 200
    column = pl.Series(cells, dtype=pl.Enum(cells[:5]) if dtype == "Enum" else getattr(pl, dtype))
    expected = [codes.get(cell, binding.UNNAMED) if cell else binding.BLANK for cell in cells]
    assert bind_column(Input("x", Type.TEXT), column, codes).tolist() == expected


def test_floats_are_widened_and_never_narrowed():
    rules = rulegen.parse("input dose: number decide safe if dose <= 0.1 then true else false")
    assert rules.predict({"dose": np.array([0.1, 0.10000000001])}).tolist() == [True, False]
    assert rules.predict({"dose": np.array([0.1], np.float32)}).tolist() == [False]
    assert rules.predict(pl.DataFrame({"dose": [Decimal("0.1")]})).tolist() == [True]


def test_a_column_may_be_named_like_a_pattern():
    for kind, cell in [(Type.DATE, "1970-01-02"), (Type.BOOLEAN, "true"), (Type.NUMBER, "1")]:
        assert bind_column(Input("^x$", kind), pl.Series("^x$", [cell]), None).tolist() == [1]
