"""Explain answers: why a row got its answer, what would change it, and which inputs to ask for."""
