"""The default learner: sequential covering under one penalised objective. See docs/learner.md."""
