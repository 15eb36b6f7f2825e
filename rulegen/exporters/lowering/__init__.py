"""Lower a program once to typed variables, so that each export only has to print them.

`nodes` is what a printer must know. `formulas` and `policies` settle the meaning: missing values, ramps,
type-2 bounds, the order of sums, ties, the reported rule and probabilities. `reasons` ranks the rules that
count towards an answer, and `procedures` groups the variables for a language that has functions.
"""
