"""All the ways in which one SQL engine may differ from another. In a form, {0} stands for an operand."""

import string
from collections.abc import Callable
from dataclasses import dataclass

from rulegen.exporters.sql import quoting
from rulegen.exporters.sql.calendars import Calendar
from rulegen.exporters.sql.quoting import Quote
from rulegen.model import number_text

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def ascii_lower(text: str) -> str:
    return text.translate(_ASCII_LOWER)


def unicode_lower(text: str) -> str:
    """Letter by letter, as most engines do it."""
    return "".join(char.lower()[0] for char in text)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    title: str
    calendar: Calendar

    # Spelling
    identifier: Quote = quoting.plain_name
    string: Quote = quoting.plain_text
    compared_string: Quote | None = None  # where one that is compared is spelled otherwise
    digits: Callable[[float], str] = number_text
    float_suffix: str = "e0"  # keeps 0.1 from being read as a decimal
    typed: str = "{0}"  # a float with no float beside it
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    boolean_type: str = "BOOLEAN"
    double_type: str = "DOUBLE"
    text_type: str = "VARCHAR"

    # Functions
    extremes: tuple[str, str] | None = ("LEAST", "GREATEST")
    extremes_skip_null: bool = False
    floor: str = "FLOOR({0})"
    rounds_away: bool = False  # whether ROUND takes every half away from zero, and nothing else
    two: str = "2"  # as the base of a POWER that gives a float
    length: str = "LENGTH({0})"
    folded: str = "LOWER({0})"
    normalized: str = "{0}"  # the Unicode normalization within `folded`, if it has any
    lowers: tuple[Callable[[str], str], ...] = (unicode_lower, str.lower)  # what LOWER may do
    has_boolean_tests: bool = True  # whether a comparison is a value
    like_wildcards: str = "%_"
    like_escape: str = "!"
    like_ignores_case: bool = False
    without_zeros: str = "RTRIM({0}, '0')"
    without_point_zero: str = "REGEXP_REPLACE({0}, '[.]0$', '')"

    # Reading a column of any type as the interpreter does
    number: str = "TRY_CAST({0} AS DOUBLE)"
    guarded_number: str | None = None  # where that cast reads '' and 'NA' as 0, or stops
    is_number_text: str | None = None  # where the cast stops, and only text can be tested first
    without_nan: str = "{0}"
    nan_passes: tuple[str, ...] = (">", ">=", "!=")  # none, where there is no NaN
    as_text: str = "CAST({0} AS VARCHAR)"
    padded_text: str | None = None  # where that cast drops the padding of CHAR(n), which clients see
    collated: str = "{0}"  # text that compares by its code points
    trimmed: str | None = None  # a column as such text without outer spaces, where there is a shorter way
    unpadded: str = "{0}"  # where no collation tells 'a' from 'a '
    boolean_text: str | None = None
    is_boolean: str | None = None  # whether a column has the type, as a loader may give to yes and no
    is_typed: str | None = None  # whether it is not of text. Without this, a literal takes the column's type.
    has_fast_path: bool = False  # whether it pays to skip LOWER(TRIM()) for a cell that is spelled exactly
    loosely_typed: bool = False  # a column of numbers may hold text, as in SQLite

    # The SELECT, in which steps work out named values for later steps
    shape: str = "with"  # its template
    lateral: str = "CROSS JOIN LATERAL"
    fence: str = ""  # keeps the planner from copying a step into each of its uses
    has_lateral_aliases: bool = False  # whether a SELECT may read the names that it has just given
    has_row_subqueries: bool = False  # whether a subquery with steps may read the row around it
    joins_rules: bool = False  # whether to look a rule's label up in a table, for want of a lateral join
    has_values: bool = True  # whether that table may be a list of VALUES
    names_inputs: bool = False  # whether the key of that join reads its inputs in steps, not inline
    dropping: str = "EXCEPT"  # leaves columns out of SELECT *

    # Sampling a table in the engine
    random: str = "RANDOM()"  # from 0 to 1, with a seed where it takes one
    first_rows: str = "SELECT {0} LIMIT {1}"

    # Limits
    folds_case: bool = True
    bad_name: str | None = None  # a regular expression
    bad_column: str | None = None
    max_name_bytes: int | None = None
    max_depth: int = 300  # of brackets and CASE expressions
    max_case_depth: int = 40  # the time that DuckDB and Spark take to plan grows steeply with it
    max_steps: int = 300
    max_columns: int = 5_000
    # An expression repeats a let, a score or a decision at each use. Engines are slow to plan a larger one.
    max_repeating_bytes: int = 300_000
    max_bytes: int | None = None
    max_view_bytes: int | None = None
    smallest_number: float = 0.0
