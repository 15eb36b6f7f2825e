"""Map between the rows of a table and those of its source, some of which the reader may have left out."""

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.tables import Table


def source_rows(table: Table) -> Array:
    """The index in the source of each of the table's rows."""
    return np.arange(table.height) if table.kept_rows is None else np.flatnonzero(table.kept_rows)


def by_source_row(values: Array, table: Table, fill: float) -> Array:
    """The values of the table's rows, with `fill` in the place of each row that was left out."""
    if table.kept_rows is None:
        return values
    spread = np.full(len(table.kept_rows), fill, values.dtype)
    spread[table.kept_rows] = values
    return spread


def rows_among(places: Array, table: Table) -> Array:
    """The table's rows that have these indices in the source."""
    if table.kept_rows is None:
        return places
    return np.asarray((np.cumsum(table.kept_rows) - 1)[places[table.kept_rows[places]]])
