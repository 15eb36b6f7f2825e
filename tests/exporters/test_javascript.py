import json
import random
import shutil
import subprocess
import sys
import unicodedata

import pytest
from generate import generate_program, generate_rows, specified
from raw_cells import BLANKS, CATEGORIES, OTHERS, raw_case

import rulegen
from rulegen.exporters.javascript import to_javascript
from rulegen.exporters.javascript.syntax import helper_sources
from rulegen.exporters.python import compile_python
from rulegen.interpreter.cells import fold, spelling_key
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.reasons import reason_texts, reasons
from rulegen.interpreter.row import Case

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node: .ci/run installs it")

LOANS = """
input age: number
input city: category
input since: date
decide loan: {"no", "yes"}
  rule young: if age <= 30 then "no" because "Policy 1"  [3 of 4]
  if city != "Oslo" or since > 2024-01-31 then "no"  [1 of 2]
  else "yes"  [8 of 8]
"""
ODD_CELLS = [
    *BLANKS, None, True, False, 0, 1, 3.5, 7, -999, 1e300, "1_0", "0x10", "1e", "1 2", "١٢", "１", "𝟗",
    "-Infinity", "-nan", "\ufeff1", "\x851\u3000", "%", "5 %", "1,5", "ſ", "K", "2024-02-30", "0000-01-01",
    "0001-01-01", "9999-12-31 23:59:59", "2024-1-31", "20240131", "2024-01-31T", "2024-01-31T18",
    "2024-01-31T1800", "2024-01-31T18:00Z", "2024-01-31 23:00:00-08:00", "2024-01-31 18:00:00 +0100",
    "2024-01-31T18:60", "2024-01-31T18:00:60", "2024-01-31T18:00+25:00", "2024-01-31 6:00", "25:00",
    "6:00 pm", "24:00", "+inf", "06:00+01:00", "constructor", "__proto__",
]  # fmt: skip


def in_node(folder, script, *sources, data=None):
    """What the script returns. It has the `modules` and the `data`, and `tried` gives "error" for one."""
    for at, source in enumerate(sources):
        (folder / f"{at}.mjs").write_text(source, "utf-8")
    main = f"""
        const modules = [];
        for (let at = 0; at < {len(sources)}; at++) modules.push(await import(`./${{at}}.mjs`));
        const data = JSON.parse((await import("node:fs")).readFileSync(0, "utf8"));
        const tried = (work) => {{ try {{ return work() }} catch (e) {{ return `error: ${{e.message}}` }} }};
        console.log(JSON.stringify((() => {{ {script} }})()));"""
    (folder / "main.mjs").write_text(main, "utf-8")
    done = subprocess.run(
        ["node", folder / "main.mjs"],
        input=json.dumps(data, default=str),
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout, parse_int=float)


def compare_generated(folder, seeds, height):
    script = """return modules.map((rules, at) => data[at].map((row) => {
        const { rule, reasons } = rules.explain(row);
        const chances = rules.LABELS.map((label) => rules.predictProba(row)[label]);
        return [rules.predict(row), rule, chances, reasons];
    }))"""
    sources, tables, expected = [], [], []
    for seed in seeds:
        program = generate_program(seed, wide=seed % 4 > 0, rules=150 if seed % 100 == 21 else 6)
        rows, decision = generate_rows(program, seed, height), list(program.decisions.values())[-1]
        texts, cases = reason_texts(decision), (Case(program, bind_row(program, row)) for row in rows)
        ranked = ([texts[at] for at in reasons(case, decision, 3)] for case in cases)
        sources.append(to_javascript(program, decision.name, reasons=3))
        typed = [{name: cell if cell == cell else None for name, cell in row.items()} for row in rows]
        tables.append(typed + [{k: "" if v is None else str(v) for k, v in row.items()} for row in rows])
        expected.append([[*specified(program, row, decision.name), next(ranked)] for row in rows] * 2)
    found = in_node(folder, script, *sources, data=tables)
    for seed, own, wanted in zip(seeds, found, expected, strict=True):
        assert own == wanted, seed


def test_agrees_with_the_interpreter_on_typed_rows_and_on_text(tmp_path):
    compare_generated(tmp_path, range(4, 22), 10)


def test_reads_raw_cells_as_the_interpreter_does(tmp_path):
    cases = [raw_case(seed) for seed in range(10)]
    sources = [to_javascript(rules.program, list(expected)) for rules, _, expected in cases]
    script = "return modules.map((rules, at) => data[at].map(rules.predict))"
    found = in_node(tmp_path, script, *sources, data=[rows for _, rows, _ in cases])
    for answers, (_, _, expected) in zip(found, cases, strict=True):
        assert {name: [each[name] for each in answers] for name in expected} == expected


def test_takes_and_refuses_the_cells_that_the_python_export_does(tmp_path):
    def python_answer(module, cell):
        try:
            return module.predict({"x": cell})
        except ValueError:
            return "error"

    kinds = [(declared, tests) for declared, tests, _ in OTHERS] + [("category", ["is missing"])]
    kinds += [("category", [f"= {json.dumps(each)}" for each in values]) for values, _ in CATEGORIES]
    programs = [
        rulegen.parse(f"input x: {declared} decide y {' '.join(rules)} else 0").program
        for declared, tests in kinds
        for rules in [(f"if x {test} then {at}" for at, test in enumerate(tests, 1))]
    ]
    cells = [*ODD_CELLS, *(cell for _, _, own in OTHERS for cell in own)]
    script = """return modules.map((rules) => data.map((x) => tried(() => rules.predict({ x }))))"""
    found = in_node(tmp_path, script, *map(to_javascript, programs), data=cells)
    for kind, program, answers in zip(kinds, programs, found, strict=True):
        module = compile_python(program)
        own = [(cell, "error" if isinstance(x, str) else x) for cell, x in zip(cells, answers, strict=True)]
        assert own == [(cell, python_answer(module, cell)) for cell in cells], kind


def test_folds_every_letter_and_space_as_python_does(tmp_path):
    letters = [
        c for c in map(chr, range(sys.maxunicode)) if c.isspace() or c.casefold() != c or c.upper() != c
    ]
    letters = [c for c in letters if unicodedata.category(c) != "Cn"]
    chance = random.Random(0)
    texts = [*letters, *(f"a{c}" for c in letters), *("".join(chance.sample(letters, 3)) for _ in range(500))]
    source = "\n".join([*helper_sources(["folded", "spellingKey"]), "export { folded, spellingKey };"])
    script = "return data.map((text) => [modules[0].folded(text), modules[0].spellingKey(text)])"
    assert in_node(tmp_path, script, source, data=texts) == [
        [fold(x).strip(), spelling_key(x)] for x in texts
    ]


def test_explains_and_names_what_is_wrong_with_a_row(tmp_path):
    stale = LOANS + 'counted on "t.csv" seal "00000000"'
    script = """const [rules, stale] = modules, row = { age: 20n, city: undefined, since: NaN };
        return [
            rules.explain({ age: " 30 ", city: "oslo", since: null, other: 1 }), rules.predictProba(row),
            ...[{ age: 20 }, { ...row, age: "old" }, { ...row, city: 7 }, { ...row, since: new Date(0) }]
                .map((each) => tried(() => rules.predict(each))),
            stale.predict(row), tried(() => stale.predictProba(row)),
        ]"""
    sources = [rulegen.parse(text).export("javascript") for text in (LOANS, stale)]
    told, chances, absent, old, seven, moment, label, refusal = in_node(tmp_path, script, *sources)
    module = compile_python(rulegen.parse(LOANS).program)
    assert told == module.explain({"age": " 30 ", "city": "oslo", "since": None})
    assert chances == {"no": 4 / 6, "yes": 2 / 6}
    assert (absent, old) == (
        "error: there is no column 'city'",
        "error: column 'age' holds 'old': not a number",
    )
    assert seven == "error: column 'city' holds 7: not text" and "pass ISO text" in moment
    assert label == "no" and "stale" in refusal


def test_names_and_reasons_stay_text(tmp_path):
    names = [
        "row",
        "read",
        "class",
        "a b",
        "aB",
        "a_b",
        "__proto__",
        "constructor",
        "decide y",
        "Math",
        "eval",
    ]
    reason = '*/ throw 1 \u2028throw 2\n`${x}` </script><!-- \'"" \\'
    text = "".join(f"input `{name}`: number\n" for name in names) + "decide `y */\\` by vote\n"
    text += "".join(f'rule `{x}`: if `{x}` > 0 then "{x}" because {json.dumps(reason)}\n' for x in names)
    source = rulegen.parse(text + 'else "none"').export("javascript", reasons=2)
    assert "</" not in source and "<!" not in source
    rows = [{each: float(each == name) for each in names} for name in names]
    script = """const part = Object.fromEntries(Object.entries(data[0]).slice(0, 6));
        return [tried(() => modules[0].predict(part)),
        ...data.map((row) => [modules[0].explain(row), modules[0].predictProba(row)])]"""
    absent, *found = in_node(tmp_path, script, source, data=rows)
    assert absent == "error: there is no column '__proto__'"
    for name, row, (told, chances) in zip(names, rows, found, strict=True):
        assert (told["label"], told["reason"], told["values"]) == (name, reason, row)
        assert told["reasons"] == [f"{name}: {reason}"] and chances == {**row, "none": 0}


def test_many_labels_values_and_steps(tmp_path):
    listed = "".join(
        f"if x in {{{', '.join(map(str, range(at + 1)))}}} then {at} [5 of 6, 30 1]\n" for at in range(30)
    )
    many = rulegen.parse(f"input x: number decide y {listed} else 30 [0 of 0]")
    lets = "".join(f"let x{at + 1} = x{at} + 1\n" for at in range(1000))
    long = rulegen.parse(f"input x0: number\n{lets}decide y: number else x1000")
    script = "return [Object.values(modules[0].predictProba({ x: 20 })), modules[1].predict({ x0: 1 })]"
    found = in_node(tmp_path, script, many.export("javascript"), long.export("javascript"))
    assert found == [many.predict_proba({"x": [20]})[0].tolist(), 1001]


def test_verify_runs_it_and_sees_a_fault(monkeypatch, write):
    rules = rulegen.parse("input x: number decide y: number if x > 0 then x else 1 / x")
    table = write("a.csv", "x\n1e300\ninf\n0\n-3\n")
    assert "JavaScript on a.csv: 4 rows, no difference" in str(rules.verify(table))
    for wrong, message in [("x > 1", "rows differ"), ("x >", "Node stops, and says: SyntaxError")]:
        source = rules.export("javascript").replace("x > 0", wrong)
        monkeypatch.setattr("rulegen.exporters.javascript.running.to_javascript", lambda *_, own=source: own)
        assert message in str(rules.verify())
