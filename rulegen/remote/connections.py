"""Open a database for reading only, and keep its password out of every message."""

import random
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from rulegen.errors import OptionError, RulegenError, TableError
from rulegen.exporters.engine_io import engine_error, raise_if_interrupted

# From SQLAlchemy's names to the dialects'.
_BACKENDS = {
    "sqlite": "sqlite",
    "duckdb": "duckdb",
    "postgresql": "postgres",
    "postgres": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
    "mssql": "sqlserver",
    "bigquery": "bigquery",
    "snowflake": "snowflake",
}
# A seed makes a sample repeat. PostgreSQL's JIT can take minutes over a long CASE.
_SETTINGS = {
    "postgres": [
        "SET TRANSACTION READ ONLY",
        "SELECT SETSEED(0.5), SET_CONFIG('synchronize_seqscans', 'off', TRUE)",
        "SET LOCAL jit = off",
    ],
    "mysql": ["START TRANSACTION READ ONLY"],
}
_DRIVERS = {
    "postgres": " pip install 'psycopg[binary]' gives postgresql+psycopg://.",
    "mysql": " pip install pymysql gives mysql+pymysql://.",
}
_EXAMPLES = "such as sqlite:///loans.db or postgresql://ann@host/bank"


def read_only_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so a Windows share must stand in its path."""
    return f"file://{'' if (name := path.as_posix()).startswith('/') else '/'}{quote(name, '/:')}?mode=ro"


class Connector:
    """Runs each query on a connection of its own, which it closes again without a commit."""

    def __init__(self, url: Any) -> None:
        is_parsed = hasattr(url, "render_as_string")  # SQLAlchemy's URL, whose str() hides the password
        self._url: str = url.render_as_string(hide_password=False) if is_parsed else str(url)
        scheme = re.match(r"([a-z]+)(\+\w+)?://", self._url)
        if scheme is None:
            raise OptionError(f"A database is named by a URL, {_EXAMPLES}.")
        if scheme[1] not in _BACKENDS:
            raise OptionError(f"There is no dialect for {scheme[1]}://. There are {', '.join(_BACKENDS)}.")
        self.dialect, self._location = _BACKENDS[scheme[1]], self._url[scheme.end() :]
        is_file = self.dialect in ("sqlite", "duckdb")
        self.path = Path(unquote(self._location.partition("?")[0].removeprefix("/"))) if is_file else None

    @contextmanager
    def executing(self, sql: str) -> Iterator[tuple[Any, Any]]:
        """The DB-API description of a query's columns, and something to call `fetchmany` on."""
        run = {"sqlite": self._sqlite, "duckdb": self._duckdb}.get(self.dialect, self._server)
        try:
            with run(sql) as result:
                yield result
        except RulegenError:
            raise
        except Exception as error:  # each driver has errors of its own, and may quote the URL in them
            raise_if_interrupted(error)
            failure = self._explained(error)
        else:
            return
        raise failure from None

    @contextmanager
    def _sqlite(self, sql: str) -> Iterator[tuple[Any, Any]]:
        with closing(sqlite3.connect(read_only_uri(self._file()), uri=True)) as connection:
            connection.create_function("RG_RANDOM", 0, random.Random("rulegen draw").random)
            cursor = connection.execute(sql)
            yield cursor.description, cursor

    @contextmanager
    def _duckdb(self, sql: str) -> Iterator[tuple[Any, Any]]:
        import duckdb

        settings: dict[str, Any] = {"autoinstall_known_extensions": False}
        with duckdb.connect(self._file(), read_only=True, config=settings) as connection:
            connection.execute("SET enable_progress_bar = FALSE; SELECT SETSEED(0.5)")
            if "RANDOM()" in sql:  # a seed holds on one thread only
                connection.execute("SET threads = 1")
            yield connection.execute(sql).description, connection

    @contextmanager
    def _server(self, sql: str) -> Iterator[tuple[Any, Any]]:
        import sqlalchemy

        url = sqlalchemy.make_url(re.sub("^postgres(?=[:+])", "postgresql", self._url))
        if "@" in (url.host or "") + (url.database or ""):
            raise OptionError("This URL has more than one @. Write an @ in a password as %40.")
        if self.dialect == "mysql" and "+" not in url.drivername and not find_spec("MySQLdb"):
            url = url.set(drivername=f"{url.drivername}+pymysql")
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        with engine.connect().execution_options(no_parameters=True) as connection:
            for setting in _SETTINGS.get(self.dialect, ()):
                connection.exec_driver_sql(setting).close()
            with connection.exec_driver_sql(sql, execution_options={"stream_results": True}) as result:
                yield result.cursor.description, result

    def _file(self) -> Path:
        if self.path is None or not self._location.startswith("/") or not self.path.is_file():
            forms = f"{self.dialect}:///relative/path or {self.dialect}:////absolute/path"
            raise TableError(
                f"There is no database file {self._without_secrets(str(self.path))!r}. Write {forms}."
            )
        return self.path.resolve()

    def _explained(self, error: Exception) -> RulegenError:
        if isinstance(error, ImportError):
            is_ours = error.name in ("sqlalchemy", "duckdb")
            cure = (
                f" Install it with: pip install {error.name}" if is_ours else _DRIVERS.get(self.dialect, "")
            )
            return RulegenError(f"This database needs the absent package {error.name}.{cure}")
        # What stands for the port may be a password.
        if isinstance(error, ValueError) and "int()" in str(error):
            return OptionError(f"The URL's port is not a number. A URL is {_EXAMPLES}.")
        cause = getattr(error, "orig", None) or error
        reason = self._without_secrets(str(cause.args[-1] if cause.args else type(cause).__name__))
        return engine_error("The database", reason)

    def _without_secrets(self, text: str) -> str:
        location = self._location
        found = re.findall(r"^[^:/]*:(.*)@", location, re.DOTALL)
        found += re.findall(r"(?i)(?:password|passwd|pwd|secret|token)=([^&;]+)", unquote(location))
        secrets = {form(unquote(each)) for each in found for form in (str, quote, quote_plus)} | set(found)
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text
