"""Read a table for learning, with types from its cells, or for rules, with types from their inputs."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model import Input


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    separator: str | None = None
    header_row: int | None = None
    skip_row: tuple[int, ...] = ()
    decimal: str | None = None
    dates: str | None = None


@dataclass(frozen=True)
class Table:
    """Typed columns. A column is a NumPy array only if `read_inputs` was handed one."""

    name: str
    columns: Mapping[str, pl.Series | NDArray[Any]]
    height: int
    notes: tuple[str, ...] = ()
    # For each column, the spellings that were merged into each of its values.
    spellings: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)


def read_table(source: Any, options: ReadOptions | None = None, categorical: Collection[str] = ()) -> Table:
    """Every column as a polars series of numbers, text, booleans or dates, with null for a blank."""
    if isinstance(source, str | os.PathLike):
        name, frame = (
            Path(source).name,
            pl.read_csv(Path(source), infer_schema_length=None, try_parse_dates=True),
        )
    else:
        name, frame = "table", pl.DataFrame(source)
    return Table(name, frame.to_dict(), frame.height)


def read_inputs(source: Any, inputs: Collection[Input], options: ReadOptions | None = None) -> Table:
    """The columns that rules need, under the inputs' names."""
    if isinstance(source, np.ndarray):
        return Table("table", {f"x{at}": column for at, column in enumerate(source.T)}, len(source))
    return read_table(source, options)
