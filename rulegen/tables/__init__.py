"""Read tables from files and data frames, and write them. One reader serves every command.

`sources` opens a table as raw cells. `training` infers their types, and `inputs` takes them from the rules.
"""

from rulegen.read_options import ReadOptions
from rulegen.tables.facts import ColumnFacts, with_facts
from rulegen.tables.inputs import Outcomes, read_inputs, read_outcomes
from rulegen.tables.raw import Cells, LazyColumns, matching
from rulegen.tables.sources import read_cells
from rulegen.tables.table import Table
from rulegen.tables.training import read_table

__all__ = [
    "Cells",
    "ColumnFacts",
    "LazyColumns",
    "Outcomes",
    "ReadOptions",
    "Table",
    "matching",
    "read_cells",
    "read_inputs",
    "read_outcomes",
    "read_table",
    "with_facts",
]
