"""Tables, from files and from other libraries: one reader serves every command."""

from rulegen.tables.reading import ReadOptions, Table, read_inputs, read_table

__all__ = ["ReadOptions", "Table", "read_inputs", "read_table"]
