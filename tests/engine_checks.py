"""Tests that every engine must pass. A class that inherits them supplies the fixture `store`."""

import math
import random
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import product

import pytest
from generate import NAMES, TEXTS, generate_program
from raw_cells import raw_case
from stores import STORAGE, mismatches, stored_rows

import rulegen
from rulegen import TableError
from rulegen.exporters.sql import to_sql
from rulegen.language.spelling import value_text
from rulegen.model import Type
from rulegen.remote import source, tallying
from rulegen.remote import table as remote

RULES = rulegen.parse("""
input x: number
input kind: category
decide y
  rule a: if x <= 0.1 then "low"
  rule A: if kind = "a" then "Low"
  else "high"
""")
CALENDAR = rulegen.parse("""
input d: date
input n: number
input at: datetime
let moved = d + n
decide parts: number if moved is missing then -1 else year(moved) * 10000 + month(moved) * 100 + day(moved)
decide week: number else weekday(d) * 100 + hour(at)
decide gap: number else (d - date(at)) + (at - 1969-12-31T23:00)
decide soon if d - 1 < 0001-01-02 then 1 if d + 30 > 9999-01-01 then 2 else 3
""")
SCORES = rulegen.parse("""
input x: number
term x is low: falls 1 to 5
decide card: {"bad", "good"} by points odds double every 20 points start -10 for "bad"
  if x is low then 30 for "bad" if x > 6 then -5 for "bad" if x is missing then 15 for "bad"
decide total: number by sum start 1000000000 if x is low then 30 if x > 6 then x if x = 2 then 1 / (x - 2)
decide listed: number if x < 3 then 1000000010 if x > 99 then 0 else 1000000000 + x
""")
COUNTED = [
    ("card", "y", {"weights": "w"}),
    ("card", "y", {"frequency": "w"}),
    ("total", "price", {"weights": "w"}),
    ("listed", "price", {}),
    ("total", "y", {}),
]


def flat(result, path=""):
    """Nested figures by their paths."""
    if not isinstance(result, dict | list | tuple):
        return {path: result}
    items = result.items() if isinstance(result, dict) else enumerate(result)
    return {key: value for name, each in items for key, value in flat(each, f"{path} {name}".strip()).items()}


def long_list(count):
    rules = (f'if x = {at} and kind != "k{at % 7}" and x > -1 then "{"ab"[at % 2]}"\n' for at in range(count))
    return rulegen.parse(f'input x: number input kind: category decide y\n{"".join(rules)} else "c"')


def assert_verified(rules, table, **options):
    result = rules.verify(table, **options)
    # Node and Java are optional.
    assert result.ok and all(each.startswith(("JavaScript", "PMML")) for each in result.untried), str(result)


def calendar_table(store):
    ends = [date.min, date(9999, 12, 1), date(9999, 12, 2), date.max]
    days = [
        *ends,
        *(date(year, 3, 1) - timedelta(back) for year in (1900, 2000, 2023, 2024) for back in (0, 1, 60)),
    ]
    shifts = [0.0, 1.0, -1.0, 365.0, -36_524.0, 0.5, 1e15, None]
    rows = [
        (day, n, datetime(2024, 2, 29, at % 24, 30, 1)) for at, (day, n) in enumerate(product(days, shifts))
    ]
    return store.load({"d": "date", "n": "double", "at": "timestamp"}, rows)


class StandardChecks:
    """For the engines that standard SQL is meant for."""

    standard_seeds = range(3)

    def test_standard_sql_agrees_with_the_interpreter(self, store):
        for seed in self.standard_seeds:
            assert mismatches(store, seed, standard=True, wide=seed % 3 > 0, rules=2)[0] == [], seed

    def test_standard_sql_takes_nan_for_a_blank_and_infinity_for_a_number(self, store):
        cells = [math.nan, math.inf, -math.inf, None, -2.0, 0.0, 9.0, 10.0]
        agrees_on_numbers(store.load({"x": "double"}, [(cell,) for cell in cells]), None)

    def test_standard_sql_counts_days_without_date_functions(self, store):
        assert_verified(
            CALENDAR, calendar_table(store), decision=list(CALENDAR.program.decisions), dialect="standard"
        )


def agrees_on_numbers(table, dialect):
    """Each kind of test on the column x, and on a let of it."""
    tests = ["> 9", "> -1", ">= 0", "<= 9.5", "= 0", "!= 9", "in {9, 10}", "in {0, 9}", "is missing"]
    texts = (
        f"input x: number let z = x decide y if {n} {test} then 1 else 0" for n, test in product("xz", tests)
    )
    every = list(map(rulegen.parse, texts))
    for cell, *labels in table.rows(
        f"SELECT x, {', '.join(rules.to_sql(dialect) for rules in every)} FROM cases"
    ):
        assert labels == [rules.predict_one({"x": cell}) for rules in every], cell


class SqlChecks:
    seeds, raw_seeds, rules, names = range(12), range(10), 3, NAMES

    def test_generated_rules_agree_with_the_interpreter(self, store):
        for seed in self.seeds:
            assert mismatches(store, seed, wide=seed % 5 > 0, rules=self.rules, names=self.names)[0] == [], (
                seed
            )

    def test_raw_cells_in_columns_of_text_mean_what_they_do_in_a_file(self, store):
        for seed in self.raw_seeds:
            rules, rows, expected = raw_case(seed)
            kinds = {"id": "bigint"} | dict.fromkeys(
                rows[0], "lenient" if store.dialect != "postgres" else "text"
            )
            table = store.load(kinds, [(at, *row.values()) for at, row in enumerate(rows)])
            # PostgreSQL must be told that a column of numbers is text, since it has no cast that cannot fail.
            stored = table.stored_columns(rules.program) if store.dialect == "postgres" or seed % 2 else None
            sql = to_sql(rules.program, store.dialect, table="cases", decision=list(expected), stored=stored)
            found = sorted(map(tuple, table.rows(sql)))
            for at, (name, labels) in enumerate(expected.items()):
                assert [row[len(kinds) + 2 * at] for row in found] == labels, (seed, name)

    def test_text_that_a_loader_has_typed_keeps_its_meaning(self, store):
        has_booleans = store.dialect not in ("sqlite", "mysql")
        rules = rulegen.parse(
            "input zip: category input size: category input a: category input b: category "
            + 'input owns: category {"yes", "no"} ' * has_booleans
            + 'decide y if zip = "00501" and size != "3" then 1 if size = "1.50" or size is missing then 2 '
            + 'if owns = "yes" then 3 ' * has_booleans
            + "if a = b then 4 else 5"
        )
        kinds = {"zip": "bigint", "size": "double", "a": "bigint", "b": "double", "owns": "boolean"}
        rows = list(product([501, 7], [3.0, 1.5, math.nan], [1], [1.0, 2.0], [True, False, None]))
        assert_verified(rules, table := store.load(kinds, rows))
        typed = to_sql(
            rules.program, store.dialect, table="cases", stored=table.stored_columns(rules.program)
        )
        assert_verified(rules, table, sql=typed)
        assert store.dialect == "bigquery" or "TYPEOF" not in typed

    def test_verify_finds_no_difference(self, store):
        program = generate_program(6, wide=True, rules=2, names=self.names)
        _, table = stored_rows(store, program, 1, 50)
        result = rulegen.RuleSet(program).verify(table, decision=list(program.decisions), reasons=3)
        assert result.ok and result.trials[0].rows == 50, str(result)

    def test_awkward_text_is_compared_and_returned_exactly(self, store):
        texts = [*TEXTS, " ", "tab\t", "cr\r\n", "\\'", "$", "{0}", "\\u0041", "null"]
        rules = "".join(
            f"if t = {value_text(t)} then {value_text(t)} because {value_text(t)}\n" for t in texts
        )
        rules = rulegen.parse(f'input t: category decide y {rules} else "none"')
        table = store.load({"t": "lenient"}, [(text,) for text in texts])
        found = table.rows(rules.to_sql(store.dialect, table="cases", reason=True))
        found = sorted((row[0], row[1], row[3]) for row in found)
        assert found == [(text,) * 3 for text in sorted(texts)], found

    @pytest.mark.parametrize("exact", ["", "exact"])
    def test_a_search_takes_plain_text_and_no_pattern(self, store, exact):
        phrases = ["a%c", "a_c", "a\\c", "a!c", "[b]", "É", "a "]
        tests = product(["contains", "starts with", "does not end with"], map(value_text, phrases))
        votes = (f"if t {test} {phrase} then {2**at}\n" for at, (test, phrase) in enumerate(tests))
        rules = rulegen.parse(f"input t: text {exact} decide y: number by sum start 0 {''.join(votes)}")
        cells = [*phrases, *(f" X{each.upper()}" for each in phrases), "abc", "b", "é", "a", "", None]
        assert_verified(rules, store.load({"t": "lenient"}, [(cell,) for cell in cells]))

    def test_leap_days_weekdays_and_the_ends_of_the_calendar(self, store):
        assert_verified(CALENDAR, calendar_table(store), decision=list(CALENDAR.program.decisions))

    def test_halves_round_away_from_zero_and_integers_divide_as_floats(self, store):
        rules = rulegen.parse(
            "input x: number decide k if x > 0 then 2000000000 else 3 decide r: number else round(x) "
            "decide f: number else floor(x) + round(x, 1) decide q: number else k / 2 + k * k * k"
        )
        numbers = [0.5, 1.5, 2.5, -2.5, 0.49999999999999994, -1e-20, 0.25, 2.0**52 + 1, -1e30, None]
        assert_verified(rules, store.load({"x": "double"}, [(x,) for x in numbers]), decision=list("rfq"))

    @pytest.mark.parametrize("kind", STORAGE[Type.NUMBER])
    def test_numbers_compare_as_float64(self, store, kind):
        rules = rulegen.parse(
            "input x: number decide y if x <= 0.1 then 1 if x in {0.3, 0.7} then 2 "
            "if x > 9007199254740992 then 3 if x != 0.319244 then 4 else 5"
        )
        numbers = [0.1, 0.1000000001, 0.3, 0.7, 0.319244, 2.0**53, -0.0, math.nan, math.inf, -math.inf]
        table = store.load({"x": kind}, [(STORAGE[Type.NUMBER][kind](x),) for x in numbers])
        assert_verified(rules, table)
        typed = to_sql(
            rules.program, store.dialect, table="cases", stored=table.stored_columns(rules.program)
        )
        assert_verified(rules, table, sql=typed)

    def test_a_let_of_nan_or_over_zero_is_missing(self, store):
        rules = rulegen.parse(
            "input a: number input b: number let c = a / b - a "
            "decide y if c is missing then 1 if c = 0 then 2 if c > 0 then 3 else 4"
        )
        numbers = [1e70, -1e-70, 1.0, 0.0, math.nan, None]
        assert_verified(rules, store.load({"a": "double", "b": "double"}, list(product(numbers, repeat=2))))

    def test_a_category_with_no_named_value_is_missing_in_any_type(self, store):
        rules = rulegen.parse("input c: category decide y if c is missing then 1 else 0")
        assert_verified(rules, store.load({"c": "double"}, [(math.nan,), (1.0,), (None,)]))
        assert_verified(rules, store.load({"c": "lenient"}, [("nan",), ("",), (" ",)]))

    def test_long_votes_add_in_the_interpreters_blocks(self, store):
        chance = random.Random(0)
        votes = (
            f"if x > {chance.random()} then {int(at % 9 == 0)} weight {chance.random()}\n"
            for at in range(130)
        )
        rules = rulegen.parse(f"input x: number decide y by vote {''.join(votes)} else 0")
        assert_verified(rules, store.load({"x": "double"}, [(at / 20,) for at in range(21)]))

    def test_a_list_of_over_a_hundred_rules(self, store):
        rows = [(float(at), f"k{at % 3}") for at in range(0, 130, 7)]
        assert_verified(long_list(120), store.load({"x": "double", "kind": "text"}, rows))


class EngineChecks(SqlChecks):
    """For the engines that hold tables."""

    def test_a_view_keeps_the_order_of_rows_and_columns(self, store):
        rows = [(at % 7 / 20, "ab"[at % 3 > 0], at) for at in range(3000)]
        table = store.load({"x": "double", "kind": "text", "id": "bigint"}, rows)
        store.execute(RULES.to_sql(store.dialect, table="cases", view="scored"))
        assert [field.name for field in table.describe("scored")] == ["x", "kind", "id", "prediction", "rule"]
        assert [row[2] for row in table.rows("SELECT * FROM scored")] == list(range(3000))

    def test_evaluate_counts_in_the_engine_what_it_counts_here(self, store):
        rows = [
            (x, k, y, 1.5)
            for x in (0.1, 0.2, None)
            for k in ("a\t", "A")
            for y in ("low", "Low", "high", None)
        ]
        kinds = {"X": "double", "kind": "lenient", "y": "lenient", "rule": "double"}
        table, here = store.load(kinds, rows), [dict(zip(kinds, row, strict=True)) for row in rows]
        assert RULES.evaluate(table).confusion == RULES.evaluate(here).confusion
        counts = [rule.counts for rule in RULES.recount(table, weights="rule").program.decision().branches]
        assert [(each.hits, each.total) for each in counts] == [(2, 6)] * 3

    @pytest.mark.parametrize(("decision", "target", "options"), COUNTED)
    def test_scores_and_numbers_are_counted_in_the_engine_as_here(
        self, store, monkeypatch, decision, target, options
    ):
        monkeypatch.setattr(tallying, "_RULES_AT_ONCE", 2)
        chance, kinds = random.Random(0), dict.fromkeys(["x", "price", "w"], "double") | {"y": "text"}
        rows = [
            (
                chance.choice([None, *range(9)]),
                1e9 + at if at % 9 else None,
                at % 4,
                chance.choice(["bad", "good", "good", None]),
            )
            for at in range(90)
        ]
        rows = [(*(None if cell is None else float(cell) for cell in row[:3]), row[3]) for row in rows]
        table, here = store.load(kinds, rows), [dict(zip(kinds, row, strict=True)) for row in rows]
        there, here = (
            flat(SCORES.evaluate(each, target, decision=decision, **options).to_dict())
            for each in (table, here)
        )
        assert there | {"table": ""} == {
            name: pytest.approx(each, rel=1e-7) if isinstance(each, float) else each
            for name, each in (here | {"table": ""}).items()
        }

    def test_learn_samples_a_large_table_and_counts_all_of_it(self, store, monkeypatch):
        monkeypatch.setattr(remote, "SAMPLE_ROWS", 400)
        rows = [
            (at % 100, "rare" if at % 100 == 0 else "low" if at % 100 < 50 else "high", at / 8)
            for at in range(2000)
        ]
        table = store.load({"x": "bigint", "y": "text", "amount": "double"}, rows)
        sample = table.sample("y")
        assert 300 < sample.frame.height <= 400 and (sample.frame["y"] == "rare").sum() > 8
        assert sample.frame.equals(table.sample("y").frame)
        plain = table.sample("amount")
        assert 300 < plain.frame.height <= 400 and plain.weights is None and "random sample" in plain.note
        rules = rulegen.learn(table, "y", method="c45", ignore=["amount"])
        assert sum(rule.counts.total for rule in rules.program.decision().branches) == 2000
        assert any("sample of" in note and "2,000 rows" in note for note in rules.notes)

    def test_a_scorecard_and_a_sum_are_learned_from_a_sample(self, store, monkeypatch):
        monkeypatch.setattr(remote, "SAMPLE_ROWS", 400)
        rows = [(at % 100, int(at % 100 < at % 7 * 2), min(at % 100, 60) + at % 7 / 8) for at in range(2000)]
        table = store.load({"x": "bigint", "late": "bigint", "amount": "double"}, rows)
        card = rulegen.learn(table, "late", method="points", ignore=["amount"])
        assert card.program.decision().default.counts.total == 2000 and card.verify(table).ok
        # The sample has too many of the rare rows, which must not show in the probabilities.
        assert card.predict_proba({"x": list(range(100))})[:, 1].mean() == pytest.approx(0.06, abs=0.015)
        amounts = rulegen.learn(table, "amount", ignore=["late"])
        assert amounts.program.decision().default.outcome_counts.total == 2000
        assert amounts.evaluate(table).r2 > 0.99 and amounts.verify(table).ok

    def test_run_leaves_the_cells_as_they_are(self, store, monkeypatch):
        monkeypatch.setattr(source, "_BATCH_CELLS", 4)
        kinds = {"x": "single", "kind": "text", "late": "bigint", "amount": "decimal"}
        single = STORAGE[Type.NUMBER]["single"](0.1)
        table = store.load(kinds, [(single, "b", None, Decimal("2.5")), (0.0, None, 2**53 + 1, None)])
        assert len({tuple(frame.dtypes) for frame in table.batches()}) == 1
        assert RULES.run(table).table.rows() == [
            (single, "b", None, 2.5, "high", "else"),
            (0.0, None, 2**53 + 1, None, "low", "a"),
        ]

    def test_a_cell_of_the_wrong_type_is_never_counted_as_a_blank(self, store):
        rows = [*[("1", "a", "low"), ("NA", "a", "low")] * 60, ("1,5", "a", "low")]
        with pytest.raises(TableError, match="1,5"):
            RULES.evaluate(store.load({"x": "text", "kind": "text", "y": "text"}, rows))

    def test_a_column_of_numbers_is_never_counted_as_text(self, store):
        if store.dialect == "sqlite":
            pytest.skip("its columns have no one type")
        table = store.load({"x": "double", "kind": "bigint", "y": "text"}, [(1.0, 7, "low")])
        with pytest.raises(TableError, match="'kind': 7 is not text"):
            RULES.evaluate(table)

    def test_an_absent_column_is_named(self, store):
        with pytest.raises(TableError, match=r"no column 'kind'.*'kinds'"):
            RULES.evaluate(store.load({"x": "double", "kinds": "text", "y": "text"}, [(1.0, "a", "low")]))
