"""Put an exported module together: its decisions, the function that joins them, and its tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from rulegen.exporters.javascript.functions import DecisionSource, block, returning
from rulegen.exporters.javascript.printer import JavaScriptPrinter, annotation
from rulegen.exporters.javascript.syntax import (
    CamelNamer,
    array,
    call,
    comment,
    entry,
    helper_sources,
    laid_out,
    literal,
    member,
    record,
)
from rulegen.exporters.layout import Code, Group
from rulegen.exporters.lowering.procedures import Procedures
from rulegen.exporters.templating import fill
from rulegen.interpreter.inputs import CellReader, cell_readers
from rulegen.interpreter.reasons import reason_texts
from rulegen.language.phrases import rule_text
from rulegen.language.spelling import name_text
from rulegen.model import Decision, Program, Type
from rulegen.model.outputs import reason_outputs
from rulegen.text import listed


class JavaScriptModule:
    def __init__(self, program: Program, answers: Sequence[Decision], reasons: int = 0) -> None:
        self.program, self.answers, self.reasons = program, answers, reasons
        explained = answers if reason_outputs(answers, reasons) else ()
        self.procedures = Procedures(program, explained)
        self.printer, self.namer = JavaScriptPrinter(), CamelNamer()
        for variable in self.procedures.shared:
            self.printer.names[variable] = self.namer.fresh(variable.owner or "", *variable.words)
        self.sources = {
            name: DecisionSource(self.procedures, name, self.printer) for name in program.decisions
        }
        self.decision_functions = {name: self.namer.fresh("decide", name) for name in program.decisions}
        self.verdicts = {name: self.namer.fresh(name, "verdict") for name in program.decisions}
        self.support_functions = {each.name: self.namer.fresh(each.name, "supports") for each in explained}
        self.labelled = [each for each in answers if each.labels] or answers
        wanted = program.chanced | {each.name for each in self.labelled}
        self.probability_functions = {
            name: self.namer.fresh(name, "probabilities") for name in self.sources if name in wanted
        }

    def source(self) -> str:
        program, printer, sources, several = self.program, self.printer, self.sources, len(self.answers) > 1
        decision_functions = [
            (each.decision.policy.name, each.decision_function(self.decision_functions[name]))
            for name, each in sources.items()
        ]
        probability_sources = [
            sources[name].probability_function(own) for name, own in self.probability_functions.items()
        ]
        support_functions = [
            sources[name].support_function(own) for name, own in self.support_functions.items()
        ]
        steps = [laid_out(step, 1) for step in self._steps()]
        tables = [table for _, table in probability_sources if table is not None]
        first = self.answers[0]
        own_type = annotation(sources[first.name].lowered.value) if first.labels else "number | null"

        def by_name(kind: str) -> str:
            return f"Record<string, {kind}>" if several else kind

        def answer(each: Decision) -> str:
            verdict = member("verdicts", each.name)
            return f"{verdict}.label" if each.labels else f"answerOf({verdict})"

        def chances(each: Decision) -> Code:
            return call(self.probability_functions[each.name], [member("verdicts", each.name)])

        def explanation(each: Decision) -> Code:
            return call("explanation", [literal(each.name), "verdicts", "row"])

        def returned(decisions: Iterable[Decision], value: Callable[[Decision], Code]) -> str:
            return laid_out(returning(self._each(decisions, value)), 1)

        return fill(
            "javascript/module.js.j2",
            title=comment(f"Decide {listed(name_text(each.name) for each in self.answers)}."),
            several=several,
            has_numbers=any(each.policy.gives_number for each in program.decisions.values()),
            has_scores=not all(each.policy.is_ordered for each in program.decisions.values()),
            reasons=self.reasons,
            columns=_constant("COLUMNS", array(map(literal, program.inputs)), "export "),
            labels=_constant("LABELS", self._each(self.answers, _labels), "export "),
            decision_functions=decision_functions,
            support_functions=support_functions,
            probability_functions=[function for function, _ in probability_sources],
            steps=steps,
            answer_type=by_name("any" if several else own_type),
            predict=returned(self.answers, answer),
            probabilities_type=by_name("Record<string, number>"),
            predict_proba=returned(self.labelled, chances),
            explanation_type=by_name("Explanation"),
            explain=returned(self.answers, explanation),
            decisions=_constant("DECISIONS", array(map(literal, program.decisions))),
            rules=_constant("RULES", record(map(_rules, program.decisions.values()))),
            reason_texts=self.reasons and _constant("REASONS", record(map(_reasons, self.answers))),
            probabilities=tables and _constant("PROBABILITIES", record(tables)),
            helpers=helper_sources([*printer.helpers, *["ranked"] * bool(self.reasons)]),
            constants=[_constant(name, code) for name, code in printer.constants.items()],
        )

    def _each(self, decisions: Iterable[Decision], value: Callable[[Decision], Code]) -> Code:
        """The one answer's value or, where there are several answers, an object of them by name."""
        if len(self.answers) == 1:
            return value(self.answers[0])
        return record(entry(each.name, value(each)) for each in decisions)

    def _steps(self) -> Iterator[Code]:
        """The body of `decide`."""
        procedures, names = self.procedures, self.printer.names
        variables = procedures.lowered.variables
        for name, reader in cell_readers(self.program).items():
            cell = self.printer.call("read", "row", literal(name), self._reader(reader))
            yield Group(
                f"const {names[variables[name]]} = " if variables[name] in procedures.used else "", cell, ";"
            )
        for name, variable in variables.items():
            if name in procedures.lets:
                yield self.printer.assignment(names[variable], procedures.lets[name])
            elif name in self.sources:
                verdict, arguments = self.verdicts[name], procedures.deciding[name].parameters
                yield Group(
                    call(
                        f"const {verdict} = {self.decision_functions[name]}",
                        map(names.__getitem__, arguments),
                    ),
                    ";",
                )
                if variable in procedures.used:
                    yield f"const {names[variable]} = {verdict}.label;"
                for label, chance in procedures.chances(name).items():
                    if chance in procedures.used:
                        chances = f"{self.probability_functions[name]}({verdict})"
                        yield f"const {names[chance]} = {member(chances, label)};"
        if self.support_functions:
            yield block("if (withReasons)", map(self._adding_reasons, self.support_functions))
        yield returning(record(map(entry, self.verdicts, self.verdicts.values())))

    def _adding_reasons(self, name: str) -> Code:
        verdict, parameters = self.verdicts[name], self.procedures.supporting(name)[0].parameters
        given = [f"{verdict}.contributions ?? {{}}"] * self.program.decisions[name].policy.is_additive
        supports = call(
            self.support_functions[name], [*given, *map(self.printer.names.__getitem__, parameters)]
        )
        return Group(call("addReasons", [literal(name), verdict, supports]), ";")

    def _reader(self, reader: CellReader) -> str:
        """The name of a function that reads an input's cell as `reader` does."""
        printer, declared, marks = self.printer, reader.declared, array(map(literal, reader.marks))
        if declared.type.as_operand is Type.TEXT:
            settings = [entry("missing", marks)] if reader.marks else []
            settings += [entry("exact", "true")] if declared.exact else []
            options = [record(settings)] if settings else []
            if declared.type is Type.TEXT:
                made = printer.call("textReader", array(map(literal, reader.named)), *options)
            else:
                made = printer.call("categoryReader", *options)
        else:
            kind = "percent" if declared.percent else declared.type.as_operand.name
            plain = printer.helper(f"read{kind.title()}")
            if not reader.marks:
                return plain
            made = printer.call("markedReader", plain, marks)
        name = self.namer.fresh("read", declared.name)
        printer.constants[name] = made
        return name


def _constant(name: str, code: Code, lead: str = "") -> str:
    return laid_out(Group(f"{lead}const {name} = ", code, ";"))


def _labels(decision: Decision) -> Code:
    return array(map(literal, decision.labels)) if decision.labels else "/** @type {never[]} */ ([])"


def _rules(decision: Decision) -> Code:
    texts = (
        [rule_text(replace(rule, reason=None), decision.branch_names[-1]), rule.reason or None]
        for rule in decision.branches
    )
    pairs = (array(map(literal, each)) for each in texts)
    return entry(decision.name, record(map(entry, decision.branch_names, pairs)))


def _reasons(decision: Decision) -> Code:
    return entry(
        decision.name, record(map(entry, decision.branch_names, map(literal, reason_texts(decision))))
    )
