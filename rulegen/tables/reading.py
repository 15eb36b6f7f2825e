"""The former name of `training`, until its importers move."""

from rulegen.tables.training import read_target

__all__ = ["read_target"]
