"""Replace files atomically, so that a failure leaves the old one as it was."""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from rulegen.errors import RulegenError

PathLike = str | os.PathLike[str]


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
    if written is not None and any(
        _identity(getattr(each, "path", each), sys.stdin) == written for each in inputs
    ):
        name = "Standard output" if output == "-" else output
        raise RulegenError(f"{name} is also an input. Write to another file.")


def _identity(path: object, standard: TextIO) -> tuple[int, int] | None:
    if not isinstance(path, str | os.PathLike):
        return None
    try:
        found = os.stat(standard.fileno() if path == "-" else path)
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
