"""The parts of the exported module: a function for each decision, one that joins them, and the tables."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rulegen.errors import CountsError
from rulegen.exporters.layout import Break, Code, Group, joined, render
from rulegen.exporters.python.expressions import Expressions, collection, literal
from rulegen.exporters.python.readers import copy_readers
from rulegen.exporters.templating import fill
from rulegen.interpreter.cells import READERS
from rulegen.language.phrases import rule_text
from rulegen.language.spelling import comment_text, name_text
from rulegen.model import SUM_BLOCK, Decision, IsTerm, Let, Policy, Program, Type, tests_in
from rulegen.model.counts import branch_probabilities

WIDTH = 88  # that of ruff and black
_BINDERS = {
    Type.NUMBER: ("_number", "float"),
    Type.INTEGER: ("_number", "float"),
    Type.DATE: ("_day", "float"),
    Type.TEXT: ("_text", "str | None"),
    Type.BOOLEAN: ("_boolean", "bool | None"),
    Type.CATEGORY: ("_category", "str | None"),
}
_SCORING = [("collections.abc", "Callable"), ("collections.abc", "Iterable"), ("typing", "TypeVar")]
_IMPORTS = {
    "isnan": [("math", "isnan")],
    "_complement": [("math", "isnan")],
    "_number": [("math", "nan")],
    "_day": [("math", "nan")],
    "_finite": [("math", "isfinite"), ("math", "nan")],
    "_add": [("collections.abc", "Iterable"), ("functools", "reduce"), ("operator", "add")],
    "_read": [("collections.abc", "Callable"), ("typing", "TypeVar")],
    "_best": _SCORING,
    "_best_interval": _SCORING,
}
_CALLS = {"_divide": "_finite", "_shares": "_add"}


class Module:
    def __init__(self, program: Program) -> None:
        self.program, self.answer = program, program.decision()
        self.code = Expressions(program)

    def source(self) -> str:
        answer, helpers = self.answer, self.code.helpers
        functions = [self._function(decision) for decision in self.program.decisions.values()]
        steps = [_text(step, 1) for step in self._steps()]
        if answer.policy is not Policy.FIRST:
            helpers.add("_shares")
        helpers |= {_CALLS[helper] for helper in helpers if helper in _CALLS}
        imports, readers = copy_readers(READERS[each.type].__name__ for each in self.program.inputs.values())
        imports |= {pair for helper in helpers for pair in _IMPORTS.get(helper, ())}
        imports |= {("collections.abc", "Mapping"), ("typing", "Any")}
        return fill(
            "python/module.py.j2",
            title=comment_text(name_text(answer.name))[2:].replace("\\", "\\\\").replace('"', '\\"'),
            retests=any(map(self._retests_a_boolean, self.program.decisions.values())),
            imports=sorted(imports),
            answer=literal(answer.name),
            label_type=_label_type(answer),
            verdict_type=_verdict_type(answer),
            scored=answer.policy is not Policy.FIRST,
            functions=functions,
            steps=steps,
            chained=len(functions) > 1,
            columns=_text(collection("COLUMNS: list[str] = []", map(literal, self.program.inputs))),
            labels=_text(collection("LABELS = []", map(literal, answer.labels))),
            rules=_text(self._rules()),
            probabilities=self._probabilities(),
            refusal=self._refusal(),
            helpers=helpers,
            readers=readers,
            block=SUM_BLOCK,
        )

    def _retests_a_boolean(self, decision: Decision) -> bool:
        tests = (test for rule in decision.rules for test in tests_in(rule.normal))
        names = [test.name for test in tests if self.program.types[test.name] is Type.BOOLEAN]
        return len(set(names)) < len(names)

    def _parameters(self, decision: Decision) -> list[str]:
        tested = {test.name for test in decision.tests}
        return [name for name in self.program.types if name in tested]

    def _function(self, decision: Decision) -> dict[str, object]:
        parameters = (
            f"{self.code.variables[name]}: {self._type(name)}" for name in self._parameters(decision)
        )
        name = self.code.variable("decide", decision.name)
        body = self._first(decision) if decision.policy is Policy.FIRST else self._scored(decision)
        return {
            "heading": _text(
                Group(collection(f"def {name}()", parameters), f" -> {_verdict_type(decision)}:")
            ),
            "policy": decision.policy,
            "body": [_text(statement, 1) for statement in body],
        }

    def _type(self, name: str) -> str:
        if name in self.program.decisions:
            return _label_type(self.program.decisions[name])
        return _BINDERS[self.program.types[name]][1]

    def _first(self, decision: Decision) -> Iterator[Code]:
        for name, rule in zip(decision.branch_names, decision.branches, strict=True):
            outcome = f"return {literal(rule.label)}, {literal(name)}"
            if rule.reason:
                yield _because(rule.reason)
            if rule is decision.default:
                yield outcome
            else:
                condition = self.code.condition(rule.normal)
                test = Group("if ", Break("", 1, end="("), condition, Break("", start=")"), ":")
                yield Group(test, Break(None, 1), outcome)

    def _scored(self, decision: Decision) -> Iterator[Code]:
        yield from self.code.memberships(test for test in decision.tests if isinstance(test, IsTerm))
        interval = self.program.is_interval(decision)

        def entry(at: int) -> Code:
            rule = decision.rules[at]
            strength = self.code.strength(rule, upper=False)
            if interval:
                strength = collection("()", [strength, self.code.strength(rule, upper=True)])
            note = (_because(rule.reason), Break(None)) if rule.reason else ()
            return Group(*note, Group(f"{literal(decision.branch_names[at])}: ", strength))

        strengths = (
            collection(f"{literal(label)}: {{}}", map(entry, own))
            for label, own in zip(decision.labels, decision.rules_by_label, strict=True)
        )
        join = "_add" if decision.policy is Policy.VOTE else "max"
        self.code.helpers.add(join)
        arguments = (
            collection("{}", strengths),
            f"join={join}",
            f"otherwise={literal(decision.default.label)}",
        )
        yield Group("return ", self.code.call("_best_interval" if interval else "_best", *arguments))

    def _steps(self) -> Iterator[Code]:
        """The body of `_decide`. Every input is read first, so a bad row fails whichever rule would fire."""
        code = self.code
        for declared in self.program.inputs.values():
            code.helpers.add("_read")
            reading = code.call(_BINDERS[declared.type][0], "row", literal(declared.name))
            yield Group(f"{code.variables[declared.name]} = ", reading)
        for statement in self.program.statements:
            if isinstance(statement, Let):
                yield Group(f"{code.variables[statement.name]} = ", code.formula(statement.formula))
            elif isinstance(statement, Decision):
                arguments = (code.variables[name] for name in self._parameters(statement))
                call = collection(f"{code.variable('decide', statement.name)}()", arguments)
                if statement is self.answer:
                    yield Group("return ", call)
                    continue
                name = statement.name
                label, rule = code.variables[name], code.variable(name, "rule")
                scores = f", {code.variable(name, 'scores')}" if name in self.program.chanced else ", _"
                yield Group(f"{label}, {rule}{'' if statement.policy is Policy.FIRST else scores} = ", call)
                yield collection("earlier.append()", [collection("()", [literal(name), label, rule])])

    def _rules(self) -> Code:
        def entries(decision: Decision) -> Iterator[Code]:
            for name, rule in zip(decision.branch_names, decision.branches, strict=True):
                reason = _long_literal(rule.reason) if rule.reason else "None"
                yield collection(
                    f"{literal(name)}: ()", [_long_literal(rule_text(replace(rule, reason=None))), reason]
                )

        tables = (
            collection(f"{literal(name)}: {{}}", entries(decision))
            for name, decision in self.program.decisions.items()
        )
        return collection("RULES: dict[str, dict[str, tuple[str, str | None]]] = {}", tables)

    def _probabilities(self) -> str | None:
        """The table for the `by first` decisions whose probabilities are read."""
        wanted = self.program.chanced | (set() if self._refusal() else {self.answer.name})
        tables = []
        for name, decision in self.program.decisions.items():
            if name in wanted and decision.policy is Policy.FIRST:
                labels = [literal(label) for label in decision.labels]
                rows = (
                    collection(f"{literal(rule)}: {{}}", map("{}: {!r}".format, labels, row))
                    for rule, row in zip(
                        decision.branch_names, branch_probabilities(self.program, name), strict=True
                    )
                )
                tables.append(collection(f"{literal(name)}: {{}}", rows))
        heading = "PROBABILITIES: dict[str, dict[str, dict[Any, float]]] = {}"
        return _text(collection(heading, tables)) if tables else None

    def _refusal(self) -> str | None:
        """What `predict_proba` raises, if the counts are absent or stale."""
        try:
            if self.answer.policy is Policy.FIRST:
                branch_probabilities(self.program)
        except CountsError as error:
            return _text(Group("raise ValueError", _long_literal(str(error), brackets=True)), 1)
        return None


def _text(code: Code, steps: int = 0) -> str:
    return render(code, WIDTH, "    ", steps)


def _because(reason: str) -> str:
    return comment_text(f"Because: {reason}").rstrip()


def _label_type(decision: Decision) -> str:
    return type(decision.default.label).__name__


def _verdict_type(decision: Decision) -> str:
    label = _label_type(decision)
    return (
        f"tuple[{label}, str]"
        if decision.policy is Policy.FIRST
        else f"tuple[{label}, str, dict[{label}, float]]"
    )


def _long_literal(text: str, brackets: bool = False) -> Code:
    """Text in pieces that each fit a line."""
    pieces = [literal(piece) for piece in re.findall(r".{1,66}(?:\Z|(?<= ))|.{1,66}", text, re.DOTALL)]
    if len(pieces) == 1 and not brackets:
        return pieces[0]
    return Group("(", Break("", 1), *joined(pieces, Break(None, 1)), Break(""), ")")
