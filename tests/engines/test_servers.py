import os
from decimal import Decimal

import pytest
import servers
import stores
from engine_checks import RULES, EngineChecks, SqlChecks, StandardChecks, assert_verified, long_list

import rulegen
from rulegen import Database, TableError

pytestmark = pytest.mark.servers


class ServerChecks(EngineChecks):
    seeds = range(30)

    def test_ten_thousand_rules(self, store):
        table = store.load({"x": "double", "kind": "text"}, [(9999.0, "k0"), (9999.0, "k3"), (0.0, "k1")])
        found = table.rows(long_list(10_000).to_sql(store.dialect, table="cases"))
        assert [row[2] for row in found] == ["b", "c", "a"]

    def test_is_only_read(self, store):
        table = store.load({"x": "double"}, [(1.0,)])
        with pytest.raises(TableError):
            list(table.rows("DELETE FROM cases RETURNING x"))
        assert list(table.rows("SELECT x FROM cases")) == [(1.0,)]

    def test_a_query_keeps_its_order_and_its_text(self, store):
        store.load({"x": "single", "kind": "text"}, [(0.0, "50%"), (1.0, ":b")])
        sql = "WITH c AS (SELECT * FROM cases) SELECT * FROM c WHERE kind IN ('50%', ':b') ORDER BY x DESC;"
        query = Database(store.url, query=sql)
        assert RULES.run(query).table["prediction"].to_list() == ["high", "low"]

    def test_no_password_reaches_a_message(self, store, cli, write):
        url = store.url.replace("@", "x:s3cr%40t@")
        result = cli("run", write("a.rules", str(RULES)), "--db", url, "--table", "cases", exit_code=1)
        assert "The database says" in result.output and "s3cr" not in result.output


class TestPostgres(ServerChecks, StandardChecks):
    standard_seeds = range(30)

    @pytest.fixture(scope="class")
    @staticmethod
    def store():
        with servers.postgres() as url:
            yield stores.server_store(url)

    def test_no_password_reaches_the_rules(self, store, cli):
        store.load({"x": "bigint", "y": "bigint"}, [(at, int(at > 20)) for at in range(40)])
        url = store.url.replace("@", ":s3cret@")
        result = cli("learn", "--db", url, "--table", "cases", "--target", "y", "--method", "c45")
        assert 'counted on "cases"' in result.stdout and "s3cret" not in result.output

    def test_a_padded_column_is_learned_counted_and_exported_alike(self, store):
        store.load({"kind": "text", "y": "bigint"}, [("a", 1), ("bb", 0)] * 10)
        store.execute("ALTER TABLE cases ALTER kind TYPE CHAR(3)")
        table = Database(store.url, "cases")
        rules = rulegen.learn(table, "y", method="c45")
        assert rules.evaluate(table).accuracy == 1 and rules.verify(table).ok

    def test_verify_names_a_column_in_another_case(self, store):
        with pytest.raises(TableError, match=r"reads 'x'.*not the column 'X'"):
            RULES.verify(store.load({"X": "double", "kind": "text"}, [(1.0, "a")]))

    def test_run_keeps_the_text_of_json_and_arrays(self, store):
        sql = """SELECT 1 AS x, 'a' AS kind, '{"k": null}'::JSONB AS notes, ARRAY[1, 2] AS marks"""
        assert RULES.run(Database(store.url, query=sql)).table.row(0)[2:4] == ('{"k": null}', "{1,2}")

    def test_export_with_db_reads_a_column_in_another_case_and_numbers_in_text(self, store):
        table = store.load({"X": "text", "kind": "text"}, [("NA", "a"), ("", "b"), ("0.05", "b")])
        assert [row[2] for row in table.rows(RULES.to_sql(db=store.url, table="cases"))] == [
            "Low",
            "high",
            "low",
        ]

    def test_infinite_dates_and_long_numerics_pass_through(self, store):
        sql = "SELECT 1 AS x, 'a' AS kind, 'infinity'::DATE AS until, 12345678901234567890.5::NUMERIC AS n"
        row = RULES.run(Database(store.url, query=sql)).table.row(0)
        assert (str(row[2]), row[3]) == ("9999-12-31", Decimal("12345678901234567890.5"))

    @pytest.mark.parametrize("driver", ["psycopg", "psycopg2"])
    def test_a_timestamp_with_a_zone_has_one_date(self, store, driver):
        url = store.url.replace("psycopg", driver) + "&options=-c%20timezone%3DAmerica/New_York"
        table = Database(url, query="SELECT '2024-01-31 22:00-05'::TIMESTAMPTZ AS at, 1 AS y")
        rules = rulegen.parse("input at: date decide y if at = 2024-01-31 then 1 else 0")
        assert rules.predict(table).tolist() == [1] and rules.evaluate(table).accuracy == 1
        assert_verified(rules, table)


class MySQLChecks(ServerChecks):
    seeds = range(15)

    def test_a_latin1_connection_and_a_byte_of_bits(self, store):
        store.load({"x": "bigint", "kind": "text"}, [(200, "é"), (0, "é"), (200, "e")])
        store.execute("ALTER TABLE cases MODIFY x BIT(8)")
        rules = rulegen.parse(
            'input x: number input kind: category decide y if x > 9 and kind = "é" then 1 else 0'
        )
        table = Database(store.url.replace("utf8mb4", "latin1"), "cases")
        assert [row[2] for row in table.rows(rules.to_sql("mysql", table="cases"))] == [1, 0, 0]

    def test_create_table_as_takes_blank_text(self, store):
        rules = rulegen.parse(
            "input d: date input x: number input t: time "
            "decide y if d > 2024-01-01 or x > 1 or t > 06:00 then 1 else 0"
        )
        rows = [("", "", ""), ("NA", "NA", "NA"), ("0000-00-00", "-", "?"), ("2024-02-01T10:00Z", "0", "")]
        table = store.load(dict.fromkeys("dxt", "text"), rows)
        store.execute(
            "DROP TABLE IF EXISTS kept", f"CREATE TABLE kept AS {rules.to_sql('mysql', table='cases')}"
        )
        assert [row[0] for row in table.rows("SELECT prediction FROM kept")] == [0, 0, 0, 1]

    def test_bits_blank_text_and_latin1(self, store):
        store.load({"x": "text", "kind": "text", "b": "boolean"}, [("", "é", True), ("0", "E", False)])
        store.execute("ALTER TABLE cases MODIFY b BIT(1), MODIFY kind VARCHAR(9) CHARACTER SET latin1")
        rules = rulegen.parse(
            "input x: number input kind: category input b: boolean "
            'decide y if x is missing and kind = "é" and b then 1 if x = 0 and not b then 2 else 3'
        )
        table = Database(store.url.replace("+pymysql", ""), "cases")
        assert rules.predict(table).tolist() == [1, 2] and rules.verify(table).ok


class TestMariaDB(MySQLChecks):
    @pytest.fixture(scope="class")
    @staticmethod
    def store():
        with servers.mariadb() as url:
            yield stores.server_store(url)


@pytest.mark.skipif("RULEGEN_MYSQL" not in os.environ, reason="needs MySQL: see CONTRIBUTING.md")
class TestMySQL(MySQLChecks):
    @pytest.fixture(scope="class")
    @staticmethod
    def store():
        with servers.mysql() as url:
            yield stores.server_store(url)


class TestBigQuery(SqlChecks):
    names = stores.BIGQUERY_NAMES

    @pytest.fixture(scope="class")
    @staticmethod
    def store():
        from bigquery import BigQueryStore

        return BigQueryStore()


class TestSpark(EngineChecks):
    seeds, raw_seeds, rules = range(1, 7), range(4), 2

    @pytest.fixture(scope="class")
    @staticmethod
    def store():
        with servers.spark() as session:
            yield stores.SparkStore(session)

    def test_predict_gives_a_dataframe_of_native_expressions(self, store):
        frame = store.load({"x": "double", "kind": "text"}, [(0.1, "b"), (None, "a")]).frame.cache()
        scored = RULES.predict(frame)
        assert list(map(tuple, scored.collect())) == [(0.1, "b", "low", "a"), (None, "a", "Low", "A")]
        assert "Python" not in scored._jdf.queryExecution().executedPlan().toString().split("InMemory")[0]
        assert frame.storageLevel.useMemory
        with pytest.raises(rulegen.ExportError, match="prefix"):
            RULES.predict(scored)

    def test_a_plain_dataframe_is_a_table(self, store):
        frame = store.load({"x": "bigint", "y": "bigint"}, [(at, int(at > 20)) for at in range(40)]).frame
        rules = rulegen.learn(frame, "y", method="c45")
        assert rules.evaluate(frame).accuracy == 1
        assert rules.predict_proba(frame).columns[-2:] == ["p_0", "p_1"]

    def test_several_decisions_typed_text_and_intervals(self, store):
        rules = rulegen.parse(
            'input Owns: category {"yes", "no"} decide a if Owns = "yes" then 1 else 0 '
            "decide b: number by sum start 0.5 if a = 1 then 2"
        )
        frame = store.session.sql(
            "SELECT id > 9 AS owns, INTERVAL '1-2' YEAR TO MONTH AS term FROM RANGE(20)"
        )
        scored = rules.predict(frame, decision=["a", "b"])
        assert scored.columns[2:] == ["a_prediction", "a_rule", "b_prediction", "b_rule"]
        assert tuple(scored.drop("term").collect()[-1]) == (True, 1, "1", 2.5, "1")
        assert rulegen.learn(frame, "owns", method="c45").labels

    def test_a_column_of_the_wrong_type_is_refused(self, store):
        with pytest.raises(TableError, match="'kind' holds bigint, but the rules test it as text"):
            RULES.predict(store.load({"x": "double", "kind": "bigint"}, [(1.0, 1)]).frame)
