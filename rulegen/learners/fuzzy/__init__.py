"""Fuzzy decision trees, flattened into weighted rules on shared terms. `induction` lists the stages."""
