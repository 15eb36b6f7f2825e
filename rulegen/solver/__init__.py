"""A bounded constraint solver for check, diff, why-not and consult.

The rules' literals cut each variable's domain into regions within which no test changes (`domains`).
Conditions become goals on regions (`encoding`), a DPLL search satisfies them (`search`), and the row
interpreter confirms each witness (`witnesses`).
"""
