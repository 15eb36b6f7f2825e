"""Forks, signals, closed pipes and outputs of the wrong kind end in no hang and no loss."""

import csv
import gzip
import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

import rulegen
from rulegen.tables import blocks, delimited, read_cells

RULES = "input x: number\ndecide y\n  if x > 1 then 1\n  else 0\n"
COMMAND = [sys.executable, "-m", "rulegen"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX processes")


@pytest.fixture(autouse=True)
def files(write):
    write("r.rules", RULES)
    write("t.csv", "x,y\n2,1\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_forked_worker_works_or_fails_at_once():
    script = """
import multiprocessing, numpy, rulegen
rules = rulegen.load("r.rules")
def attempt(table):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply_async(rules.predict, [table]).get(30))
        except rulegen.RulegenError as error:
            print("spawn" in str(error))
import rulegen.tables
attempt("t.csv")
rules.predict("t.csv")
attempt("t.csv")
attempt({"x": ["2"]})
attempt({"x": numpy.array([2.0])})"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["[1]", "True", "True", "[1]"], done.stderr


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(write, tmp_path, name):
    old, number = write("o.csv", "precious"), getattr(signal, name)
    with subprocess.Popen(
        [*COMMAND, "run", "r.rules", "-", "-o", "o.csv"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # the tests may run under nohup
    ) as process:
        process.stdin.write(b"x,k\n" + b"1,Oslo\n" * (delimited.BATCH_BYTES // 2))
        process.stdin.flush()
        while len(os.listdir(tmp_path)) == 3 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        process.stdin.close()
        assert process.wait(30) == 128 + number
    assert (old.read_text(), len(os.listdir(tmp_path))) == ("precious", 3)


@posix
def test_a_closed_pipe_changes_neither_the_exit_code_nor_the_files(write):
    write("bad.rules", RULES + "example x = 2 gives y = 0\n")
    write("t.csv", "Title\n\nx,y\n2,1\n3,1\n")
    reader, writer = os.pipe()
    os.close(reader)
    calls = [["check", "bad.rules"], ["report", "r.rules", "t.csv", "-o", "o.html"]]
    codes = [subprocess.run([*COMMAND, *call], stdout=writer, stderr=writer).returncode for call in calls]
    os.close(writer)
    assert (codes, os.path.exists("o.html")) == ([1, 0], True)


@pytest.mark.parametrize(
    "call", [["run", "r.rules", "t.csv"], ["export", "r.rules", "--to=sql"], ["report", "r.rules"]]
)
def test_a_file_of_another_kind_is_not_replaced(cli, write, call):
    for name, content in {
        "edited.rules": "# mine",
        "policy.txt": RULES,
        "a.py": "1",
        "b.docx": "PK\0",
    }.items():
        path = write(name, content)
        assert "another kind of file" in cli(*call, "-o", name, exit_code=1).stderr
        assert path.read_text() == content
    for _ in range(2):
        cli(*call, "-o", "result.out")


@pytest.mark.parametrize(
    "url", ["postgresql://h/db?user=ann&password=secret", "mssql://h/?odbc_connect=PWD%3Dsecret"]
)
def test_a_password_in_a_query_string_is_hidden(cli, url):
    for call, code in [
        (["check", url], 1),
        (["run", "r.rules", "t.csv", url], 2),
        (["run", "r.rules", url], 1),
    ]:
        assert "secret" not in cli(*call, exit_code=code).stderr


@pytest.mark.parametrize("cell", ["a" * 101, "a" * 100_000, '"' + "a\n" * 50_000], ids=len)
def test_a_cell_past_the_limit_is_refused(write, monkeypatch, request, cell):
    request.addfinalizer(partial(csv.field_size_limit, csv.field_size_limit(100)))
    for module in (blocks, delimited):
        monkeypatch.setattr(module, "MAX_CELL_CHARACTERS", 100)
    monkeypatch.setattr(delimited, "BATCH_BYTES", 1000)
    path = write("t.csv.gz", gzip.compress(("x,k\n" + "1,a\n" * 300 + f"1,{cell}\n").encode()))
    with pytest.raises(rulegen.TableError, match="characters, which is the limit"):
        read_cells(path)
