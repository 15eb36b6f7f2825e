"""Run the exports, and compare their answers with those of the interpreter."""
