"""The stated limits. Input past one of them is refused."""

MAX_RULES_BYTES = 20_000_000
# Python compiles 200 nested brackets at most, and every walk over a condition recurses.
MAX_DEPTH = 100
MAX_CLASSES = 1_000
# Of `evaluate --by` and `monitor --time`.
MAX_GROUPS = 1_000
# Past this, float64 no longer tells neighbouring integers apart.
MAX_INTEGER = 2**53
# Keeps every sum of weights finite.
MAX_WEIGHT = 1e100
# A longer cell of a text file is most likely a quote that was never closed.
MAX_CELL_CHARACTERS = 10_000_000
# A sheet is loaded as a full rectangle, however few of its cells are filled.
MAX_EMPTY_SHEET_CELLS = 5_000_000
# Of a workbook of rules, which is loaded whole. The cells are those that are filled, formatted or merged.
MAX_TABLE_CELLS = 1_000_000
MAX_UNPACKED_WORKBOOK_BYTES = 64_000_000
