"""Compare the methods, at each level of detail, on the same folds."""
