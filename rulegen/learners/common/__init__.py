"""What the methods share: the problem, binning, predicates and their conditions, and derived features."""
