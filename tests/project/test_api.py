import copy
import csv
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rulegen
from rulegen import CountsError, TableError

TEXT = """\
input age: number  # in years
input plan: category {"basic", "pro"}
decide churn: {true, false}
  rule young: if age <= 30 and plan != "pro" then true  [3 of 4]
  else false  [5 of 6]
"""
RULES = rulegen.parse(TEXT)
TABLE = {"churn": [True, True, False], "plan": ["basic", "trial", "pro"], "age": [30, 31, 20]}
ROW = {"age": 30, "plan": "basic"}


def test_text_survives_saving_copying_and_pickling(write):
    path = write("a.rules", "\ufeff" + TEXT.replace("\n", "\r\n"))
    rules = rulegen.load(path)
    rules.predict_one(ROW)
    for same in (rules, copy.deepcopy(rules), pickle.loads(pickle.dumps(rules))):
        same.save("b.rules")
        assert path.with_name("b.rules").read_bytes() == path.read_bytes()
        assert same in {RULES}


@pytest.mark.parametrize("labels", [("cat", "dog"), (3, 7), (True, False)])
def test_labels_come_back_with_their_type(labels):
    a, b = map(json.dumps, labels)
    rules = rulegen.parse(f"input x: number decide y if x > 0 then {a} else {b}")
    for found in (rules.predict({"x": [1, 0]}).tolist(), [rules.predict_one({"x": x}) for x in (1, 0)]):
        assert [(each, type(each)) for each in found] == [(each, type(each)) for each in labels]


def test_columns_bind_by_name_in_any_kind_of_table(write):
    path = write("t.csv", pl.DataFrame(TABLE).write_csv())
    frame = pd.DataFrame(TABLE, index=[7, 7, 7])
    for table in (TABLE, path, frame, pl.DataFrame(TABLE), pl.DataFrame(TABLE).to_arrow()):
        assert RULES.predict(table).tolist() == [True, False, False]
        assert RULES.predict_indices(table).tolist() == [0, 1, 1]
        assert RULES.predict_proba(table).tolist() == [[4 / 6, 2 / 6], [0.25, 0.75], [0.25, 0.75]]
    for rows in (csv.DictReader(path.read_text().splitlines()), (row for _, row in frame.iterrows())):
        assert list(map(RULES.predict_one, rows)) == [True, False, False]


def test_no_rows_and_no_inputs():
    empty = pl.DataFrame(TABLE).clear()
    assert (RULES.predict(empty).shape, RULES.predict_proba(empty).shape) == ((0,), (0, 2))
    assert rulegen.parse('decide y else "yes"').predict(TABLE).tolist() == ["yes"] * 3


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"aeg": 1, "plan": "pro"}, "no column 'age'. Did you mean 'aeg'"),
        ({"age": "old", "plan": "pro"}, "'age': 'old' is not a number"),
        ({"age": 10**400, "plan": "pro"}, "'age': this integer is not a number"),
        ([30, "pro"], "This is a list"),
    ],
)
def test_a_bad_row_is_a_table_error(row, message):
    with pytest.raises(TableError, match=message):
        RULES.predict_one(row)


def test_any_decision_can_be_asked_for(policy):
    row = {"income": 20000, "debt": 10000, "late payments": 0}
    assert policy.predict_one(row, decision="risk") == policy.predict([row], decision="risk")[0] == "high"


def test_stale_counts_stop_only_what_needs_them():
    stale = f'{TEXT} counted on "t.csv" seal "00000000"'
    assert rulegen.parse(stale).predict_one(ROW) is True
    chained = rulegen.parse(f"{stale} let p = chance(churn, true) decide act if p > 0.5 then 1 else 0")
    for call in (
        lambda: rulegen.parse(stale).predict_proba(TABLE),
        lambda: chained.predict(TABLE),
        lambda: chained.predict_one(ROW),
    ):
        with pytest.raises(CountsError, match="--update"):
            call()


def test_each_commands_job_is_a_method():
    recounted = RULES.recount(TABLE)
    assert "# in years" in str(recounted)
    assert "then true  [1 of 1]" in str(recounted)
    assert RULES.evaluate(TABLE).accuracy == 2 / 3
    assert RULES.run(TABLE).table["rule"].to_list() == ["young", "else", "else"]
    assert RULES.explain(ROW).rule == "young"
    assert "plan" in str(RULES.why_not(ROW, False, fixed=["age"]))
    assert RULES.consult({"age": 40}).question() is None
    assert RULES.check().ok
    assert "young" in str(RULES.diff(rulegen.parse(TEXT.replace("30", "31")), TABLE, target="churn"))
    assert "def predict(" in RULES.to_python()
    assert "CASE" in RULES.to_sql("postgres", table="people")
    assert RULES.verify(TABLE).ok
    assert "young" in RULES.report(TABLE) and "young" in RULES._repr_html_()


def test_ten_thousand_rules():
    lines = (f"if x <= {at} then {at % 7}" for at in range(10_000))
    rules = rulegen.parse(f"input x: number decide y {' '.join(lines)} else -1")
    x = np.array([0, 31.5, 32, 5000, 9999, 1e4, np.nan])
    expected = [0, 4, 4, 2, 3, -1, -1]
    assert rules.predict({"x": x}).tolist() == [rules.predict_one({"x": each}) for each in x] == expected


def test_a_pandas_row_is_a_row_and_a_frame_is_not():
    rules, frame = rulegen.parse("input x: number decide y if x > 1 then 1 else 0"), pd.DataFrame({"x": [2]})
    assert rules.consult(frame.iloc[0]).explanation().label == 1
    with pytest.raises(rulegen.TableError, match="This is a DataFrame"):
        rules.explain(frame)
