"""The former name of `raw`, until its importers move."""

from rulegen.tables.raw import Cells, LazyColumns, is_text, matching

__all__ = ["Cells", "LazyColumns", "is_text", "matching"]
