"""From a table to the Problem that a learner is given."""

import numpy as np
import polars as pl

from rulegen.learners.problem import BLANK, Feature, Problem
from rulegen.model import Type, type_of
from rulegen.tables import Table


def prepare(table: Table, target: str) -> Problem:
    columns = {name: pl.Series(column) for name, column in table.columns.items()}
    outcome = _category(target, columns.pop(target))
    features = tuple(_feature(name, column) for name, column in columns.items() if column.count())
    labels = tuple(label for label in outcome.levels if isinstance(label, str | int))
    return Problem(target, labels, outcome.values, np.ones(table.height), np.eye(len(labels)), features)


def _feature(name: str, column: pl.Series) -> Feature:
    if column.dtype == pl.Date:
        return Feature(name, Type.DATE, column.to_physical().to_numpy())
    return (
        Feature(name, Type.NUMBER, column.to_numpy())
        if column.dtype.is_numeric()
        else _category(name, column)
    )


def _category(name: str, column: pl.Series) -> Feature:
    levels = column.drop_nulls().unique().sort()
    codes = column.replace_strict(levels, range(len(levels)), default=BLANK, return_dtype=pl.Int32)
    return Feature(name, type_of(levels[0]), codes.to_numpy(writable=True), tuple(levels))
