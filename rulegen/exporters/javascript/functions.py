"""The functions of an exported module that take one decision, and give its probabilities and supports."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rulegen.errors import CountsError, OptionError
from rulegen.exporters.javascript.printer import JavaScriptPrinter, annotation
from rulegen.exporters.javascript.syntax import (
    CamelNamer,
    array,
    call,
    comment,
    entry,
    laid_out,
    literal,
    member,
    record,
)
from rulegen.exporters.layout import Break, Code, Group
from rulegen.exporters.lowering.nodes import Scalar, Variable
from rulegen.exporters.lowering.procedures import LISTED_LABELS, Procedures, named_steps
from rulegen.model import Value

_NUMBERS = "Record<string, number>"


class FunctionSource(NamedTuple):
    tags: list[str]  # JSDoc for the parameters
    heading: str
    body: list[str]


def block(heading: Code, statements: Iterable[Code]) -> Group:
    lines: Iterator[Code | Break] = (item for each in statements for item in (Break(None, 1), each))
    return Group(heading, " {", *lines, Break(None), "}")


def returning(code: Code) -> Group:
    return Group("return ", code, ";")


class DecisionSource:
    def __init__(self, procedures: Procedures, name: str, printer: JavaScriptPrinter) -> None:
        self.procedures, self.printer, self.lowered = procedures, printer, procedures.lowered.decisions[name]
        self.decision = self.lowered.decision

    def decision_function(self, name: str) -> FunctionSource:
        parameters, steps = self.procedures.deciding[self.decision.name]
        body = list(self._assignments(steps, parameters))
        body += self._first_match() if self.decision.policy.is_ordered else [self._scored()]
        return _function(name, self._typed(parameters), body)

    def support_function(self, name: str) -> FunctionSource:
        (parameters, steps), supports = self.procedures.supporting(self.decision.name)
        typed = {"contributions": _NUMBERS} if self.decision.policy.is_additive else {}
        for rule, part in zip(self.decision.branch_names, self.lowered.contributions, strict=False):
            self.printer.names[part] = member("contributions", rule)
        body = list(self._assignments(steps, parameters))
        pairs = (array([self.printer.value(each), literal(rule)]) for rule, each in supports.items())
        return _function(name, typed | self._typed(parameters), [*body, returning(array(pairs))])

    def probability_function(self, name: str) -> tuple[FunctionSource, Code | None]:
        """A function from the verdict to the probabilities, and any table that it reads."""
        decision, table = self.decision, None
        try:
            if decision.labels and decision.policy.is_ordered:
                table, body = self._table(), self._from_table()
            else:
                body = list(self._from_scores())
        except (CountsError, OptionError) as error:
            body = [Group(call("throw new Error", [literal(str(error))]), ";")]
        return _function(name, {"verdict": "Verdict"}, body), table

    def _typed(self, parameters: Iterable[Variable]) -> dict[str, str]:
        return {self.printer.names[each]: annotation(each) for each in parameters}

    def _assignments(self, steps: Iterable[Variable], taken: Iterable[Variable]) -> Iterator[Code]:
        names = self.printer.names
        namer = CamelNamer(names[each] for each in (self.lowered.value, *taken))
        for name, value, note in named_steps(steps, self.lowered.value, names, namer.fresh):
            if note:
                yield comment(note)
            yield self.printer.assignment(name, value)

    def _first_match(self) -> Iterator[Code]:
        for name, rule, test, result in self.lowered.listed():
            outcome = returning(
                record([entry("label", self.printer.value(result)), entry("rule", literal(name))])
            )
            if rule.reason:
                yield comment(f"Because: {rule.reason}")
            if test is not None:
                outcome = block(
                    Group("if (", Break("", 1), self.printer.check(test), Break(""), ")"), [outcome]
                )
            yield outcome

    def _scored(self) -> Code:
        lowered, decision, names = self.lowered, self.decision, self.printer.names
        rule = names[lowered.rule]
        entries = [entry("label", names[lowered.value]), rule if rule == "rule" else entry("rule", rule)]
        if decision.labels:
            entries.append(entry("scores", self._record(decision.labels, lowered.scores)))
        if decision.policy.is_additive:
            parts = self._record(decision.branch_names[:-1], lowered.contributions)
            entries.append(entry("contributions", parts))
        return returning(record(entries))

    def _table(self) -> Code:
        rows = []
        for name, listed, least in self.procedures.probability_table(self.decision.name):
            own = record(entry(label, literal(each)) for label, each in listed.items())
            rows.append(entry(name, own if least is None else array([own, literal(least)])))
        return entry(self.decision.name, record(rows))

    def _from_table(self) -> list[Code]:
        own = f"{member('PROBABILITIES', self.decision.name)}[verdict.rule]"
        if len(self.decision.labels) <= LISTED_LABELS:
            return [f"return {{ ...{own} }};"]
        return [
            Group("const labels = ", array(map(literal, self.decision.labels)), ";"),
            f"const [listed, least] = {own};",
            "const all = Object.fromEntries(labels.map((label) => [label, least]));",
            "return { ...all, ...listed };",
        ]

    def _from_scores(self) -> Iterator[Code]:
        scores, steps, chances = self.procedures.probability_steps(self.decision.name)
        if scores:
            yield "const { scores = {} } = verdict;"
        for score, label in scores.items():
            yield f"const {self.printer.names[score]} = {member('scores', label)};"
        yield from self._assignments(steps, scores)
        yield returning(self._record(self.decision.labels, chances))

    def _record(self, keys: Iterable[Value], values: Iterable[Scalar]) -> Code:
        return record(map(entry, keys, map(self.printer.value, values)))


def _function(name: str, parameters: dict[str, str], body: Sequence[Code]) -> FunctionSource:
    tags = [f"@param {{{kind}}} {each}" for each, kind in parameters.items()]
    heading = laid_out(Group(call(f"function {name}", parameters), " {"))
    return FunctionSource(tags, heading, [laid_out(each, 1) for each in body])
