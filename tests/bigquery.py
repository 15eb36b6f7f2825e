"""BigQuery's SQL, run by ZetaSQL, which is Google's own engine built as WebAssembly."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal

from zetasql import types
from zetasql.api import CatalogBuilder, PreparedQuery
from zetasql.core.exceptions import ServerError

from rulegen import TableError
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.exporters.sql.syntax import Syntax
from rulegen.remote.source import Field
from rulegen.remote.table import Remote

SYNTAX = Syntax(DIALECTS["bigquery"])
TYPES = {
    "double": "FLOAT64",
    "single": "FLOAT64",
    "decimal": "BIGNUMERIC",
    "bigint": "INT64",
    "text": "STRING",
    "lenient": "STRING",
    "boolean": "BOOL",
    "date": "DATE",
    "timestamp": "DATETIME",
    "time": "TIME",
}


class Engine:
    def __init__(self):
        language = types.LanguageOptions.maximum_features()
        feature = types.LanguageFeature
        language.enabled_language_features += [
            feature.FEATURE_ANNOTATION_FRAMEWORK,
            feature.FEATURE_COLLATION_SUPPORT,
        ]
        language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
        self.catalog = CatalogBuilder("rules").with_builtin_functions(functions).build()
        self.options = types.AnalyzerOptions(language_options=language)

    def prepare(self, sql):
        builder = PreparedQuery.builder().set_analyzer_options(self.options).set_catalog(self.catalog)
        return builder.set_sql(sql).prepare()

    def run(self, sql):
        """The names of the columns, and the rows."""
        # This build has no tables of Unicode forms. It analyses these two functions, but cannot run them.
        runnable = (
            sql.replace("NORMALIZE_AND_CASEFOLD(", "LOWER(")
            .replace("NORMALIZE(", "(")
            .replace(", NFKC)", ")")
        )
        try:
            if runnable != sql:
                self.prepare(sql).close()
            with self.prepare(runnable) as query:
                found = query.execute().content.table_data
                rows = found.row if found else []
                return [each.name for each in query.columns], [
                    tuple(map(python_value, row.cell)) for row in rows
                ]
        except ServerError as error:
            raise TableError(f"The database says: {error}") from None


def python_value(cell):
    if cell.date_value is not None:
        return date(1970, 1, 1) + timedelta(cell.date_value)
    if cell.datetime_value is not None:
        bits = cell.datetime_value.bit_field_datetime_seconds
        return datetime(
            bits >> 26, bits >> 22 & 15, bits >> 17 & 31, bits >> 12 & 31, bits >> 6 & 63, bits & 63
        )
    if cell.time_value is not None:
        bits = cell.time_value >> 30
        return time(bits >> 12, bits >> 6 & 63, bits & 63)
    if cell.bignumeric_value is not None:
        return Decimal(f"{int.from_bytes(cell.bignumeric_value, 'little', signed=True)}e-38")
    plain = (cell.bool_value, cell.int64_value, cell.double_value, cell.string_value)
    return next((each for each in plain if each is not None), None)


class BigQueryTable(Remote):
    """The engine stores nothing, so each query starts with the table's rows."""

    name, source, syntax = "cases", "`cases`", SYNTAX

    def __init__(self, engine, kinds, rows):
        def cell(value, kind):
            return "NULL" if value is None else f"CAST({SYNTAX.value(str(value))} AS {TYPES[kind]})"

        columns = ", ".join(f"{SYNTAX.name(name)} {TYPES[kind]}" for name, kind in kinds.items())
        cells = ", ".join(f"STRUCT({', '.join(map(cell, row, kinds.values()))})" for row in rows)
        self.engine, self.table = (
            engine,
            f"WITH cases AS (SELECT * FROM UNNEST(ARRAY<STRUCT<{columns}>>[{cells}]))",
        )

    def rows(self, sql, bounded=False):
        yield from self.engine.run(f"{self.table} (\n{sql}\n)")[1]

    def describe(self, source):
        return list(map(Field, self.engine.run(f"{self.table} SELECT * FROM {source} LIMIT 0")[0]))


class BigQueryStore:
    dialect = "bigquery"

    def __init__(self):
        self.engine = Engine()

    def load(self, kinds, rows):
        return BigQueryTable(self.engine, kinds, rows)
