"""Run the model: `row` is the specification, and `columns` gives the same answers for whole tables."""
