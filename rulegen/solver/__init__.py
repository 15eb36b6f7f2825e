"""One bounded solver for check, diff, why-not and consult.

The rules' literals cut each name's values into cells, within which no test changes (`cells`). Conditions
become constraints on cells (`logic`), a backtracking search meets them (`search`), and the row interpreter
confirms each row that is made from the result (`rows`).
"""
