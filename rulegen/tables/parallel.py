"""Thread pools for columns and batches. polars works on a column in one thread, but releases the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")
_LONG = 50_000  # on shorter columns the time goes to Python, which threads cannot share


def map_columns(work: Callable[[T], R], columns: Iterable[T], height: int) -> list[R]:
    if height < _LONG:
        return list(map(work, columns))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, columns))


@contextmanager
def generator_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool for use within a generator. If that is abandoned, the pool shuts down without waiting.

    The garbage collector may close such a generator within a thread that is starting, where a join deadlocks.
    """
    pool, is_abandoned = ThreadPoolExecutor(threads), False
    try:
        yield pool
    except GeneratorExit:
        is_abandoned = True
        raise
    finally:
        pool.shutdown(wait=not is_abandoned)


def prefetch(batches: Iterator[T]) -> Iterator[T]:
    """Produce each batch in a thread while the one before it is in use."""
    context = copy_context()  # which holds the progress listener

    def fetch() -> T | None:
        return context.run(next, batches, None)

    with generator_pool(1) as pool:
        coming = pool.submit(fetch)
        while (batch := coming.result()) is not None:
            coming = pool.submit(fetch)
            yield batch
