"""Suggest the best next edits to a decision, and measure each on rows that the search did not see.

| stage | modules |
|---|---|
| Read the rows, and choose what an error costs | `rows`, `objectives`, `learned_options` |
| Work out what changing one rule would gain on the training rows | `effects` |
| Propose edits to the text | `rule_changes`, `new_rules`, `candidates` |
| Run each edited text, and keep those that gain and break no claim | `suggest`, `significance`, `claims` |
"""
