"""The steps around every method: from a table to a Problem, and from its rules to a file and a summary."""
