import os
import subprocess
import sys

import pytest

RULES = "input `\x1b[2Jx`: number decide y if `\x1b[2Jx` > 0 then 1 else 0"
FMT = [sys.executable, "-m", "rulegen", "fmt", "-"]


def test_a_wrong_call_exits_2_and_bad_input_1(cli, write):
    assert "No such command" in cli("lern", exit_code=2).stderr
    write("two.rules", "decide a else 1 decide b else 2")
    assert "--decision" in cli("export", "two.rules", "--to", "python", exit_code=2).stderr
    assert "Cannot read absent\\u001b.rules" in cli("fmt", "absent\x1b.rules", exit_code=1).stderr


def test_a_terminal_is_shown_control_characters_and_a_file_gets_them(cli):
    assert "\x1b[2Jx" in cli("fmt", "-", input=RULES).stdout
    screen, terminal = pytest.importorskip("pty").openpty()
    subprocess.run(FMT, input=RULES.encode(), stdout=terminal, check=True)
    shown = os.read(screen, 1000)
    os.close(screen), os.close(terminal)
    assert b"\\u001b[2Jx" in shown and b"\x1b" not in shown


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(FMT, input=RULES.encode(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
