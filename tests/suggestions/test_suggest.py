import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen import OptionError
from rulegen.evaluation.held_out_rows import training_mask
from rulegen.language.edits import spliced
from rulegen.tables import read_cells

INPUTS = "input income: number\ninput age: number\n"


def cases(outcome, rows=4000, seed=0):
    """`outcome` is a function of the columns and of uniform noise."""
    random = np.random.default_rng(seed)
    columns = {
        "income": random.integers(0, 100, rows) * 10,
        "age": random.integers(18, 80, rows),
        "region": random.choice(["north", "south", "east", "west"], rows),
    }
    return pl.DataFrame(columns | {"y": outcome(**columns, noise=random.random(rows))})


def labelled(truth, flips=0.05, **options):
    return cases(lambda noise, **row: np.where(truth(**row) != (noise < flips), "bad", "good"), **options)


def listing(*rules, heading=""):
    return rulegen.parse(
        INPUTS + f"decide y\n{heading}" + "".join(f"  {x}\n" for x in (*rules, 'else "good"'))
    )


POOR = labelled(lambda income, **_: income < 400)
POOR_OR_WEST = labelled(lambda income, region, **_: (income < 300) | (region == "west"))


@pytest.mark.parametrize(
    ("rules", "kind", "new"),
    [
        (['if income < 200 then "bad"'], "moved-threshold", 'if income < 400 then "bad"'),
        (['if income <= 700 then "bad"'], "moved-threshold", 'if income <= 390 then "bad"'),
        (['if not (200 <= income) then "bad"'], "moved-threshold", 'if not (400 <= income) then "bad"'),
        (['if income < 400 and age > 50 then "bad"'], "dropped-test", 'if income < 400 then "bad"'),
        (['if 150 < income < 400 then "bad"'], "dropped-test", 'if income < 400 then "bad"'),
        (['if income < 400 then "bad"', 'if age = 30 or age = 31 then "bad"'], "dropped-rule", None),
    ],
)
def test_the_first_suggestion_mends_a_planted_fault(rules, kind, new):
    first = listing(*rules).suggest(POOR)[0]
    assert (first.kind, first.new) == (kind, new)
    assert first.held_out.after > 0.93
    assert not rulegen.parse(first.text).suggest(POOR)


def test_a_new_rule_declares_its_input_and_its_figures_are_those_of_evaluate():
    rules = listing('if income < 300 then "bad"')
    first = rules.suggest(POOR_OR_WEST)[0]
    assert (first.new, first.new_inputs) == ('if region = "west" then "bad"', ("region",))
    assert spliced(str(rules), first.edits) == first.text
    held_out = POOR_OR_WEST.filter(~training_mask(read_cells(POOR), 0.25))
    assert first.held_out.before == pytest.approx(rules.evaluate(held_out).accuracy)
    assert first.held_out.after == pytest.approx(rulegen.parse(first.text).evaluate(held_out).accuracy)


def test_an_exception_goes_above_the_rule_that_it_corrects():
    table = labelled(lambda income, region, **_: (income < 500) & (region != "east"))
    first = listing('if income < 500 then "bad"').suggest(table)[0]
    assert (first.rule, first.new) == ("1", 'if region = "east" then "good"')


def test_the_search_never_sees_the_held_out_rows():
    is_training = pl.Series(training_mask(read_cells(POOR), 0.25))
    table = POOR.with_columns(y=POOR["y"].zip_with(is_training, POOR_OR_WEST["y"]))
    assert all("region" not in each.text for each in listing('if income < 400 then "bad"').suggest(table))


def test_a_gain_that_a_second_table_does_not_bear_out_is_left_out():
    rules = listing('if income < 300 then "bad"')
    assert rules.suggest(POOR_OR_WEST, holdout=POOR_OR_WEST.head(900)).held_out_rows == 900
    assert not rules.suggest(POOR_OR_WEST, holdout=labelled(lambda income, **_: income < 300, seed=1))


@pytest.mark.parametrize("rate", [0.5, 0.02])
def test_noise_gets_no_suggestion(rate):
    rules = listing('if income < 300 and age > 40 then "bad"', 'if 20 < age < 30 then "bad"')
    tables = (labelled(lambda age, **_: age < 0, rate, rows=1500, seed=seed) for seed in range(12))
    assert not any(rules.suggest(table, goal="balanced") for table in tables)


def test_a_rare_class_is_judged_by_balanced_accuracy():
    def outcome(region, age, noise, **_):
        return np.where(noise < np.where((region == "west") & (age < 40), 0.15, 0.003), "bad", "good")

    found = rulegen.parse('decide y\n  else "good"\n').suggest(cases(outcome, 12_000))
    assert found.metric == "balanced accuracy"
    held_out = cases(outcome, 12_000).filter(~training_mask(read_cells(cases(outcome, 12_000)), 0.25))
    expected = rulegen.parse(found[0].text).evaluate(held_out).balanced_accuracy
    assert found[0].held_out.after == pytest.approx(expected)
    assert expected > 0.8
    assert set(found[0].new_inputs) == {"region", "age"}
    # The new rule loses plain accuracy on purpose, and is not undone.
    assert not rulegen.parse(found[0].text).suggest(cases(outcome, 12_000))


@pytest.mark.parametrize(
    "line", ['monotone age down for "bad"', 'example age = 70, income = 900 gives y = "good"']
)
def test_an_edit_keeps_directions_and_examples(line):
    table = labelled(lambda income, age, **_: (income < 300) | (age > 60))
    free = listing('if income < 300 then "bad"')
    assert any("age >" in each.new for each in free.suggest(table))
    text = f"{free}{line}\n" if "gives" in line else str(free).replace("decide y\n", f"decide y\n  {line}\n")
    found = rulegen.parse(text).suggest(table)
    assert "could break" in found.notes[0]
    assert not [
        x for each in found for x in rulegen.parse(each.text).check().findings if x.severity == "error"
    ]


def test_ignored_columns_stay_out_also_those_of_a_learned_header():
    rules = listing('if income < 300 then "bad"')
    assert not rules.suggest(POOR_OR_WEST, ignore=["region"])
    assert not rules.suggest(POOR_OR_WEST, new_inputs=False)
    assert not rulegen.learn(POOR_OR_WEST, "y", ignore=["region"]).suggest(POOR_OR_WEST)


def test_a_list_stays_within_the_limit_that_it_was_learned_for():
    rules = rulegen.learn(POOR_OR_WEST, "y", positive="bad", max_flagged="10%")
    found = rules.suggest(POOR_OR_WEST)
    assert "could break" in found.notes[0]
    assert all((rulegen.parse(each.text).predict(POOR_OR_WEST) == "bad").mean() < 0.11 for each in found)


def test_a_column_that_cannot_be_read_spoils_no_other(write):
    odd = pl.Series([*map(str, range(3999)), "unknown"])
    table = write("t.csv", POOR_OR_WEST.with_columns(odd=odd).write_csv())
    found = listing('if income < 300 then "bad"').suggest(table)
    assert found[0].new_inputs == ("region",)
    assert "Did not search the column 'odd'" in found.notes[0]


def test_a_likely_leak_is_named():
    assert "'copy' removes nearly all" in listing().suggest(POOR.with_columns(copy="y")).notes[0]


def test_a_changed_label_loses_its_counts():
    table = cases(lambda income, **_: np.array(["a", "b", "c"])[np.digitize(income, [300, 600])])
    rules = rulegen.parse(
        INPUTS + 'decide y: {"a", "b", "c"} if income < 300 then "b" if income < 600 then "b" else "c"'
    )
    assert 'if income < 300 then "a" if' in rules.recount(table).suggest(table)[0].text


def test_empty_rows_do_not_change_which_rows_are_held_out(write):
    rules, text = listing('if income < 200 then "bad"'), POOR.write_csv()
    spaced = write("spaced.csv", text.replace("\n", "\n,,,\n", 9))
    assert rules.suggest(spaced) == rules.suggest(write("clean.csv", text))


def test_costs_and_weights_move_the_threshold():
    table = cases(lambda income, noise, **_: np.where(noise * 1000 > income, "bad", "good"), 8000)
    table = table.with_columns(w=pl.when(pl.col("y") == "bad").then(4.0).otherwise(1.0))
    for options in ({"costs": {"bad": 4}, "ignore": "w"}, {"weights": "w", "goal": "accuracy"}):
        first = listing('if income < 500 then "bad"').suggest(table, **options)[0]
        assert 740 < rulegen.parse(first.text).program.decision().rules[0].condition.other.value < 860


def test_a_date_moves():
    table = POOR.select("y", day=pl.Series([date(2024, 1, 1) + timedelta(x // 10) for x in POOR["income"]]))
    rules = rulegen.parse('input day: date\ndecide y\n  if day < 2024-01-10 then "bad"\n  else "good"\n')
    assert rules.suggest(table)[0].new == 'if day < 2024-02-10 then "bad"'


SUMS = {
    "list": ("decide y: number\n  if income < 500 then 10\n  else 30\n", "RMSE"),
    "sum": ("decide y: number by sum\n  start 30\n  if income < 500 then -20\n", "RMSE"),
    "points": (
        'decide y: {"bad", "good"} by points\n  odds double every 10 points\n  start 0 for "bad"\n'
        '  if income < 500 then -5 for "bad"\n',
        "log loss",
    ),
    "three": (
        'decide y: {"a", "b", "c"} by points\n  odds double every 10 points\n  start 0 for "a"\n'
        '  if income < 500 then 10 for "a"\n',
        "log loss",
    ),
}


@pytest.mark.parametrize("kind", SUMS)
def test_following_the_suggestions_finds_a_missing_effect_and_comes_to_an_end(kind):
    def outcome(income, region, noise, **_):
        total = 30 - 20 * (income < 500) + 25 * (region == "west") + 60 * (noise - 0.5)
        return {
            "points": np.where(total > 30, "bad", "good"),
            "three": np.array(["a", "b", "c"])[np.digitize(total, [15, 40])],
        }.get(kind, total)

    table, rules = cases(outcome), rulegen.parse(INPUTS + SUMS[kind][0])
    for _ in range(12):
        if not (found := rules.suggest(table)):
            break
        assert found.metric == SUMS[kind][1]
        assert found[0].held_out.after < found[0].held_out.before
        rules = rulegen.parse(found[0].text)
    assert not found
    assert "region" in rules.program.decision().reads
    assert "age" not in rules.program.decision().reads


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('decide y by vote\n if age > 1 then "bad"\n else "good"', {}, "first-match lists, scorecards"),
        ('decide y\n if age > 1 then "decline"\n else "approve"', {}, "predicts the outcomes themselves"),
        ("decide y: number by sum\n start 1", {}, "write it as a scorecard"),
        ("decide y: number by sum\n start 1", {"goal": "balanced"}, "rules that give labels"),
        ('# Options: --goal probability\ndecide y\n else "good"', {}, "learned to rank"),
        ('decide y else "good" decide z if y = "good" then 1 else 0', {}, "ask about 'y'"),
        ('decide y\n else "good"', {"holdout": 0}, "must be above 0"),
        ('decide y\n else "good"', {"limits": 0}, "Did you mean 'limit'"),
    ],
)
def test_what_is_not_covered_is_refused_with_the_reason(text, options, message):
    with pytest.raises(OptionError, match=message):
        rulegen.parse(INPUTS + text).suggest(POOR, **options)


def test_a_formatted_file_stays_formatted_when_its_counts_need_several_lines(cli, write):
    labels = [f"the class with the number {at}" for at in range(6)]
    rows = [(x, labels[0 if x < 400 else 1 if x % 4 else 2 + x // 4 % 4]) for x in range(1000)]
    table = write("t.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
    declared = ", ".join(f'"{each}"' for each in labels)
    text = f'input x: number decide y: {{{declared}}} if x < 200 then "{labels[0]}" else "{labels[1]}"'
    path = write("t.rules", str(rulegen.parse(text).formatted()))
    for command in (["evaluate", "--update"], ["suggest", "--apply", "1"]):
        cli(*command, path, table)
        cli("fmt", "--check", path)
    assert "x < 200" not in path.read_text()


def test_the_command_prints_and_applies(cli, write):
    table = write("t.csv", POOR.write_csv())
    path = write("t.rules", str(listing('if income < 200 then "bad"  # policy 4').recount(table)))
    assert "move the threshold of income from 200 to 400" in cli("suggest", path, table).stdout
    assert (
        json.loads(cli("suggest", path, table, "--json").stdout)["suggestions"][0]["held_out"]["gain"] > 0.1
    )
    cli("suggest", path, table, "--apply", "1")
    assert "income < 400" in path.read_text()
    assert "# policy 4" in path.read_text()
    assert "stale" not in str(rulegen.load(path).check())
