"""Tests that every engine must pass. A class that inherits them supplies the fixture `store`."""

import math
import random
import sys
from decimal import Decimal
from itertools import product

import pytest
from generate import TEXTS, generate_program
from stores import STORAGE, mismatches, stored_rows

import rulegen
from rulegen import TableError
from rulegen.language.spelling import value_text
from rulegen.model import Type
from rulegen.remote import table as remote

RULES = rulegen.parse("""
input x: number
input kind: category
decide y
  rule a: if x <= 0.1 then "low"
  rule A: if kind = "a" then "Low"
  else "high"
""")


def long_list(count):
    rules = (f'if x = {at} and kind != "k{at % 7}" and x > -1 then "{"ab"[at % 2]}"\n' for at in range(count))
    return rulegen.parse(f'input x: number input kind: category decide y\n{"".join(rules)} else "c"')


class StandardChecks:
    """For the engines that standard SQL is meant for."""

    standard_seeds = range(4)

    def test_standard_sql_agrees_with_the_interpreter(self, store):
        for seed in self.standard_seeds:
            assert mismatches(store, seed, standard=True, whole=seed % 2 > 0, rules=2)[0] == [], seed

    def test_standard_sql_takes_nan_for_a_blank_and_infinity_for_a_number(self, store):
        cells = [math.nan, math.inf, -math.inf, None, -2.0, 0.0, 9.0, 10.0]
        agrees_on_numbers(store.load({"x": "double"}, [(cell,) for cell in cells]), None)


def agrees_on_numbers(table, dialect):
    """Each kind of test on the column x, and on a let of it."""
    tests = ["> 9", "> -1", ">= 0", "<= 9.5", "= 0", "!= 9", "in {9, 10}", "in {0, 9}", "is missing"]
    for name, test in product("xz", tests):
        rules = rulegen.parse(f"input x: number let z = x * 1 decide y if {name} {test} then 1 else 0")
        for cell, label in table.rows(f"SELECT x, {rules.to_sql(dialect)} FROM cases"):
            assert label == rules.predict_one({"x": cell}), (name, test, cell)


class EngineChecks:
    seeds, rules = range(12), 3

    def test_generated_rules_agree_with_the_interpreter(self, store):
        for seed in self.seeds:
            assert mismatches(store, seed, whole=seed % 3 > 0, rules=self.rules)[0] == [], seed

    def test_verify_finds_no_difference(self, store):
        program = generate_program(1, rules=2)
        _, table = stored_rows(store, program, 1, 50)
        result = rulegen.RuleSet(program).verify(table, decision=list(program.decisions)[-1])
        assert result.ok and result.trials[0].rows == 50, str(result)

    def test_awkward_text_is_compared_and_returned_exactly(self, store):
        texts = [*TEXTS, " ", "tab\t", "cr\r\n", "\\'", "$", "{0}", "\\u0041", "null"]
        rules = "".join(
            f"if t = {value_text(t)} then {value_text(t)} because {value_text(t)}\n" for t in texts
        )
        rules = rulegen.parse(f'input t: category decide y {rules} else "none"')
        table = store.load({"t": "lenient"}, [(text,) for text in texts])
        sql = rules.to_sql(store.dialect, table="cases", view="scored", reason=True)
        store.execute(sql)
        found = table.rows("SELECT t, prediction, reason FROM scored")
        assert sorted(map(tuple, found)) == [(text, text, text) for text in sorted(texts)]

    @pytest.mark.parametrize("kind", STORAGE[Type.NUMBER])
    def test_numbers_compare_as_float64(self, store, kind):
        rules = rulegen.parse(
            "input x: number decide y if x <= 0.1 then 1 if x in {0.3, 0.7} then 2 "
            "if x > 9007199254740992 then 3 if x != 0.319244 then 4 else 5"
        )
        numbers = [0.1, 0.1000000001, 0.3, 0.7, 0.319244, 2.0**53, -0.0, math.nan, math.inf, -math.inf]
        assert rules.verify(store.load({"x": kind}, [(STORAGE[Type.NUMBER][kind](x),) for x in numbers])).ok

    @pytest.mark.parametrize("formula", ["a * b", "a / b", "a + b - a", "0.5 * -(a - b)", "a / 0.5 + b / 3"])
    def test_a_let_past_the_range_of_floats_is_missing_or_zero(self, store, formula):
        rules = rulegen.parse(
            f"input a: number input b: number let c = {formula} "
            "decide y if c is missing then 1 if c = 0 then 2 if c > 0 then 3 else 4"
        )
        edges = [sys.float_info.max, -(2.0**1023), 2.0**970, 2.0**512, 1e-200, 5e-324, -2.0, 1.0, 0.5, 0.0]
        numbers = [*edges, math.nextafter(2.0**512, 0), math.nextafter(1, 0), math.inf, math.nan, None]
        result = rules.verify(store.load({"a": "double", "b": "double"}, list(product(numbers, repeat=2))))
        assert result.ok, str(result)

    def test_a_category_with_no_named_value_is_missing_in_any_type(self, store):
        rules = rulegen.parse("input c: category decide y if c is missing then 1 else 0")
        assert rules.verify(store.load({"c": "double"}, [(math.nan,), (1.0,), (None,)])).ok
        assert rules.verify(store.load({"c": "lenient"}, [("nan",), ("",), (" ",)])).ok

    def test_long_votes_add_in_the_interpreters_blocks(self, store):
        chance = random.Random(0)
        votes = (
            f"if x > {chance.random()} then {int(at % 5 == 0)} weight {chance.random()}\n"
            for at in range(260)
        )
        rules = rulegen.parse(f"input x: number decide y by vote {''.join(votes)} else 0")
        assert rules.verify(store.load({"x": "double"}, [(at / 20,) for at in range(21)])).ok

    def test_evaluate_counts_in_the_engine_what_it_counts_here(self, store):
        rows = [
            (x, k, y, 1.5) for x in (0.1, 0.2, None) for k in ("a", "A") for y in ("low", "Low", "high", None)
        ]
        kinds = {"X": "double", "kind": "lenient", "y": "lenient", "rule": "double"}
        table, here = store.load(kinds, rows), [dict(zip(kinds, row, strict=True)) for row in rows]
        assert RULES.evaluate(table).confusion == RULES.evaluate(here, exact_text=True).confusion
        counts = [rule.counts for rule in RULES.recount(table, weights="rule").program.decision().branches]
        assert [(each.hits, each.total) for each in counts] == [(3, 9), (3, 9), (3, 9)]

    def test_learn_samples_a_large_table_and_counts_all_of_it(self, store, monkeypatch):
        monkeypatch.setattr(remote, "SAMPLE_ROWS", 400)
        rows = [
            (at % 100, "rare" if at % 100 == 0 else "low" if at % 100 < 50 else "high") for at in range(2000)
        ]
        table = store.load({"x": "bigint", "y": "text"}, rows)
        sample = table.sample("y")
        assert 300 < sample.frame.height <= 400 and (sample.frame["y"] == "rare").sum() > 8
        assert sample.frame.equals(table.sample("y").frame)
        rules = rulegen.learn(table, "y", method="c45")
        assert sum(rule.counts.total for rule in rules.program.decision().branches) == 2000
        assert any("sample of" in note and "2,000 rows" in note for note in rules.notes)

    def test_run_leaves_the_cells_as_they_are(self, store, monkeypatch):
        monkeypatch.setattr(remote, "_BATCH_CELLS", 4)
        kinds = {"x": "single", "kind": "text", "late": "bigint", "amount": "decimal"}
        single = STORAGE[Type.NUMBER]["single"](0.1)
        table = store.load(kinds, [(single, "b", None, Decimal("2.5")), (0.0, None, 2**53 + 1, None)])
        assert len({tuple(frame.dtypes) for frame in table.batches()}) == 1
        assert RULES.run(table).table.rows() == [
            (single, "b", None, 2.5, "high", "else"),
            (0.0, None, 2**53 + 1, None, "low", "a"),
        ]

    def test_a_cell_of_the_wrong_type_is_never_counted_as_a_blank(self, store):
        table = store.load(
            {"x": "text", "kind": "text", "y": "text"}, [("1", "a", "low"), ("1,5", "a", "low")]
        )
        with pytest.raises(TableError, match="1,5"):
            RULES.evaluate(table)

    def test_a_column_of_numbers_is_never_counted_as_text(self, store):
        if store.dialect == "sqlite":
            pytest.skip("its columns have no one type")
        table = store.load({"x": "double", "kind": "bigint", "y": "text"}, [(1.0, 7, "low")])
        with pytest.raises(TableError, match="'kind': 7 is not text"):
            RULES.evaluate(table)

    def test_an_absent_column_is_named(self, store):
        with pytest.raises(TableError, match=r"no column 'kind'.*'kinds'"):
            RULES.evaluate(store.load({"x": "double", "kinds": "text", "y": "text"}, [(1.0, "a", "low")]))
