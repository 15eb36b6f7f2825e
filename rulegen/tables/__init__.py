"""Tables, from files and from other libraries: one reader serves every command.

`sources` opens a table as untyped `cells`. `reading` types them for learning, and `inputs` for rules.
"""

from rulegen.read_options import ReadOptions
from rulegen.tables.cells import Cells, LazyColumns, matching
from rulegen.tables.inputs import Outcomes, read_inputs, read_outcomes
from rulegen.tables.reading import read_table
from rulegen.tables.sources import read_cells
from rulegen.tables.spellings import with_spellings
from rulegen.tables.table import Table

__all__ = [
    "Cells",
    "LazyColumns",
    "Outcomes",
    "ReadOptions",
    "Table",
    "matching",
    "read_cells",
    "read_inputs",
    "read_outcomes",
    "read_table",
    "with_spellings",
]
