"""The workbench: edit rules, and see the effect on a table. `pages.server` serves it."""
