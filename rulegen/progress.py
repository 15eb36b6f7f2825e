"""Progress messages from long jobs. The library prints nothing unless a listener is set."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def status(text: str) -> None:
    """Say what is going on now, in the place of the last status."""
    if listener := _listener.get():
        listener(text)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
