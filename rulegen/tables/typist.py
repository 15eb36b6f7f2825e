"""The former name of `parsing`, until its importers move."""

from rulegen.tables.parsing import ColumnParser

Typist = ColumnParser
