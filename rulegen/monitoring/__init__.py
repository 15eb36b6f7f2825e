"""Watch rules in use: compare a new table with the file's counts or a baseline, and test for drift."""
