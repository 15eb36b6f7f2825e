"""Each dialect states how it differs from standard SQL. In a form, {0} stands for a column or a value."""

from collections.abc import Callable
from dataclasses import dataclass

from rulegen.errors import OptionError
from rulegen.exporters.sql import quoting
from rulegen.exporters.sql.quoting import Quote, concatenating, doubling, escaping
from rulegen.model import number_text
from rulegen.text import did_you_mean


@dataclass(frozen=True, kw_only=True)
class Dialect:
    title: str = "standard SQL"

    # Spelling
    identifier: Quote = quoting.plain_name
    string: Quote = quoting.plain_text
    compared_string: Quote | None = None  # where one that is compared is spelled otherwise
    digits: Callable[[float], str] = number_text
    float_suffix: str = "e0"  # keeps 0.1 from being read as a decimal
    typed: str = "{0}"  # a float with no float column beside it
    date: str = "DATE '{0}'"
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    finite: str = "ABS({0}) <= 1.7976931348623157e308"
    stops_on_overflow: bool = False
    stops_on_underflow: bool = False
    extremes: tuple[str, str] = ("LEAST({0})", "GREATEST({0})")
    operand: str = "{0}"  # of one of those
    double_type: str = "DOUBLE PRECISION"
    text_type: str = "VARCHAR"

    # Reading a column as the interpreter does
    number: str = "CAST({0} AS DOUBLE PRECISION)"
    is_number: str | None = None  # where the cast alone reads '' and 'NA' as 0
    without_nan: str = "{0}"
    type_name: str | None = None  # where a column of any type may hold NaN
    text: str = "{0}"
    exact: str = "{0}"  # text that compares by its code points
    without_empty: str = "NULLIF({0}, '')"
    word: str = "LOWER(CAST({0} AS VARCHAR))"  # a boolean, stored in any way, as text in lower case
    day: str = "CAST({0} AS DATE)"
    loosely_typed: bool = False  # a column of numbers may hold text, as in SQLite

    # The SELECT, in which steps work out named values for later steps
    shape: str = "lateral"  # its template
    lateral: str = "CROSS JOIN LATERAL"
    fence: str = ""  # keeps the planner from copying a step into each of its uses
    steps_in_expression: bool = False  # whether a bare expression has steps too, in a subquery
    dropping: str = "EXCEPT"
    steps_are_exact: bool = False  # whether they turn text into bytes by themselves
    text_from_step: str = "{0}"

    # Sampling a table in the engine
    random: str = "RANDOM()"  # from 0 to 1, with a seed where it takes one
    first_rows: str = "SELECT {0} LIMIT {1}"

    # Limits
    folds_case: bool = True
    bad_name: str | None = None  # a regular expression
    max_name_bytes: int | None = None
    max_depth: int = 300  # of brackets and CASE expressions
    max_steps: int = 300
    max_columns: int = 5_000
    max_bytes: int | None = None
    smallest_number: float = 0.0


# The forms that SQLite, DuckDB and PostgreSQL all read alike.
STANDARD = Dialect(
    digits=quoting.sqlite_number,
    typed="CAST({0} AS DOUBLE PRECISION)",
    # SQLite has no LEAST, and the others' MIN is only an aggregate.
    extremes=(
        "(WITH parts(part) AS (VALUES{0}) SELECT MIN(part) FROM parts)",
        "(WITH parts(part) AS (VALUES{0}) SELECT MAX(part) FROM parts)",
    ),
    operand="({0})",
    is_number="SIGN({0}) IS NOT NULL",
    without_nan="NULLIF({0}, 'NaN')",
    date="'{0}'",
    day="DATE(SUBSTR(CAST({0} AS VARCHAR), 1, 10))",
    shape="subqueries",
    fence="LIMIT 1 OFFSET 0",
    loosely_typed=True,
)

DIALECTS = {
    "sqlite": Dialect(
        title="SQLite",
        identifier=doubling("`"),  # a misspelt "name" would silently be read as text
        string=concatenating("CHAR"),
        digits=quoting.sqlite_number,
        float_suffix="",
        date="'{0}'",
        booleans=("0", "1"),
        finite="ABS({0}) < 9e999",
        extremes=("MIN({0})", "MAX({0})"),
        double_type="REAL",
        text_type="TEXT",
        number="CAST({0} AS REAL)",
        is_number="CAST({0} AS NUMERIC) = {0}",
        text="CAST({0} AS TEXT) COLLATE BINARY",
        word="LOWER({0})",
        day="DATE(SUBSTR({0}, 1, 10))",
        shape="json_each",
        fence="LIMIT 1 OFFSET 0",
        random="RG_RANDOM()",  # the connection defines it, as SQLite's own takes no seed
        loosely_typed=True,
        max_depth=14,
        max_columns=2_000,
        smallest_number=1e-290,
    ),
    "duckdb": Dialect(
        title="DuckDB",
        string=concatenating("CHR"),
        finite="ISFINITE({0})",
        double_type="DOUBLE",
        number="TRY_CAST({0} AS DOUBLE)",
        without_nan="NULLIF({0}, 'NaN')",
        type_name="LOWER(TYPEOF({0}))",
        text='CAST({0} AS VARCHAR) COLLATE "C"',
        day="TRY_CAST({0} AS DATE)",
        shape="with",
        dropping="EXCLUDE",
    ),
    "postgres": Dialect(
        title="PostgreSQL",
        string=quoting.postgres_text,
        float_suffix="",
        typed="CAST({0} AS FLOAT8)",
        stops_on_overflow=True,
        stops_on_underflow=True,
        double_type="FLOAT8",
        text_type="TEXT",
        number="CAST({0} AS FLOAT8)",
        without_nan="NULLIF({0}, 'NaN')",
        type_name="CAST(PG_TYPEOF({0}) AS TEXT)",
        text='CONCAT({0}) COLLATE "C"',  # a cast would drop the padding of CHAR(n), which clients see
        word="LOWER(CAST({0} AS TEXT))",
        shape="lateral_with",
        fence="OFFSET 0",
        steps_in_expression=True,
        folds_case=False,
        max_name_bytes=63,
        max_columns=1_664,
    ),
    "mysql": Dialect(
        title="MariaDB",
        identifier=doubling("`"),
        string=quoting.mysql_result,
        compared_string=quoting.mysql_text,
        stops_on_overflow=True,
        double_type="DOUBLE",
        text_type="CHAR",
        number="CAST({0} AS DOUBLE)",
        is_number="{0} REGEXP '^ *[-+]?[0-9.]+([eE][-+]?[0-9]+)? *$'",
        text="CONVERT({0} USING utf8mb4)",
        exact="CAST({0} AS BINARY)",
        without_empty="NULLIF({0}, CAST('' AS BINARY))",
        word="LOWER(REPLACE(REPLACE({0}, X'01', '1'), X'00', '0'))",  # BIT(1) is a byte
        shape="json_table",
        steps_are_exact=True,
        text_from_step="CONVERT({0} USING utf8mb4)",
        random="RAND(1)",
        bad_name=r".{65}| $|[\U00010000-\U0010ffff]",
        max_depth=150,
        max_steps=60,
        max_columns=2_000,
        max_bytes=16 * 2**20,
    ),
    "spark": Dialect(
        title="Spark",
        identifier=doubling("`"),
        string=escaping(also="$"),  # Spark substitutes ${...} inside quotes
        finite="ABS({0}) < DOUBLE('Infinity')",
        double_type="DOUBLE",
        text_type="STRING",
        number="TRY_CAST({0} AS DOUBLE)",
        without_nan="NULLIF({0}, DOUBLE('NaN'))",
        type_name="TYPEOF({0})",
        text="CAST({0} AS STRING) COLLATE UTF8_BINARY",
        word="LOWER(CAST({0} AS STRING))",
        day="TRY_CAST({0} AS DATE)",
        shape="with",
        random="RAND(1)",
        bad_name=r"\$\{",
        max_depth=90,
        max_steps=50,
    ),
    "sqlserver": Dialect(
        title="SQL Server",
        identifier=doubling("[", "]"),
        string=concatenating("NCHAR", "+", "N"),
        compared_string=lambda text: f"CAST({concatenating('NCHAR', '+', 'N')(text)} AS VARBINARY(MAX))",
        date="CAST('{0}' AS DATE)",
        booleans=("0", "1"),
        double_type="FLOAT",
        text_type="NVARCHAR(MAX)",
        number="CAST({0} AS FLOAT)",
        text="CAST({0} AS NVARCHAR(MAX))",
        exact="CAST({0} AS VARBINARY(MAX))",  # every collation ignores trailing spaces
        without_empty="NULLIF({0}, 0x)",
        word="LOWER(CAST({0} AS NVARCHAR(MAX)))",
        lateral="CROSS APPLY",
        text_from_step="CAST({0} AS NVARCHAR(MAX))",
        random="RAND(CHECKSUM(NEWID()))",
        first_rows="SELECT TOP {1} {0}",
        bad_name=r".{129}",
        max_depth=9,
        max_columns=4_096,
    ),
    "bigquery": Dialect(
        title="BigQuery",
        identifier=escaping("`"),
        string=escaping(),
        float_suffix="",
        stops_on_overflow=True,
        double_type="FLOAT64",
        text_type="STRING",
        number="SAFE_CAST({0} AS FLOAT64)",
        without_nan="IF(IS_NAN({0}), NULL, {0})",
        text="COLLATE(CAST({0} AS STRING), '')",
        word="LOWER(CAST({0} AS STRING))",
        shape="with",
        random="RAND()",
        bad_name=r".{301}",
        max_bytes=1_024_000,
    ),
    "snowflake": Dialect(
        title="Snowflake",
        string=escaping(),
        typed="CAST({0} AS DOUBLE)",
        double_type="DOUBLE",
        number="CAST({0} AS DOUBLE)",
        without_nan="NULLIF({0}, CAST('NaN' AS DOUBLE))",
        text="COLLATE(CAST({0} AS VARCHAR), 'utf8')",
        shape="with",
        dropping="EXCLUDE",
        folds_case=False,
        random="UNIFORM(0::FLOAT, 1::FLOAT, RANDOM(1))",
        bad_name=r".{256}",
    ),
}


def dialect_named(name: str | None) -> Dialect:
    if name is None:
        return STANDARD
    if name not in DIALECTS:
        hint = did_you_mean(name, DIALECTS) or f" There are {', '.join(DIALECTS)}."
        raise OptionError(f"There is no dialect {name!r}.{hint}")
    return DIALECTS[name]
