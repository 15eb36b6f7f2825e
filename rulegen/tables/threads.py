"""Keep the other cores busy: polars works on a column in one thread, but lets others run meanwhile."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")
_LONG = 50_000  # on shorter columns the time goes to Python, which threads cannot share


def each_column(work: Callable[[T], R], columns: Iterable[T], height: int) -> list[R]:
    if height < _LONG:
        return list(map(work, columns))
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, columns))


def ahead(batches: Iterator[T]) -> Iterator[T]:
    """Make each batch while the one before it is being used."""
    context = copy_context()  # which holds the listener to progress

    def fetch() -> T | None:
        return context.run(next, batches, None)

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch)
        while (batch := coming.result()) is not None:
            coming = pool.submit(fetch)
            yield batch
