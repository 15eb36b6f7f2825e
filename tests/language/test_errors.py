"""Bad text gets a message, a place and a hint. In each case, ▶ marks where the caret must point."""

import pytest

from rulegen import RulegenError, RulesError, limits, load, parse

INPUTS = 'input income: number\ninput job: category {"fixed"}\ninput owner: boolean\ninput opened: date\n'
INPUTS += 'input placed: datetime input grade: category {"A" < "B"}\n'
POINTS = "decide y: {0, 1} by points odds double every 5 points start 0 for 1 "
DECISION = '\ndecide loan else "yes"\n'


def assert_fault(marked, message, hint):
    with pytest.raises(RulesError) as caught:
        parse(marked.replace("▶", ""))
    *lines, before = marked.partition("▶")[0].split("\n")
    assert (caught.value.line, caught.value.column) == (len(lines) + 1, len(before) + 1)
    assert message in caught.value.message
    assert hint in caught.value.hint


@pytest.mark.parametrize(
    ("condition", "message", "hint"),
    [
        ("▶incmoe > 50", "unknown name incmoe", "did you mean income?"),
        ("▶Income > 50", "unknown name Income", "did you mean income?"),
        ("▶salary > 50", "unknown name salary", "input salary: number"),
        ("income =▶= 5", "unexpected '='", "there is no =="),
        ("income <▶> 5", "unexpected '>'", "!="),
        ("income =▶> 5", "unexpected '>'", "<= or >="),
        ('income > ▶"5"', 'income is a number, but "5" is text', "without quotes"),
        ("job = ▶5", "job is text, but 5 is a number", "double quotes"),
        ('owner = ▶"yes"', "owner is a boolean", "true or false"),
        ('opened > ▶"2024-01-01"', "opened is a date", "without quotes"),
        ("job = ▶fixed", "unknown name fixed", 'double quotes: "fixed"'),
        ("job != ▶shipped", "unknown name shipped", "if it is a column, declare it"),
        ("job ▶= income", "job is text, but income is a number", "numbers with numbers"),
        ("opened ▶> placed", "placed is a date with a time", "date(placed)"),
        ("placed > ▶2024-01-31", "placed is a date with a time", "2024-01-31T18:00"),
        ("placed > 2024-01-31 ▶18:00", "unexpected", "a T between"),
        ("hour(▶opened) < 6", "opened is a date, not a date with a time", "hour takes"),
        ("opened ▶+ opened > opened", "there is no + of a date and a date", "less a date is days"),
        ("opened + ▶0.5 > opened", "whole number of days", "whole number"),
        ("opened + 30 ▶days > opened", "unexpected 'days'", "bare number"),
        ("▶today() > opened", "no function today", "input today: date"),
        ("▶minimum(income, 1) > 0", "no function minimum", "min"),
        ("▶min(income) > 0", "takes 2 to 100 arguments", "commas"),
        ("coalesce(income, ▶job) > 0", "job is text, not a number", "one type"),
        ("round(income, ▶income) > 0", "whole number of decimals", "round(x, 2)"),
        ('▶income contains "5"', "income is a number, not text", "type text"),
        ('job contains ▶""', "empty text", "is not missing"),
        ("job contains ▶job", "unexpected 'job'", "plain text"),
        ('job not ▶contains "a"', "unexpected 'contains'", "does not contain"),
        ('job ▶like "a%"', "unexpected 'like'", "contains"),
        ('grade >= ▶"Z"', "no place in the order of grade", '"A" and "B"'),
        ("grade ▶>= job", "not ordered alike", "same order"),
        ("(income > 1▶) + 1 > 0", "cannot stand for a value", "decision"),
        ("income * 2 is ▶low", "only a name has terms", "in a let"),
        ("job = ▶'fixed'", "unexpected", "straight double quotes"),
        ('job ▶> "a"', "job has no order", "in {...}"),
        ("income > 5 ▶AND owner", "unexpected 'AND'", "lower case"),
        ("income > 5 ▶&& owner", "unexpected '&'", "write and"),
        ("income > 1▶,000", "unexpected ','", "no thousands marks"),
        ("income in {1,▶000}", "unexpected '000'", "no thousands marks"),
        ("income > ▶07", "unexpected '07'", "no leading zero"),
        ("income > ▶.5", "unexpected '.5'", "both sides"),
        ("income > ▶5.", "unexpected '5.'", "both sides"),
        ("income > 5▶%", "unexpected '%'", "bare number"),
        ("income > ▶−5", "unexpected", "plain minus"),
        ("income > ▶1e999", "out of range", "1e308"),
        ("income > ▶1e-999", "out of range", "1e-323"),
        ("income = ▶null", "unknown name null", "is missing"),
        ("income is ▶null", "no term null", "did you mean missing?"),
        ("income is ▶low", "no term low", "term income is low"),
        ('job is ▶"a"', "unexpected", "= or !="),
        ('job is not ▶in {"a"}', "unexpected 'in'", "without is"),
        ("opened > ▶01/02/2024", "unexpected", "year-month-day"),
        ("opened > ▶2024-02-30", "there is no date", "year-month-day"),
        ("5 ▶> income > 1", "only < and <=", "10 < x <= 40"),
        ("income ▶between 1 and 5", "unexpected 'between'", "10 <= x <= 40"),
        ('job in ▶("a")', "unexpected '('", "braces"),
        ("job in {▶}", "unexpected '}'", "one value or more"),
        ('job = "a" or ▶"b"', "not a test", "in a set"),
        ("▶income", "not a boolean", "compare this"),
        ("(owner ▶", "unexpected 'then'", "')'"),
        ("late ▶payments > 3", "unexpected 'payments'", "backticks"),
        ('▶"income" > 5', "reads no name", "backticks, not quotes"),
        ("▶x² > 5", "not a plain name", "backticks"),
        ('job = ▶"a\\q"', "bad escape", "JSON"),
        ('job = ▶"\\ud800"', "bad escape", "JSON"),
        ('job = "▶\ud800"', "half of a character", "UTF-8"),
        ("owner ▶origin", "unexpected 'origin'", "expected"),
    ],
)
def test_bad_conditions(condition, message, hint):
    rule = f'if {condition} then "no"'.replace("▶ ", "▶")
    assert_fault(f'{INPUTS}decide loan\n  {rule}\n  else "yes"', message, hint)


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        ('decide y if owner then "a"▶\n', "has no else", "else"),
        ('decide y if owner then "a"\n▶decide z else 1', "has no else", "else"),
        ('decide y if owner then ▶"a\nelse "b"', "unexpected", "close the text"),
        ('▶if owner then "a" else "b"', "unexpected 'if'", "decide NAME"),
        ('decide y:\n▶if owner then "a" else "b"', "unexpected 'if'", "colon"),
        ('decide y if owner then "a" else ▶if owner then "c"', "unexpected 'if'", "plain if"),
        ('decide y if owner then y ▶= "a" else "b"', "unexpected '='", "label alone"),
        ('decide y if owner then "a" else ▶1', "not of the same type", "all text"),
        ("decide y if owner then 1 else ▶true", "not of the same type", "all booleans"),
        ("decide y else ▶0.5", "cannot be a label", "an integer"),
        ('decide y else ▶""', "cannot be a label", "not empty"),
        ("decide y else ▶9007199254740993", "too large", "must be text"),
        ('decide y: {"good"} else ▶"god"', "not a label of y", 'did you mean "good"?'),
        ('decide y: {"a", ▶"a"} else "a"', "listed twice", "once"),
        ("decide y by ▶votes else 1", "unexpected 'votes'", "did you mean vote?"),
        ("decide y if owner then 1 weight ▶2 else 0", "takes no weights", "by strongest"),
        ("decide y by vote if owner then 1 weight ▶0 else 0", "above 0", "weight 0.5"),
        (
            "term income is low: falls 1 to 2 decide y if income is ▶low then 1 else 0",
            "no terms",
            "strongest",
        ),
        ("decide y rule a: if owner then 1 rule ▶a: if owner then 1 else 0", "two rules", "rename"),
        ("decide y rule `2`: if owner then 1 ▶if owner then 1 else 0", "two rules", "rename"),
        ("decide y if ▶y = 1 then 1 else 0", "unknown name y", "above its first use"),
        ("decide ▶income else 1", "already declared", "one set of names"),
        ("decide y else 1 [▶1000001 of 1000000]", "more than their total", "[8 of 10]"),
        ("decide y: {1, 2, 3} else 1 [▶5 of 6, 2 2]", "more than their total", "[8 of 10]"),
        ("decide y: {1, 2} else 1 [1 of 2, ▶3 1]", "not a label of y", "1, 2"),
        ("decide y: {1, 2} else ▶1 [1 of 2, 1 1]", "a label twice", "rule's own"),
        ("input x: ▶string", "unexpected 'string'", "'category'"),
        ("input ▶if: number", "unexpected 'if'", "reserved word"),
        ("input a▶-b: number", "unexpected '-'", "backticks"),
        ('input x: category {"a", ▶1}', "x is text", "double quotes"),
        ("input x: category {▶0.5}", "x is a category", "all integers"),
        ("input x: number {▶1}", "no set of values", "category"),
        ("let a = ▶a + 1", "unknown name a", "above its first use"),
        ("let a = ▶sqrt(income)", "no function sqrt", "abs"),
        ('decide y if owner then "a"\n▶input x: date\nelse "b"', "within a decision", "above the decide"),
        ("decide y if owner then ▶high else 1", "plain value", '"high"'),
        ("decide y else ▶income * 2", "plain value", "decide y: number"),
        ('decide y: number else ▶"a"', "is text, not a number", "a number or a formula"),
        ("decide y: number by ▶vote else 1", "chooses among labels", "by sum"),
        ("decide y: number by sum if owner then 1 ▶else 0", "has no else", "start"),
        ("decide y: number by sum if owner then 1\n▶decide z else 1", "has no start", "start 0"),
        ("decide y: number ▶start 1", "has no start", "by sum"),
        ("decide y by sum start 0 if owner then 1 weight ▶2", "takes no weights", "multiply"),
        ("decide ▶y by points odds double every 5 points start 0 for 1", "two labels", "by points"),
        ("▶decide y: {0, 1} by points start 0 for 1", "needs a scale", "odds double every"),
        (POINTS + "if owner then 5 for ▶0", "all points go to one", "write -5 for 1"),
        (POINTS + "if owner then ▶5", "gives points to a label", "10 for 0"),
        (POINTS + "cutoff 1 ▶cutoff 2", "already has", "keep one"),
        ("decide y: {0, 1} if owner then ▶5 for 0 else 1", "gives no points", "by points"),
        ("decide y ▶monotone income up else 1", "no label", 'for "bad"'),
        ("decide y monotone ▶job up for 1 else 1", "cannot have a direction", "an order"),
        ("input x: number ▶exact", "only text", "leave the word out"),
        ("input x: date missing {▶0}", "cannot stand", "as text"),
        ('input x: category {"a" < ▶"a"}', "listed twice", "once"),
        ("let a = ▶job * 2", "job is text, not a number", "works on numbers"),
        ('let a = chance(▶job, "fixed")', "not a decision", "decide"),
        ('decide y else "yes" let a = chance(y, ▶"no")', "not a label of y", '"yes"'),
        ("term ▶job is low: falls 1 to 2", "not a number", "only numbers"),
        ("term income is low: falls 5 to ▶5", "must end above", "smaller number first"),
        ("term income is low: falls 1..9 to 5..▶8", "must end above", "smaller number first"),
        ("term income is low: falls ▶2..1 to 5", "runs backwards", "1..2"),
        ("term income is low: falls 1 to 2, falls 3 to ▶4", "falls once", "another term"),
        ("decide y else 1 example income = 5 ▶and owner = true gives y = 1", "unexpected 'and'", "commas"),
        ("decide y else 1 example gives ▶1", "unexpected '1'", "name the decision"),
        ("decide y else 1 example gives y = ▶missing", "never missing", "labels"),
        ("decide y else 1 example ▶y = 1 gives y = 1", "cannot be set", "inputs"),
    ],
)
def test_bad_statements(text, message, hint):
    assert_fault(INPUTS + text + ("" if "else" in message else DECISION), message, hint)


@pytest.mark.parametrize(("old", "new"), [('then "a"', 'then "c"'), ('else "b"', 'else "renamed"')])
def test_an_edited_label_makes_counts_stale_and_not_wrong(old, new):
    rows = {"x": [1, 1, 1, 2, 0], "y": ["a", "b", "c", "c", "b"]}
    text = str(parse('input x: number decide y if x = 1 then "a" if x = 2 then "c" else "b"').recount(rows))
    assert [each.kind for each in parse(text.replace(old, new)).check().findings].count("stale-counts") == 1


def test_a_text_with_no_decision_and_a_table_given_by_mistake():
    assert_fault("▶", "there is no decision", "decide")
    assert_fault("▶age,income\n1,2\n", "unexpected 'age'", "looks like a table")


def test_how_a_fault_is_shown(write):
    write("a.rules", '\ufeffinput 年齢: number\r\ndecide y\r\n\tif 年齢 == 5 then "\x1b[2J" else "b"\r\n')
    with pytest.raises(RulesError) as caught:
        load("a.rules")
    assert str(caught.value).splitlines() == [
        "a.rules, line 3, column 9: unexpected '='",
        '   if 年齢 == 5 then " [2J" else "b"',
        "            ^",
        "hint: write = once: there is no ==",
    ]


def test_one_run_finds_several_faults(write, cli):
    write("a.rules", f"{INPUTS}decide y\nif incme > 1 then 1\nif job = 1 then 1\nelse")
    printed = cli("fmt", "a.rules", exit_code=1).stderr
    assert [line for line in (7, 8, 9) if f"a.rules, line {line}," in printed] == [7, 8, 9]


def test_a_long_line_or_name_is_cut_short():
    with pytest.raises(RulesError) as caught:
        parse(f"{INPUTS}decide y if {'owner and ' * 500}{'x' * 100_000} then 1 else 0")
    _, line, caret, _ = str(caught.value).splitlines()
    assert line[len(caret) - 5 : len(caret) + 1] == "and xx"
    assert len(str(caught.value)) < 1000


def test_files_that_cannot_be_read(write):
    write("latin.rules", 'decide y\nelse "é"'.encode("latin-1"))
    write("huge.rules", b" " * (limits.MAX_RULES_BYTES + 1))
    for name, message in [
        ("latin", "line 2: this is not UTF-8"),
        ("huge", "20 MB"),
        ("absent", "Cannot read"),
    ]:
        with pytest.raises(RulegenError, match=message):
            load(f"{name}.rules")


@pytest.mark.parametrize(
    ("start", "opening"),
    [("decide y if ", "("), ("decide y if ", "not "), ("let a = ", "-("), ("let a = ", "1 + ")],
)
def test_deep_nesting_is_refused_before_the_rest_is_read(start, opening):
    with pytest.raises(RulesError, match="more than 100 deep") as caught:
        parse(start + opening * 1_000_000)
    assert caught.value.column < 1000


def test_too_many_labels():
    with pytest.raises(RulesError, match="at most 1,000 labels"):
        parse(f"decide y: {{{', '.join(map(str, range(limits.MAX_CLASSES + 1)))}}} else 0")
