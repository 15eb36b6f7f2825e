"""Static analysis of rules: `check` for one file, and `diff` for two."""
