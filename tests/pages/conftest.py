from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

from rulegen.pages.table_evaluation import EvaluationTable
from rulegen.pages.workbench.actions import Workbench
from rulegen.tables import ReadOptions

LOANS = """\
# Kept as typed.
input income: number
input job: category {"fixed", "none"}

decide status: {"good", "bad"}
  rule poor:  if income <= 30 then "bad" because "Too little"  # since 2024
  rule idle: if job = "none" then "bad"
  else "good"
"""
FUZZY = """\
input income: number
term income is low: falls 30 to 50
term income is high: rises 30 to 50
decide status by strongest
  if income is low then "bad"
  if income is high then "good"
  else "good"
"""
# Incomes 1 to 100. Those up to 40 are bad, and so are 91 to 95, of the ten from 91 that have no job.
TABLE = "income,job,status\n" + "".join(
    f"{n},{'none' if n > 90 else 'fixed'},{'bad' if n <= 40 or 90 < n <= 95 else 'good'}\n"
    for n in range(1, 101)
)
ATTACK = "</textarea></style>\"'><img src=x onerror=alert(1)>{{7*7}}"
MARKUP = r"""# {raw}
input `<script>`: number ask "{text}"
input `{raw}`: category {{"{text}", "b"}}
let `<i>` = `<script>` * 2
term `<script>` is `{raw}`: rises 1 to 5
decide `<u>` by vote
  rule `{raw}`: if `<script>` is `{raw}` and `{raw}` = "{text}" then "{text}" because "{text}"
  if `<i>` > 7 and `<script>` > 3 then "<b>"
  else "<b>"
  counted on "{text}"
""".format(raw=ATTACK, text=ATTACK.replace('"', r"\""))
_CELL = '"' + ATTACK.replace('"', '""') + '"'
MARKUP_TABLE = f"<script>,{_CELL},<u>\n" + "".join(
    f"{n},{_CELL},{_CELL if n < 4 else '<b>'}\n" for n in range(9)
)


class Page(HTMLParser):
    """`tags` are pairs of a name and its attributes, and `text` is what a reader sees."""

    def __init__(self, html):
        super().__init__()
        self.tags, self._pieces = [], []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._pieces.append(" " if tag in ("td", "th", "dd", "dt", "small", "div") else "")

    def handle_data(self, data):
        if self.cdata_elem != "style":
            self._pieces.append(data)

    def is_inert(self):
        names = {name for _, attributes in self.tags for name in attributes}
        return not {tag for tag, _ in self.tags} & {"script", "img", "u", "b"} and not names & {
            "onerror",
            "src",
        }


@pytest.fixture(scope="session")
def read():
    return Page


@pytest.fixture
def files(write):
    return SimpleNamespace(
        loans=write("loans.rules", LOANS),
        fuzzy=write("fuzzy.rules", FUZZY),
        table=write("loans.csv", TABLE),
        markup=write("markup.rules", MARKUP),
        markup_table=write("markup.csv", MARKUP_TABLE),
        attack=ATTACK,
    )


@pytest.fixture(scope="session")
def bench():
    def bench(rules, table=None, target=None, weights=None):
        return Workbench(
            rules, None if table is None else EvaluationTable(table, target, weights, ReadOptions())
        )

    return bench
