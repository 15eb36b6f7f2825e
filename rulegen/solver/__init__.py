"""A bounded constraint solver for check, diff, why-not, consult and directions, in the manner of DPLL(T).

| stage | modules |
|---|---|
| A program becomes variables, each tested against literals | `lowering`, `definitions`, `variables` |
| Literals cut the domains into regions, and conditions become constraints | `partition`, `encoding` |
| A search finds boxes of regions that meet the constraints | `queries`, `search`, `elimination` |
| Theories of numbers and text prune it | `propagation`, `intervals`, `sums`, `text_theory`, `trends` |
| The row interpreter confirms a row from a box | `witnesses`, `number_search`, `text_search` |
| Analyses built on these | `rule_index`, `equivalence`, `monotonicity`, `counterfactuals` |

A region is a part of a variable's domain within which no test changes, and a box has a set of regions for
each variable. The constraints admit every real row, so to find no box is a proof. Any other claim has a
witness, which is a row that shows it.
"""
