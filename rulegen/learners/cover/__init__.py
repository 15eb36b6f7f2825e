"""The default learner: sequential covering under one penalised objective. See docs/algorithms/cover.md."""
