"""The options of reading. Each is a keyword in Python and an option of the commands that take a table."""

import io
from dataclasses import dataclass

from rulegen.errors import OptionError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Rows are numbered as a spreadsheet shows the file: from 1, titles and the header included."""

    sheet: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    header_row: int | None = None
    skip_row: tuple[int, ...] = ()
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    dates: str | None = None
    exact_text: bool = False

    def __post_init__(self) -> None:
        for name, kind in (("missing", str), ("skip_row", int)):
            given = getattr(self, name)
            many = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(kind, many)))
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise OptionError(f"A separator is one ASCII character, such as ';', not {self.separator!r}.")
        if self.decimal not in (None, "point", "comma"):
            raise OptionError(f"The decimal mark is 'point' or 'comma', not {self.decimal!r}.")
        if self.dates not in (None, "dmy", "mdy", "ymd"):
            raise OptionError(f"The order of dates is 'dmy', 'mdy' or 'ymd', not {self.dates!r}.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise OptionError(f"There is no text encoding {self.encoding!r}.") from None


DEFAULTS = ReadOptions()
