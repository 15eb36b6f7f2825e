"""Throwaway database servers and Spark, reachable from this machine alone. A missing one is an error."""

import getpass
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path


def program(name):
    folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), "/usr/sbin", os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(folders))
    assert found, f"{name} is not installed: apt-get install postgresql mariadb-server"
    return found


@contextmanager
def serving(set_up, serve, ready, folder, user=None):
    quiet = {"cwd": folder, "user": user, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(set_up, check=True, **quiet)
    server = subprocess.Popen(serve, **quiet)
    try:
        deadline = time.monotonic() + 60
        while subprocess.run(ready, **quiet).returncode:
            assert server.poll() is None and time.monotonic() < deadline, f"{serve[0]} did not start"
            time.sleep(0.1)
        yield
    finally:
        server.send_signal(3)  # SIGQUIT, on which none waits for its clients
        server.wait()


@contextmanager
def postgres():
    """Yields the URL of an empty database."""
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        settings = ["-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        set_up = [program("initdb"), "-D", "data", *settings]
        serve = [program("postgres"), "-D", "data", "-F", "-h", "", "-k", folder]
        with serving(set_up, serve, [program("pg_isready"), "-h", folder, "-U", "postgres"], folder, user):
            yield f"postgresql+psycopg://postgres@/postgres?host={folder}"


@contextmanager
def mariadb():
    """Yields the URL of an empty database."""
    with tempfile.TemporaryDirectory() as folder:
        common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"]
        common.append(f"--tmpdir={folder}")  # on starting, a server deletes the scratch tables that it finds
        set_up = [program("mariadb-install-db"), *common, "--auth-root-authentication-method=normal"]
        socket = f"--socket={folder}/socket"
        serve = [program("mariadbd"), *common, socket, "--skip-networking", "--character-set-server=utf8mb4"]
        ready = [program("mariadb"), "--no-defaults", socket, "-uroot", "-e", "CREATE DATABASE rules"]
        with serving(set_up, serve, ready, folder):
            yield f"mysql+pymysql://root@localhost/rules?unix_socket={folder}/socket&charset=utf8mb4"


@contextmanager
def mysql():
    """Yields the URL of an empty database. RULEGEN_MYSQL names the folder that MySQL is installed in."""
    home = os.environ["RULEGEN_MYSQL"]
    with tempfile.TemporaryDirectory() as folder:
        server = [
            f"{home}/bin/mysqld",
            "--no-defaults",
            f"--user={getpass.getuser()}",
            f"--datadir={folder}/data",
        ]
        server += [f"--tmpdir={folder}", "--innodb-flush-log-at-trx-commit=0", "--skip-log-bin"]
        socket = f"--socket={folder}/socket"
        ready = [program("mariadb"), "--no-defaults", socket, "-uroot", "-e", "CREATE DATABASE rules"]
        with serving(
            [*server, "--initialize-insecure"],
            [*server, socket, "--skip-networking", "--mysqlx=OFF"],
            ready,
            folder,
        ):
            yield f"mysql+pymysql://root@localhost/rules?unix_socket={folder}/socket&charset=utf8mb4"


@contextmanager
def spark():
    """Yields a local session."""
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # short runs never repay the full JIT
            "spark.driver.memory": "2g",
            "spark.local.dir": folder,
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.warehouse.dir": folder,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        session.sparkContext.setLogLevel("OFF")
        try:
            yield session
        finally:
            session.stop()
