"""HTML for people: the report, the notebook view and the workbench. Python measures; templates lay out."""
