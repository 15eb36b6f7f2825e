"""Decision tables: the notation of their cells, and the import of a workbook as rules.

The import writes .rules text and parses it, so the language checks everything once. `exporters/xlsx/` lays
out the sheets.
"""
