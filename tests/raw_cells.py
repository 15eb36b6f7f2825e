"""Seeded rules, and cells as people type them, for giving the same raw cells to every route."""

import random
from unicodedata import normalize

import rulegen
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case
from rulegen.language.spelling import set_text, value_text

BLANKS = ["", "NA", "n/a", " null ", "?", "-", "NaN"]
# The values of a category, and further cells. DuckDB's loader gives the last six a type of their own.
CATEGORIES = [
    (["RENT", "Own", "other"], ["rented", " ", "NA"]),
    (["A", "a", "B", "AB"], ["b", "ab", " A"]),
    (["AA", "Aa", "aa "], ["aA", "aa", " Aa "]),
    (["Tromsø", "Été", "Straße", "МИР"], ["Tromso", "ete"]),
    (["yes", "no"], []),
    (["T", "F"], []),
    (["True", "False"], []),
    (["1", "2", "3.50"], ["7"]),
    (["2024-01-31", "2024-02-29"], ["2023-12-31"]),
    (["06:00", "18:30"], []),
]
# A declaration, tests on it, and cells.
OTHERS = [
    ("number", ["> 0", "<= 2.5", "!= 0", "is missing"], ["0", " 2.5", "2.50 ", "-1e3", "+7", ".5", "3."]),
    ('number missing {-999, "none"}', ["< 0", ">= 0", "is missing"], ["-999", "-999.0", "None", "-5", "5"]),
    ("number percent", ["> 90", "<= 12.5", "is missing"], ["95%", "12.5%", "95", " 5% "]),
    ("category {1, 2, 3}", ["= 1", "not in {2, 3}", "is missing"], ["1", "2.0", "03", "9"]),
    ("boolean", ["= true", "!= true", "is missing"], ["true", "FALSE", " True ", "1", "0", "1.0", "0.00"]),
    (
        "date missing {1900-01-01}",
        ["> 2024-01-31", "= 2024-01-31", "is missing"],
        ["2024-01-31", "2024-01-31 23:30:00", "2024-02-01T00:10", " 2024-02-29 ", "1900-01-01"],
    ),
    (
        "datetime",
        [">= 2024-01-31T18:00", "= 2024-01-31T18:00", "is missing"],
        ["2024-01-31", "2024-01-31T18:00", "2024-01-31 18:00:00.750", "2024-01-31 17:59:59"],
    ),
    ("time", ["< 06:00", "= 06:00", "is missing"], ["6:00", "06:00:00", "05:59:59", "06:00:00.5", "23:00"]),
    (
        "text",
        ['contains "gift card"', 'starts with "50%"', 'does not end with "É"', "is missing"],
        ["A Gift Card", " 50% off ", "500 off", "café", "CAFÉ ", "NA"],
    ),
]


def raw_case(seed, count=40):
    """Rules with a decision for each input, rows of text, and each decision's specified answers."""
    chance, lines, pools = random.Random(seed), [], {}
    for at in range(3):
        values, others = CATEGORIES[(3 * seed + at) % len(CATEGORIES)]
        options = chance.choice(["", "", " exact", ' missing {"Unknown"}'])
        tests = [f"{chance.choice(['=', '=', '!='])} {value_text(each)}" for each in chance.sample(values, 2)]
        lines += _lines(
            f"c{at}", f"category {set_text(values)}{options}", [*tests, *["is missing"] * (at % 2)]
        )
        typed = [form(each) for each in values for form in (str.lower, str.upper, " {} ".format, _decomposed)]
        is_loadable = len(others) < 2
        pools[f"c{at}"] = [*values, *others, "", *([] if is_loadable and chance.random() < 0.7 else typed)]
        pools[f"c{at}"] += ["unknown "] * ("missing" in options and not is_loadable)
    for at in range(3):
        declared, tests, cells = OTHERS[(3 * seed + at) % len(OTHERS)]
        lines += _lines(f"x{at}", declared, chance.sample(tests, len(tests)))
        pools[f"x{at}"] = [*cells, *cells, "", *BLANKS * (chance.random() < 0.6)]
    rules = rulegen.parse("\n".join(lines))
    rows = [{name: chance.choice(pool) for name, pool in pools.items()} for _ in range(count)]
    cases = [Case(rules.program, bind_row(rules.program, row)) for row in rows]
    return rules, rows, {name: [case.values[name] for case in cases] for name in rules.program.decisions}


def _decomposed(text):
    return normalize("NFD", text)


def _lines(name, declared, tests):
    rules = (f"if {name} {test} then {at}" for at, test in enumerate(tests, 1))
    return [f"input {name}: {declared}", f"decide by_{name}", *rules, "else 0"]
