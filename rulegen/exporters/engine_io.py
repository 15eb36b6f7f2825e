"""Scratch files, subprocesses and error messages for the engines that run an export."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir
from typing import Any

from rulegen.errors import RulegenError, TableError


@contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    """A place for a copy of the table, for as long as an engine takes to load it."""
    try:
        with TemporaryDirectory(prefix="rulegen-") as folder:
            yield Path(folder, name)
    except OSError as error:
        try:
            place = f" in {gettempdir()}"
        except OSError:
            place = ""
        raise RulegenError(
            f"Cannot write a scratch copy of the table{place}: {error.strerror or error}. "
            "Make room there, or set TMPDIR to another folder."
        ) from error


def output_lines(command: Sequence[str], engine: str) -> Iterator[str]:
    """What an engine prints, as it comes. If the engine fails, its message is raised as a TableError."""
    with TemporaryFile() as errors:
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
        with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
            yield from process.stdout or ()
        if process.returncode:
            errors.seek(0)
            lines = errors.read().decode(errors="replace").strip().splitlines() or ["nothing"]
            cause = next(
                (line for line in reversed(lines) if "Error" in line or "Exception" in line), lines[-1]
            )
            raise TableError(f"{engine} stops, and says: {cause.strip():.400}")


def raise_if_interrupted(error: Exception) -> None:
    """DuckDB reports Ctrl-C or a signal as an error of the query."""
    if isinstance(error, RuntimeError) and str(error) == "Query interrupted":
        raise KeyboardInterrupt from None


def engine_error(engine: str, message: str) -> TableError:
    """The first line of an engine's message, since the rest may repeat the whole query."""
    first_line = message.strip().partition("\n")[0]
    return TableError(f"{engine} says: {first_line:.400}")
