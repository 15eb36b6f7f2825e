"""The options for reading a table. They live outside `tables`, so that --help need not import polars."""

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rulegen.errors import OptionError
from rulegen.options import check_options, option

ByColumn = Mapping[str, tuple[str, ...]]


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(
        map(str, values if isinstance(values, Iterable) and not isinstance(values, str) else [values])
    )


def _separator(given: Any) -> str:
    separator = "\t" if given in ("tab", r"\t") else str(given)
    if separator != "space" and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise OptionError(f"A separator is one ASCII character, such as ';', or tab or space, not {given!r}.")
    return separator


def _missing(given: Any) -> tuple[str, ...] | ByColumn:
    if isinstance(given, Mapping):
        return {str(name): _texts(marks) for name, marks in given.items()}
    return _texts(given)


def _orders(given: Any) -> ByColumn:
    if not isinstance(given, Mapping):
        pairs = (text.partition("=") for text in _texts(given))
        given = {name: next(csv.reader([values], skipinitialspace=True)) for name, _, values in pairs}
    orders = {str(name): _texts(values) for name, values in given.items()}
    for name, values in orders.items():
        if not 2 <= len(values) == len(set(values) - {""}):
            raise OptionError(
                f"--ordered takes a column and two or more different values from lowest to highest, as in "
                f"size=small,medium,large. For {name!r} it got {list(values)}."
            )
    return orders


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Rows are numbered as a spreadsheet shows the file: from 1, titles and the header included."""

    sheet: str | None = option(None, "The workbook's sheet that holds the table.", "NAME")
    encoding: str = option("utf-8", "The text encoding, such as cp1252, if it is not UTF-8.", "NAME")
    separator: str | None = option(
        None, "The field separator, such as ';', tab or space.", "CHAR", convert=_separator
    )
    header: bool = option(True, "The file has no column names. They become x0, x1 and so on.")
    header_row: int | None = option(None, "The row with the column names.", "N", least=0)
    skip_row: tuple[int, ...] = option((), "A row to leave out. May be repeated.", "N", least=1)
    missing: tuple[str, ...] | ByColumn = option(
        (), "Text that marks a missing value. May be repeated.", "[COL=]TEXT", convert=_missing
    )
    numeric: tuple[str, ...] = option((), "A column of amounts that look like codes, such as 0013.", "COL")
    ordered: tuple[()] | ByColumn = option(
        (), "A column's categories, from lowest to highest.", "COL=A,B,C", convert=_orders
    )
    decimal: str | None = option(None, "The decimal mark, if ambiguous.", choices=("point", "comma"))
    dates: str | None = option(None, "The order within dates, if ambiguous.", choices=("dmy", "mdy", "ymd"))
    exact_text: bool = option(False, "Keep values apart that differ only in letter case or outer spaces.")

    def __post_init__(self) -> None:
        check_options(self)
        if self.header_row and not self.header:
            raise OptionError("Give --header-row or --no-header, not both.")
        object.__setattr__(self, "header", self.header and self.header_row != 0)
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise OptionError(f"There is no text encoding {self.encoding!r}.") from None


DEFAULTS = ReadOptions()
