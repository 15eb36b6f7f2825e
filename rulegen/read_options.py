"""The options for reading a table. They live outside `tables`, so that --help need not import polars."""

import io
from dataclasses import dataclass

from rulegen.errors import OptionError
from rulegen.options import check_options, option


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Rows are numbered as a spreadsheet shows the file: from 1, titles and the header included."""

    sheet: str | None = option(None, "The workbook's sheet that holds the table.", "NAME")
    encoding: str = option("utf-8", "The text encoding, such as cp1252, if it is not UTF-8.", "NAME")
    separator: str | None = option(None, "The field separator, such as ';' or tab.", "CHAR")
    header_row: int | None = option(None, "The row with the column names.", "N", least=1)
    skip_row: tuple[int, ...] = option((), "A row to leave out. May be repeated.", "N", least=1)
    missing: tuple[str, ...] = option((), "Text that marks a missing value. May be repeated.", "TEXT")
    decimal: str | None = option(None, "The decimal mark, if ambiguous.", choices=("point", "comma"))
    dates: str | None = option(None, "The order within dates, if ambiguous.", choices=("dmy", "mdy", "ymd"))
    exact_text: bool = option(False, "Keep values apart that differ only in letter case or outer spaces.")

    def __post_init__(self) -> None:
        check_options(self)
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise OptionError(f"A separator is one ASCII character, such as ';', not {self.separator!r}.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise OptionError(f"There is no text encoding {self.encoding!r}.") from None


DEFAULTS = ReadOptions()
