"""The column types that a database reports, with which an export needs fewer casts."""

from enum import Enum, auto
from typing import NamedTuple


class Storage(Enum):
    UNKNOWN = auto()
    INTEGER = auto()  # or any other number that compares with a literal as its float would, and is never NaN
    DOUBLE = auto()
    OTHER_NUMBER = auto()  # a 32-bit float or a decimal
    TEXT = auto()
    BOOLEAN = auto()
    DATE = auto()
    TIMESTAMP = auto()


NUMBERS = frozenset({Storage.INTEGER, Storage.DOUBLE, Storage.OTHER_NUMBER})


class StoredColumn(NamedTuple):
    name: str  # as the table spells it
    storage: Storage = Storage.UNKNOWN
    cells: tuple[str, ...] = ()  # some of its texts, to be listed wherever TRIM and LOWER would miss them
