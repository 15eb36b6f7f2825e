"""Run exports on real engines: to verify them, and to work on tables where they live."""
