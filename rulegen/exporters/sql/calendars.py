"""Each engine's dates and times. In a form, {0} and {1} stand for its operands.

A tuple of forms is applied in turn, each to the result of the one before.
"""

from dataclasses import dataclass, replace

Forms = tuple[str, ...]

# ISO text without its fraction and its time zone, since engines round the one and apply the other.
_WRITTEN = "'^[0-9-]{10}(.[0-9:]{5}(:[0-9][0-9])?)?'"
_CUT = (
    "CASE WHEN {0} LIKE '____-__-_____:__:%' THEN SUBSTR({0}, 1, 19)"
    " WHEN {0} LIKE '____-__-_____:%' THEN SUBSTR({0}, 1, 16) || ':00'"
    " WHEN {0} LIKE '____-__-__' THEN {0} || ' 00:00:00' END"
)
# A time, or that of a timestamp, as the text HH:MM:SS.
_CLOCK = (
    "CASE WHEN {0} LIKE '_:%' THEN '0' || {0} WHEN {0} LIKE '__:%' THEN {0}"
    " WHEN {0} LIKE '%:%' THEN SUBSTR({0}, 12, 8) END",
    "CASE WHEN {0} LIKE '__:__:%' THEN SUBSTR({0}, 1, 8) ELSE SUBSTR({0}, 1, 5) || ':00' END",
)


def _digits(start: int, length: int, kind: str = "INTEGER") -> str:
    return f"CAST(SUBSTR({{0}}, {start}, {length}) AS {kind})"


@dataclass(frozen=True, kw_only=True)
class Calendar:
    # Reading a column of any type
    date: Forms = ("CAST({0} AS DATE)",)
    datetime: Forms
    time: Forms
    is_written: str | None = None  # where the cast of a blank text is an error

    # Literals
    date_literal: str = "DATE '{0}'"
    datetime_literal: str = "TIMESTAMP '{0}'"
    time_literal: str = "TIME '{0}'"
    types: tuple[str, str, str] = ("DATE", "TIMESTAMP", "TIME")

    # Functions, which give whole numbers or dates
    year: str = "EXTRACT(YEAR FROM {0})"
    month: str = "EXTRACT(MONTH FROM {0})"
    day: str = "EXTRACT(DAY FROM {0})"
    hour: str = "EXTRACT(HOUR FROM {0})"
    hour_of_time: str | None = None  # where a time is held as text
    date_of: str = "CAST({0} AS DATE)"
    weekday: str = "EXTRACT(ISODOW FROM {0})"
    days_between: str = "({0} - {1})"
    seconds_between: str
    add_days: str = "({0} + CAST({1} AS INTEGER))"

    # Where there are no functions for the last four, they work on a count of days or of seconds.
    to_months: str = ""
    to_days: str = ""  # from those months and the date
    from_days: Forms = ()
    seconds_of_day: str = ""


SQLITE = Calendar(
    date=("DATE(SUBSTR(TRIM({0}), 1, 10))",),
    datetime=("COALESCE(DATETIME(SUBSTR(TRIM({0}), 1, 19)), DATETIME(SUBSTR(TRIM({0}), 1, 16)))",),
    time=("TRIM({0})", *_CLOCK),
    date_literal="'{0}'",
    datetime_literal="'{0}'",
    time_literal="'{0}'",
    types=("TEXT",) * 3,
    year=_digits(1, 4),
    month=_digits(6, 2),
    day=_digits(9, 2),
    hour=_digits(12, 2),
    hour_of_time=_digits(1, 2),
    date_of="SUBSTR({0}, 1, 10)",
    weekday="((STRFTIME('%w', {0}) + 6) % 7 + 1)",
    days_between="(JULIANDAY({0}) - JULIANDAY({1}))",
    seconds_between="(STRFTIME('%s', {0}) - STRFTIME('%s', {1}))",
    add_days="DATE(JULIANDAY({0}) + {1})",
)

# SQLite, DuckDB and PostgreSQL share no date function. So dates are ISO text, and days are counted from
# 1 March of the year 0, by the usual formulas for the Gregorian calendar.
STANDARD = replace(
    SQLITE,
    date=("TRIM(CAST({0} AS VARCHAR))", "CASE WHEN {0} LIKE '____-%' THEN SUBSTR({0}, 1, 10) END"),
    datetime=("REPLACE(TRIM(CAST({0} AS VARCHAR)), 'T', ' ')", _CUT),
    time=("TRIM(CAST({0} AS VARCHAR))", *_CLOCK),
    types=("VARCHAR",) * 3,
    weekday="(({0} + 2) % 7 + 1)",
    days_between="({0} - {1})",
    seconds_between="({0} - {1})",
    add_days="({0} + CAST({1} AS INTEGER))",
    to_months=f"({_digits(1, 4)} * 12 + {_digits(6, 2)} - 3)",
    to_days=(
        "CAST(FLOOR((367 * {0} + 7) / 12e0) - 2 * FLOOR({0} / 12e0) + FLOOR({0} / 48e0) - FLOOR({0} / 1200e0)"
        " + FLOOR({0} / 4800e0) + CAST(SUBSTR({1}, 9, 2) AS INTEGER) - 1 AS BIGINT)"
    ),
    from_days=(
        # The count as if every fourth year were a leap year, then every year 372 days, then every month 31.
        "({0} + FLOOR((3 * FLOOR((4 * {0} + 3) / 146097e0) + 3) / 4e0))",
        "CAST({0} + FLOOR((27 * FLOOR((4 * {0} + 3) / 1461e0) + 3) / 4e0) AS INTEGER)",
        "({0} + 62 + FLOOR((2 * FLOOR((5 * ({0} % 372) + 2) / 153e0) + 2) / 5e0))",
        "CAST(100000101 + {0} + 69 * FLOOR({0} / 31e0) + 8800 * FLOOR({0} / 372e0) AS INTEGER)",
        "CAST({0} AS VARCHAR)",
        "(SUBSTR({0}, 2, 4) || '-' || SUBSTR({0}, 6, 2) || '-' || SUBSTR({0}, 8, 2))",
    ),
    seconds_of_day=f"{_digits(12, 2)} * 3600 + {_digits(15, 2)} * 60 + {_digits(18, 2)}",
)

DUCKDB = Calendar(
    date=("TRY_CAST({0} AS DATE)",),
    datetime=("DATE_TRUNC('second', TRY_CAST({0} AS TIMESTAMP))",),
    time=("TRY_CAST(REGEXP_EXTRACT(CAST({0} AS VARCHAR), '[0-9]+:[0-9:]+') AS TIME)",),
    seconds_between="DATE_DIFF('second', {1}, {0})",
)

POSTGRES = Calendar(
    datetime=("DATE_TRUNC('second', CAST({0} AS TIMESTAMP))",),
    time=("CAST(SUBSTRING(CAST({0} AS TEXT) FROM '[0-9]+:[0-9:]+') AS TIME)",),
    is_written="LENGTH(TRIM(CAST({0} AS TEXT))) > LENGTH('null')",
    seconds_between="EXTRACT(EPOCH FROM {0} - {1})",
)

MYSQL = Calendar(
    # In CREATE TABLE ... AS, a cast that fails is an error. A zero date is no date.
    date=("CAST(REGEXP_SUBSTR({0}, '[0-9-]{10}') AS DATE)",),
    datetime=(f"CAST(REGEXP_SUBSTR(TRIM({{0}}), {_WRITTEN}) AS DATETIME)",),
    # A time is text, since MySQL's JSON_TABLE does not hand a TIME on unchanged.
    time=("TIME_FORMAT(NULLIF(REGEXP_SUBSTR({0}, '[0-9]+:[0-9:]+'), ''), '%T')",),
    time_literal="'{0}'",
    hour_of_time=_digits(1, 2, "SIGNED"),
    is_written="{0} REGEXP '^ *[0-9]{4}-(0[1-9]|1)'",
    types=("DATE", "DATETIME", "CHAR"),
    weekday="(WEEKDAY({0}) + 1)",
    days_between="DATEDIFF({0}, {1})",
    seconds_between="TIMESTAMPDIFF(SECOND, {1}, {0})",
    add_days="DATE_ADD({0}, INTERVAL {1} DAY)",
)

SPARK = Calendar(
    date=("TRY_CAST({0} AS DATE)",),
    datetime=(f"TRY_CAST(REGEXP_SUBSTR(TRIM(CAST({{0}} AS STRING)), {_WRITTEN}) AS TIMESTAMP_NTZ)",),
    time=("TRIM(CAST({0} AS STRING)) COLLATE UTF8_BINARY", *_CLOCK),
    datetime_literal="TIMESTAMP_NTZ '{0}'",
    time_literal="'{0}'",
    types=("DATE", "TIMESTAMP_NTZ", "STRING"),
    hour_of_time=_digits(1, 2),
    weekday="(WEEKDAY({0}) + 1)",
    days_between="DATEDIFF({0}, {1})",
    seconds_between="TIMESTAMPDIFF(SECOND, {1}, {0})",
    add_days="DATE_ADD({0}, CAST({1} AS INTEGER))",
)

# Style 121 is ISO, and leaves text as it is.
_ISO_121 = "TRIM(CONVERT(NVARCHAR(40), {0}, 121))"
SQL_SERVER = Calendar(
    date=(f"TRY_CAST(NULLIF(LEFT({_ISO_121}, 10), '') AS DATE)",),
    datetime=(
        _ISO_121,
        f"TRY_CAST({_CUT} AS DATETIME2(0))".replace("SUBSTR", "SUBSTRING").replace("||", "+"),
    ),
    time=(
        _ISO_121,
        *(form.replace("SUBSTR", "SUBSTRING").replace("||", "+") for form in _CLOCK),
        "TRY_CAST({0} AS TIME(0))",
    ),
    date_literal="CAST('{0}' AS DATE)",
    datetime_literal="CAST('{0}' AS DATETIME2(0))",
    time_literal="CAST('{0}' AS TIME(0))",
    types=("DATE", "DATETIME2(0)", "TIME(0)"),
    year="YEAR({0})",
    month="MONTH({0})",
    day="DAY({0})",
    hour="DATEPART(HOUR, {0})",
    weekday="(DATEDIFF(DAY, CAST('0001-01-01' AS DATE), {0}) % 7 + 1)",
    days_between="DATEDIFF(DAY, {1}, {0})",
    seconds_between="DATEDIFF_BIG(SECOND, {1}, {0})",
    add_days="DATEADD(DAY, CAST({1} AS INTEGER), {0})",
)

BIGQUERY = Calendar(
    date=("SAFE_CAST(SUBSTR(TRIM(CAST({0} AS STRING)), 1, 10) AS DATE)",),
    datetime=("TRIM(CAST({0} AS STRING))", f"SAFE_CAST({_CUT} AS DATETIME)"),
    time=("TRIM(CAST({0} AS STRING))", _CLOCK[0], f"SAFE_CAST({_CLOCK[1]} AS TIME)"),
    datetime_literal="DATETIME '{0}'",
    types=("DATE", "DATETIME", "TIME"),
    weekday="(MOD(EXTRACT(DAYOFWEEK FROM {0}) + 5, 7) + 1)",
    days_between="DATE_DIFF({0}, {1}, DAY)",
    seconds_between="DATETIME_DIFF({0}, {1}, SECOND)",
    add_days="DATE_ADD({0}, INTERVAL CAST({1} AS INT64) DAY)",
)

SNOWFLAKE = Calendar(
    date=("TRY_TO_DATE(LEFT(TRIM(CAST({0} AS VARCHAR)), 10))",),
    datetime=(f"TRY_TO_TIMESTAMP_NTZ(REGEXP_SUBSTR(TRIM(CAST({{0}} AS VARCHAR)), {_WRITTEN}))",),
    time=("TRY_TO_TIME(REGEXP_SUBSTR(CAST({0} AS VARCHAR), '[0-9]+:[0-9:]+'))",),
    datetime_literal="CAST('{0}' AS TIMESTAMP_NTZ)",
    types=("DATE", "TIMESTAMP_NTZ", "TIME"),
    weekday="DAYOFWEEKISO({0})",
    days_between="DATEDIFF(DAY, {1}, {0})",
    seconds_between="DATEDIFF(SECOND, {1}, {0})",
    add_days="DATEADD(DAY, CAST({1} AS INTEGER), {0})",
)
