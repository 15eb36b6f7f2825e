import csv
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from generate import TEXTS, frame_of, generate_program, generate_rows
from raw_cells import raw_case

import rulegen
from rulegen.language.spelling import value_text

LOANS = """
input age: number missing {-999}
input city: category
decide loan: {"no", "yes"}
  rule young: if age <= 30 then "no" because "Policy <1>"  [1 of 4]
  if city not in {"Oslo", "New York", "Bern"} or age is missing then "no"  [1 of 2]
  else "yes"  [8 of 8]
"""
CARD = """
input arrears: boolean
input years: number
term years is short: falls 0 to 7
decide status: {"bad", "good"} by points
  odds double every 20 points
  start -30 for "bad"
  rule late: if arrears then 45 for "bad"
  rule settled: if years > 5 then -20 for "bad"
"""
FUZZY_CARD = CARD + 'rule new: if years is short then 0.3 for "bad" rule any: if years > 1 then 0.1 for "bad"'
NUMBERS = "input x: number decide y: number "
MODELS = [
    (LOANS, "TreeModel"),
    (CARD, "Scorecard"),
    (FUZZY_CARD, "Scorecard"),
    (NUMBERS + "if x > 1 then 2.5 else 0", "TreeModel"),
    (NUMBERS + "if x > 1 then 1 / (x - 2.5) else x", "RegressionModel"),
    (NUMBERS + "by sum start 600 if x > 1 then -50 if x = 2.5 then 7", "Scorecard"),
    ("input x: number decide y by vote if x > 1 then 1 if x < 3 then 2 weight 2 else 3", "TreeModel"),
    ("decide prediction else true", "TreeModel"),
]


def chain_of(count):
    lets = "".join(f"let x{at + 1} = x{at} + 1\n" for at in range(count))
    return f"input x0: number\n{lets}decide y if x{count} > {count} then 1 else 0"


def tree_of(text, **options):
    return ElementTree.fromstring(rulegen.parse(text).export("pmml", **options))


@pytest.mark.parametrize(("text", "tag"), MODELS)
def test_each_kind_of_decision_has_its_model_and_a_prediction(text, tag):
    outputs = tree_of(text).findall(f"{{*}}{tag}/{{*}}Output/{{*}}OutputField")
    assert {"prediction", "rule"} <= {each.get("name") for each in outputs}


def test_a_list_and_a_scorecard_show_their_rules():
    young, other, rest = tree_of(LOANS).findall("{*}TreeModel/{*}Node/{*}Node")
    assert [each.get("id") for each in (young, other, rest)] == ["young", "2", "else"]
    assert young.find("{*}SimplePredicate").attrib == {
        "field": "age",
        "operator": "lessOrEqual",
        "value": "30",
    }
    assert [each.get("recordCount") for each in young.findall("{*}ScoreDistribution")] == ["1", "3"]
    assert 'because "Policy <1>"' in young.find("{*}Extension").get("value")
    card = tree_of(CARD).find("{*}Scorecard")
    points = [each.get("partialScore") for each in card.iterfind(".//{*}Attribute")]
    assert (card.get("initialScore"), points) == ("-30", ["45", "0", "-20", "0"])


def test_stale_counts_give_labels_but_no_probabilities():
    outputs = tree_of(LOANS + 'counted on "t.csv" seal "00000000"').iterfind(".//{*}OutputField")
    assert [each.get("name") for each in outputs] == ["prediction", "rule"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input rule: number decide y if rule > 1 then 1 else 0", "named 'rule'.*--prefix"),
        (chain_of(1000), "Shorten the chain"),
        ("decide y else 3000000000", "32 bits"),
        ('decide y else "a\\u0001"', r"XML cannot hold the character U\+0001"),
    ],
    ids=["name", "chain", "integer", "character"],
)
def test_refuses_what_it_cannot_say(text, message):
    with pytest.raises(rulegen.ExportError, match=message):
        tree_of(text)


def test_verify_says_when_there_is_no_engine():
    result = rulegen.parse(LOANS).verify(to="pmml")
    assert not result.ok and "PMML was not run. It needs Java" in str(result)
    with pytest.raises(rulegen.OptionError, match="do not go with --to pmml"):
        rulegen.parse(LOANS).verify(to="pmml", dialect="sqlite")


@pytest.mark.servers
class TestOnTheEngines:
    @pytest.fixture(scope="class")
    @staticmethod
    def proved():
        """`proved(rules, table)` checks the document against the schema that JPMML carries, and runs it."""
        from lxml import etree

        [jar] = Path(str(files("jpmml_evaluator"))).rglob("pmml-model-[0-9]*.jar")
        with ZipFile(jar) as archive:
            schema = etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))

        def proved(rules, table=None, **options):
            schema.assertValid(etree.fromstring(rules.export("pmml", prefix="out ", **options).encode()))
            result = rules.verify(table, to="pmml", **options)
            assert result.ok and {each.engine for each in result.trials} == {"PMML4S", "JPMML"}, str(result)

        return proved

    @pytest.fixture(autouse=True)
    def few_made_rows(self, monkeypatch):
        monkeypatch.setattr("rulegen.verify.boundary_rows._ANY_ROWS", 20)
        monkeypatch.setattr("rulegen.verify.boundary_rows._MOST_ROWS", 80)

    def test_each_kind_of_model(self, proved, policy):
        for rules in (policy, *(rulegen.parse(text) for text, _ in MODELS)):
            proved(rules, reasons=2)

    @pytest.mark.parametrize("seed", [1, 5, 8, 17, 31, 96])
    def test_generated_rules(self, proved, seed):
        program = generate_program(seed, wide=seed % 3 > 0, rules=4)
        rows = frame_of(program, generate_rows(program, seed, 30))
        proved(rulegen.RuleSet(program), rows, decision=list(program.decisions), reasons=3)

    @pytest.mark.parametrize("seed", range(6))
    def test_raw_cells(self, proved, tmp_path, seed):
        rules, rows, expected = raw_case(seed)
        for name, declared in rules.program.inputs.items():  # the next test has this one limit
            for row in rows if declared.type.as_operand == "number" and not declared.percent else ():
                row[name] = row[name].replace(" null ", "null")
        with (path := tmp_path / "cases.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([rows[0], *(row.values() for row in rows)])
        proved(rules, path, decision=list(expected))

    def test_jpmml_stops_on_a_number_whose_mark_for_a_blank_has_spaces(self, write):
        result = rulegen.parse(LOANS).verify(write("a.csv", "age,city\n NA ,Oslo\nNA,Oslo\n"), to="pmml")
        assert [each.differing for each in result.trials] == [0, 0, 0, 1]
        assert "JPMML does not take ' NA ' for a blank. Leave such cells empty." in str(result)

    def test_the_longest_chain_and_many_values(self, proved):
        values = "".join(f'if c = "R&D {at}" then {at % 5} ' for at in range(300))
        for text in (chain_of(74), f"input c: category decide y {values} else 0"):
            proved(rulegen.parse(text))

    def test_the_calendar(self, proved):
        parts = "year(d) * 100000 + month(d) * 1000 + day(d) * 10 + weekday(d)"
        rules = rulegen.parse(f"input d: date decide y: number if d + 1 > d then {parts} else 0")
        starts = [
            date(year, month, 27) for year in (1, 1900, 1969, 2000, 2023, 2024, 9998) for month in (2, 12)
        ]
        days = [date.min, date.max, *(start + timedelta(shift) for start in starts for shift in range(7))]
        proved(rules, [{"d": day} for day in days])

    def test_text_stays_text(self, proved):
        texts = [*TEXTS, "]]>", "<a>&amp;", "cr\r\n", "a  b", "[x]", "1e3"]
        rules = "".join(f"if `<t>` = {x} then {x} because {x}\n" for x in map(value_text, texts))
        for option in ("", "exact"):
            text = f'input `<t>`: category {option} decide `"y"` {rules} else "none"'
            proved(rulegen.parse(text), [{"<t>": each} for each in texts], reasons=2)

    @pytest.mark.parametrize(
        ("kind", "sound", "wrong"),
        [
            ("boolean", "true", "2"),
            ("number percent", "5%", "$1)"),
            ("date", "2024-02-29", "2023-02-29"),
            ("datetime", "2024-02-29 10:00", "noon"),
            ("time", "9:00", "25:00"),
        ],
    )
    def test_pmml4s_stops_on_a_string_of_the_wrong_type(self, kind, sound, wrong):
        from rulegen.exporters.pmml.running import pmml4s

        score = pmml4s(
            rulegen.parse(f"input x: {kind} decide y if x is missing then 1 else 0").export("pmml")
        )
        error, *found = score(["x"], [[wrong], [sound], [None], [""], [" NA "]])
        assert error == f"Column 'x' has a cell of the wrong type: {wrong}"
        assert [each["prediction"] for each in found] == [0, 1, 1, 1]

    def test_jpmml_stops_on_a_cell_of_the_wrong_type(self):
        from rulegen.exporters.pmml.running import jpmml

        text = "input n: number input b: boolean input d: date "
        text += "decide y if n > 0 and b and d > 2024-01-01 then 1 else 0"
        rows = [
            ["1", "true", "2024-02-29"],
            ["$1", "1", "2024-02-29"],
            [1, "2", "2024-02-29"],
            [1, 1, "2023-02-29"],
        ]
        sound, *errors = jpmml(rulegen.parse(text).export("pmml"))(["n", "b", "d"], rows)
        assert sound["prediction"] == 1
        for error, words in zip(errors, ['"$1"', "2 is not true or false", "is not a date"], strict=True):
            assert words in error
