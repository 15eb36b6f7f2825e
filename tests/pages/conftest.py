import json
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

from rulegen.pages.table_evaluation import EvaluationTable
from rulegen.pages.workbench.actions import Workbench
from rulegen.pages.workbench.holdout import WorkbenchTables
from rulegen.pages.workbench.panels import Controls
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
CARD = """\
input income: number
input job: category {"fixed", "none"}
term income is low: falls 20 to 60
decide status: {"good", "bad"} by points
  odds double every 10 points  # as the bank does
  start -20 for "bad"
  rule poor: if income is low then 40 for "bad" because "Too little"
  rule both: if income > 95 and job = "none" then -30 for "bad"
  rule idle: if job = "none" then 25 for "bad"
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
        self.tags, self._pieces, self._is_heading = [], [], False
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._is_heading |= dict(attributes).get("class") == "heading"  # which only a phone shows
        self._pieces.append(
            " " if tag in ("td", "th", "dd", "dt", "small", "div", "p", "li", "button") else ""
        )

    def handle_data(self, data):
        if self.cdata_elem != "style" and not self._is_heading:
            self._pieces.append(data)

    def handle_endtag(self, tag):
        self._is_heading = self._is_heading and tag != "span"

    def is_inert(self):
        names = {name for _, attributes in self.tags for name in attributes}
        return not {tag for tag, _ in self.tags} & {"script", "img", "u"} and not names & {"onerror", "src"}

    def edits(self):
        """What each button that edits the text would do."""
        return [json.loads(found["data-edits"]) for _, found in self.tags if "data-edits" in found]


@pytest.fixture(scope="session")
def read():
    return Page


@pytest.fixture
def files(write):
    return SimpleNamespace(
        loans=write("loans.rules", LOANS),
        fuzzy=write("fuzzy.rules", FUZZY),
        card=write("card.rules", CARD),
        table=write("loans.csv", TABLE),
        markup=write("markup.rules", MARKUP),
        markup_table=write("markup.csv", MARKUP_TABLE),
        attack=ATTACK,
    )


@pytest.fixture(scope="session")
def bench():
    def bench(rules, table=None, target=None, weights=None, holdout=None, **reading):
        if table is None:
            return Workbench(rules, **reading)
        whole = EvaluationTable(table, target, weights, ReadOptions(**reading))
        return Workbench(rules, WorkbenchTables(whole, holdout))

    return bench


@pytest.fixture
def loans(bench, files):
    return bench(files.loans, files.table)


@pytest.fixture(scope="session")
def view():
    """The workbench's answer after `old` is replaced by `new` in the saved text."""

    def view(workbench, old="", new="", **controls):
        saved = workbench.file.load().text
        return workbench.view(saved.replace(old, new), saved, Controls(**controls))

    return view


@pytest.fixture(scope="session")
def seen(view):
    """The words on the page after such an edit."""

    def seen(*arguments, **controls):
        found = view(*arguments, **controls)
        return " ".join(Page(found.get(part) or "").text for part in ("problems", "figures", "panel")).strip()

    return seen


@pytest.fixture(scope="session")
def save():
    def save(workbench, old="", new=""):
        file = workbench.file.load()
        return workbench.save(file.text.replace(old, new), file.text, file.version)

    return save
