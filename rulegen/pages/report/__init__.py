"""The report, and the rules table that a notebook shows."""

from rulegen.pages.report.document import Report, report, rules_html

__all__ = ["Report", "report", "rules_html"]
