"""Replace files atomically, so that a failure leaves the old one as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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


def refuse_to_overwrite(output: PathLike | None, *inputs: PathLike | None) -> None:
    """Stop if `output` is one of the files being read."""
    if output is None or not os.path.isfile(output):
        return
    for source in inputs:
        if source is not None and os.path.exists(source) and os.path.samefile(output, source):
            raise RulegenError(f"{output} is also an input. Write to another file.")
