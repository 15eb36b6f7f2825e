import pytest
from engine_checks import RULES, EngineChecks, StandardChecks, agrees_on_numbers, long_list

import rulegen
from rulegen import Database, TableError


class TestSQLite(EngineChecks, StandardChecks):
    seeds, standard_seeds = range(25), range(15)

    @pytest.fixture
    def store(self, sqlite):
        return sqlite

    def test_an_imported_csv_file_is_all_text(self, store):
        rows = [(f"{at}", f"2024-01-{at:02}", "True", "007", "a" if at < 15 else "b") for at in range(1, 29)]
        table = store.load(
            dict.fromkeys(["x", "day", "flag", "zip", "y"], "text"), [*rows, ("NA", "", "", "", "b")]
        )
        assert list(map(str, table.sample("y").frame.dtypes)) == [
            "Float64",
            "Date",
            "Boolean",
            "String",
            "String",
        ]
        rules = rulegen.learn(table, "y", method="c45")
        assert rules.evaluate(table).accuracy > 0.9 and rules.verify(table).ok

    @pytest.mark.parametrize("dialect", [None, "sqlite"])
    @pytest.mark.parametrize("kind", ["text", "double"])
    def test_numbers_and_blanks_that_were_stored_as_text(self, store, dialect, kind):
        cells = ["", "NA", "NaN", "-2", "0", "9.0", "10", "100"]
        agrees_on_numbers(store.load({"x": kind}, [(cell,) for cell in cells]), dialect)

    def test_is_only_read(self, store):
        table = store.load({"x": "double"}, [(1.0,)])
        with pytest.raises(TableError, match="readonly"):
            list(table.rows("DELETE FROM cases"))

    def test_a_query_keeps_its_order(self, store):
        store.load({"x": "double", "kind": "text"}, [(0.0, "50%"), (1.0, "a:b")])
        query = Database(store.url, query="SELECT * FROM cases WHERE kind LIKE '%' ORDER BY x DESC; -- last ")
        assert RULES.run(query).table["prediction"].to_list() == ["high", "low"]


class TestDuckDB(EngineChecks, StandardChecks):
    seeds, raw_seeds, rules = range(1, 5), range(4), 2

    @pytest.fixture
    def store(self, duckdb):
        return duckdb


@pytest.mark.servers  # it needs none, but it takes as long
def test_ten_thousand_rules_run_in_python_sqlite_and_duckdb(duckdb, sqlite):
    rules, rows = long_list(10_000), [(9999.0, "k0"), (9999.0, "k3"), (0.0, "k1")]
    assert [rules.predict_one({"x": x, "kind": kind}) for x, kind in rows] == ["b", "c", "a"]
    for store in (sqlite, duckdb):
        table = store.load({"x": "double", "kind": "text"}, rows)
        assert [row[2] for row in table.rows(rules.to_sql(store.dialect, table="cases"))] == ["b", "c", "a"]
