"""The learners. Each turns a Problem into a Draft, and they share one coding of columns."""
