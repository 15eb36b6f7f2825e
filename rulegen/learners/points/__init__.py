"""The method `points`: a sparse additive model of rules, written as a scorecard or a sum."""
