"""Measure rules on a table with known outcomes: tallies, metrics, and the rows that an edit changes."""
