"""Seeded programs so small that every row that they can tell apart may be tried."""

import math
import random
from datetime import date, time
from itertools import product

import rulegen
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case

JUST_OVER_ONE = math.nextafter(1.0, 2.0)
ORDERS = ["<", "<=", ">", ">="]
MEMOS = [
    f"{start}{middle}{end}"
    for start, middle, end in product(["-", "A", "ab "], ["", "gift ", "Gift card "], ["-", "z"])
]
# For each input, how it may be declared, the literals of its tests, and cells that fall on and around those.
INPUTS = {
    "n": (["number", "number", "number missing {3}"], ["1", repr(JUST_OVER_ONE), "3"],
          [0, 1, JUST_OVER_ONE, 2, 3, 4]),
    "job": (["category", 'category {"aa", "bb"}', 'category missing {"bb"}', "category exact"],
            ['"aa"', '"bb"'], ["aa", "bb", "cc"]),
    "on": (["boolean"], ["true", "false"], [False, True]),
    "day": (["date"], ["2024-02-28", "2024-02-29"],
            [date(2024, 2, 27 + n) for n in range(3)] + [date(2024, 3, 1)]),
    "at": (["time"], ["00:00", "06:00"], [time(0), time(3), time(6), time(7)]),
    "grade": (['category {"C" < "B" < "A"}'], ['"A"', '"B"', '"C"'], ["A", "B", "C", "D"]),
    "memo": (["text"], ['"gift"'], ["gift", *MEMOS]),
}  # fmt: skip
PATTERNS = [
    'contains "gift"',
    'does not contain "GIFT CARD"',
    'starts with "a"',
    'does not start with "ab"',
    'ends with "z"',
]
NUMBERS = [-2, 0, 1, 1.5, 2, 3, 4, 6]
# These rows are a sample: formulas and terms tell apart more than can be tried.
LOOSE_INPUTS = {
    "x": (["number"], ["0", "1", "3"], NUMBERS),
    "y": (["number", "number missing {2}"], ["0", "2", "4"], NUMBERS),
    "job": (INPUTS["job"][0], INPUTS["job"][1], ["aa", "bb", "cc", "AA"]),
    "was": (["category", "category exact"], ['"aa"', '"cc"'], ["aa", "cc", "Bb"]),
    "day": INPUTS["day"],
}  # fmt: skip
FORMULAS = [
    "x - y", "y - x", "x / y", "x * y", "2 * x", "x / 3", "abs(x - 1)", "coalesce(x, 2)",
    "max(x, y)", "floor(y / 2)", "x / max(y, 1)", "x * x", "-x", "round(x + y)", "coalesce(x, y)",
]  # fmt: skip
TERMS = ["falls 0 to 3", "rises 1 to 4", "rises 0 to 2, falls 1 to 6", "rises 0..1 to 3..4"]
POLICIES = ["first"] * 4 + ["strongest", "vote", "number", "sum", "sum", "points", "points"]


class SmallProgram:
    """Each test of an `exact` program sets one name against a literal. Others have formulas and terms."""

    def __init__(self, seed, exact):
        self.random, self.exact, self.pick = (chance := random.Random(seed)), exact, chance.choice
        self.inputs = INPUTS if exact else LOOSE_INPUTS
        names = (
            chance.sample(list(INPUTS), 3) if exact else ["x", "y", *self.pick([["job", "was"], ["day"], []])]
        )
        self.literals = {name: self.inputs[name][1] for name in names}
        self.lines = [f"input {name}: {self.pick(self.inputs[name][0])}" for name in names]
        self.terms = []
        if not exact:
            self.lines.append(f"let z = {self.pick(FORMULAS)}")
            self.literals["z"] = ["0", "1", "2"]
            for at in range(3):
                self.terms.append(f"{self.pick('xxyz')} is t{at}")
                self.lines.append(f"term {self.terms[-1]}: {self.pick(TERMS)}")
        for name in ["d1", "d2"][: self.pick([0, 0, 1, 1, 2])]:
            self.decision(name, self.pick(POLICIES))
        self.decision("answer", self.pick(POLICIES))

    def decision(self, name, policy):
        pick, labels = self.pick, self.pick([['"p"', '"q"'], ['"p"', '"q"', '"r"'], ["1", "2"]])
        amounts = pick([["10", "-10", "20", "5"], ["0.1", "0.2", "0.3", "-0.1"]])
        amounts = amounts + ([] if self.exact or policy == "points" else [pick(FORMULAS)])
        scored = labels if labels[2:] else [pick(labels)]

        def outcome(is_default=False):
            if policy == "first":
                label = pick(labels)
                others = "".join(f", {each} 1" for each in labels if each != label and labels[2:])
                hits = pick([1, 3, 7])
                return f"{label} [{hits} of {hits + 2}{others}]" if is_counted else label
            if policy in ("strongest", "vote"):
                return pick(labels) + ("" if is_default else pick(["", "", " weight 0.5"]))
            return pick(amounts) + (f" for {pick(scored)}" if policy == "points" else "")

        is_counted, is_fuzzy = pick([True, False]), policy not in ("first", "number") and pick([True, False])
        rules = [
            f"if {self.condition(2, is_fuzzy)} then {outcome()}" for _ in range(self.random.randint(1, 5))
        ]
        heading = {"number": "number", "sum": "number by sum"}.get(
            policy, f"{{{', '.join(labels)}}} by {policy}"
        )
        if policy == "points":
            heading += " odds double every 10 points" + (
                "" if labels[2:] else pick(["", f" cutoff {pick(amounts)}"])
            )
        default = f"{'start' if policy in ('sum', 'points') else 'else'} {outcome(True)}"
        self.lines += [f"decide {name}: {heading}", *rules, default]
        self.literals[name] = ["0", "15", "0.3", *amounts[:2]] if policy in ("number", "sum") else labels
        if policy not in ("number", "sum") and (is_counted or policy != "first") and pick([True, False]):
            self.lines.append(f"let p{name} = chance({name}, {labels[0]})")
            self.literals[f"p{name}"] = ["0.3", "0.5"]

    def condition(self, depth, is_fuzzy):
        draw = self.random.random()
        if draw < 0.3 * depth:
            parts = (self.condition(depth - 1, is_fuzzy) for _ in range(self.pick([2, 2, 3])))
            return f"{self.pick(['', '', '', 'not '])}({self.pick([' and ', ' and ', ' or ']).join(parts)})"
        if is_fuzzy and self.terms and self.random.random() < 0.6:
            return self.pick(self.terms).replace(" is", self.pick([" is", " is", " is not"]))
        return self.formula_test() if not self.exact and self.random.random() < 0.3 else self.test()

    def test(self):
        name = self.pick(list(self.literals))
        literals = self.literals[name]
        tests = [f"{op} {self.pick(literals)}" for op in ["=", "!="]] + [
            self.pick(["is missing", "is not missing"])
        ]
        tests.append(
            f"{self.pick(['in', 'not in'])} {{{', '.join(self.random.sample(literals, len(literals[:2])))}}}"
        )
        if name == "grade" or literals[0][0] not in '"t':
            tests += [f"{op} {self.pick(literals)}" for op in ORDERS * 2]
        return f"{name} {self.pick(tests + PATTERNS * 2 * (name == 'memo'))}"

    def formula_test(self):
        pick, op = self.pick, self.pick([*ORDERS, "=", "!="])
        tests = [f"{pick(FORMULAS)} {op} {pick(['0', '2', 'y', 'z'])}", f"x {op} y", f"y {op} x"]
        if "was" in self.literals:
            tests += [
                f"job {pick(['=', '!='])} {pick(['was', 'coalesce(was, job)'])}",
                'coalesce(was, job) contains "a"',
            ]
        if "day" in self.literals:
            tests += [
                f"weekday(day) {op} 4",
                f"day + x {op} 2024-03-01",
                f"month(day) {op} y",
                f"day - 2024-02-27 {op} x",
            ]
        return pick(tests)


def small_program(seed, exact=True):
    return rulegen.parse("\n".join(SmallProgram(seed, exact).lines)).program.only("answer")


def cells_of(name, exact=True):
    return [None, *(INPUTS if exact else LOOSE_INPUTS)[name][2]]


def all_rows(*programs, exact=True):
    names = list(dict.fromkeys(name for program in programs for name in program.inputs))
    return [dict(zip(names, row, strict=True)) for row in product(*(cells_of(name, exact) for name in names))]


def case_of(program, row):
    """Inputs that the row leaves out are missing."""
    return Case(program, bind_row(program, dict.fromkeys(program.inputs) | row))


def verdict_of(program, row):
    return case_of(program, row).verdicts[program.statements[-1].name]
