"""Five rules and a ratio on examples/credit, by which the length and the speed of the SQL are measured."""

import rulegen

CREDIT = rulegen.parse("""
input Seniority: number
input Time: number
input Records: category {"no", "yes"}
input Job: category {"fixed", "freelance", "others", "partime"}
input Expenses: number
input Income: number
input Assets: number
let expenses_per_income = Expenses / Income
decide Status: {"bad", "good"}
  rule r1: if Time <= 50 and Income > 92 and Seniority > 1 then "good"
  rule r2: if Seniority <= 9 and Records = "yes" then "bad"
  rule r3: if Assets > 3500 then "good"
  rule r4: if Job = "partime" then "bad"
  rule r5: if expenses_per_income > 1.119 or expenses_per_income is missing then "bad"
  else "good"
""")
