"""Replace files atomically, and refuse to replace an input or a file of another kind."""

import glob
import os
import re
import shutil
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from rulegen.errors import RulegenError

PathLike = str | os.PathLike[str]

TABLE_EXTENSIONS = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".parquet", ".pq", ".xlsx", ".gz")
_OTHER_EXTENSIONS = (".rules", ".py", ".sql", ".html", ".htm", ".md", ".json", ".ipynb", ".arff", ".dot")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe must not be replaced
            yield Path(path)
            return
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RulegenError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if os.path.exists(draft):
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


def refuse_to_overwrite(output: PathLike | None, *inputs: object) -> None:
    """Stop if `output` is one of the files being read. `-` is whatever the shell has put in that place.

    An input is a path, or has its file as `path`, as a database may. Any other is in no danger.
    """
    written = _identity(output, sys.stdout)
    paths = (path for each in inputs if isinstance(path := getattr(each, "path", each), str | os.PathLike))
    if written and any(
        _identity(file, sys.stdin) == written for path in paths for file in (path, *files_at(path))
    ):
        name = "Standard output" if output == "-" else output
        raise RulegenError(f"{name} is also an input. Write to another file.")


def refuse_other_kind(output: PathLike | None, extensions: Collection[str]) -> None:
    """Stop if `output` exists and is another kind of file than those with these extensions."""
    if (
        output in (None, "-")
        or not (path := Path(output or "")).is_file()
        or path.suffix.lower() in extensions
    ):
        return
    with suppress(OSError), path.open("rb") as stream:  # writing will report a file that cannot be opened
        head = stream.read(1 << 16)
        is_known = path.suffix.lower() in (*TABLE_EXTENSIONS, *_OTHER_EXTENSIONS)
        if head and (
            is_known or b"\0" in head or re.search(rb"(?m)^input .+: (number|category|boolean|date)", head)
        ):
            raise RulegenError(
                f"{output} exists, and is another kind of file. Delete it, or write to another."
            )


def files_at(path: PathLike) -> list[Path]:
    """The files in a folder or matching a glob, without hidden ones and Spark's markers. Or else the path."""
    if Path(path).is_dir():
        found = glob.glob(os.path.join(glob.escape(os.fspath(path)), "**"), recursive=True)
        found = [each for each in found if not re.search(r"(^|[\\/])_[^=]*$", os.path.relpath(each, path))]
    elif os.path.exists(path) or not (found := glob.glob(os.fspath(path), recursive=True)):
        return [Path(path)]
    return sorted(Path(each) for each in found if os.path.isfile(each))


def _identity(path: object, standard: TextIO) -> tuple[int, int] | None:
    if not isinstance(path, str | os.PathLike):
        return None
    try:
        found = os.stat(standard.fileno() if path == "-" else path)
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
