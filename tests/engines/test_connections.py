from pathlib import PureWindowsPath

import pytest
import sqlalchemy

from rulegen import Database, OptionError, RulegenError, TableError
from rulegen.remote.connections import read_only_uri
from rulegen.remote.database import for_derived_table


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:s3cr%40t@host/bank",
        "postgresql://ann:p@s3cr@host/bank",
        "postgresql://ann:s3cr/bank",
        "postgres://host/bank?password=s3cret",
        "mssql+pyodbc:///?odbc_connect=UID%3Dann%3BPWD%3Ds3cret",
        "oracle://ann:s3cret@host/bank",
        "ann:s3cret@host/bank",
        "sqlite://ann:s3cret@host/bank",
    ],
)
def test_no_password_reaches_a_message(url, monkeypatch):
    def refuse(url, **options):
        raise RuntimeError(f"cannot open {url.render_as_string(hide_password=False)} as {url.password}")

    monkeypatch.setattr(sqlalchemy, "create_engine", refuse)
    with pytest.raises(RulegenError) as raised:
        table = Database(url, "loans")
        assert "s3cr" not in repr(table)
        list(table.batches())
    assert "s3cr" not in str(raised.value)
    assert raised.value.__cause__ is None and raised.value.__context__ is None


def test_a_url_in_the_wrong_place_is_not_repeated():
    for arguments in [("sqlite:///a.db", "mysql://ann:s3cret@host/bank"), (object(), "loans")]:
        with pytest.raises(OptionError, match="URL") as raised:
            Database(*arguments)
        assert "s3cret" not in str(raised.value)


def test_an_absent_driver_is_named(monkeypatch):
    monkeypatch.setattr(sqlalchemy, "create_engine", lambda *_, **__: __import__("absent_driver"))
    with pytest.raises(RulegenError, match=r"absent_driver.*mysql\+pymysql://"):
        list(Database("mysql://ann@host/bank", "loans").batches())


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_an_absent_file_is_not_created(engine, tmp_path):
    with pytest.raises(TableError, match="no database file"):
        list(Database(f"{engine}:///{tmp_path}/absent.db", "loans").batches())
    assert not list(tmp_path.iterdir())


def test_the_engines_own_message_is_passed_on(sqlite):
    sqlite.load({"x": "double"}, [])
    with pytest.raises(TableError, match="no such table: loans"):
        list(Database(sqlite.url, "loans").batches())


@pytest.mark.parametrize("named", [{}, {"table": "t", "query": "SELECT 1"}])
def test_takes_a_table_or_a_query(named):
    with pytest.raises(OptionError, match="--table NAME or --query"):
        Database("sqlite:///a.db", **named)


def test_the_database_is_never_the_output(cli, write, sqlite):
    sqlite.load({"x": "bigint", "y": "bigint"}, [(1, 1), (2, 0)])
    path = sqlite.url.removeprefix("sqlite:///")
    result = cli("learn", "--db", sqlite.url, "--table", "cases", "--target", "y", "-o", path, exit_code=1)
    assert "also an input" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code"), [(["check"], 1), (["export", "a.rules", "a.csv", "--to=sql"], 2)]
)
def test_a_url_in_the_wrong_place_keeps_its_password(cli, arguments, exit_code):
    output = cli(*arguments, "postgresql://ann:hunter2@localhost/loans", exit_code=exit_code).output
    assert "ann:***@" in output and "hunter2" not in output


def test_a_windows_share_has_no_host_in_its_uri():
    assert (
        read_only_uri(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db?mode=ro"
    )
    assert read_only_uri(PureWindowsPath(r"C:\a?.db")) == "file:///C:/a%3F.db?mode=ro"


@pytest.mark.parametrize(
    ("query", "lead", "needs_offset"),
    [
        ("SELECT * FROM t ORDER BY x", "", True),
        ("SELECT TOP 5 * FROM t ORDER BY x", "", False),
        ("SELECT RANK() OVER (ORDER BY x), 'ORDER' FROM t", "", False),
        ("WITH c AS (SELECT ')' AS x) SELECT * FROM c ORDER BY x", "WITH c AS (SELECT ')' AS x) ", True),
    ],
)
def test_a_query_for_sql_server_becomes_a_derived_table(query, lead, needs_offset):
    assert for_derived_table(query) == (lead, query.removeprefix(lead) + "\nOFFSET 0 ROWS" * needs_offset)
