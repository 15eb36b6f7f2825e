"""Put an exported module together: its decisions, the function that joins them, and its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from rulegen.exporters.layout import Break, Code, Group
from rulegen.exporters.lowering.procedures import Procedures
from rulegen.exporters.python.copying import copy_helpers
from rulegen.exporters.python.functions import DecisionFunctions, laid_out, long_literal, python_namer
from rulegen.exporters.python.printer import PythonPrinter, collection, literal
from rulegen.exporters.templating import fill
from rulegen.interpreter.cells import READERS
from rulegen.interpreter.inputs import CellReader, cell_readers
from rulegen.interpreter.reasons import reason_texts
from rulegen.language.phrases import rule_text
from rulegen.language.spelling import comment_text, name_text
from rulegen.model import Decision, Program, Type
from rulegen.model.outputs import Output, OutputKind, outputs, reason_outputs
from rulegen.text import listed

# These skip the general reader for a cell that already has the right type.
_QUICK_READERS = {"read_number": "_number", "read_date": "_day"}


class PythonModule:
    def __init__(self, program: Program, answers: Sequence[Decision], reasons: int = 0) -> None:
        self.program, self.answers, self.reasons = program, answers, reasons
        self.reason_outputs = reason_outputs(answers, reasons)
        self.procedures = Procedures(program, answers if reasons else ())
        self.printer, self.namer = PythonPrinter(), python_namer()
        for variable in self.procedures.shared:
            self.printer.names[variable] = self.namer.fresh(variable.owner or "", *variable.words)
        self.functions = {
            name: DecisionFunctions(self.procedures, name, self.printer) for name in program.decisions
        }
        self.decision_functions = {name: self.namer.fresh("decide", name) for name in program.decisions}
        wanted = program.chanced | {each.name for each in answers}
        self.probability_functions = {
            name: self.namer.fresh(name, "probabilities") for name in self.functions if name in wanted
        }
        self.support_functions = {
            each.name: self.namer.fresh(each.name, "supports") for each in answers if reasons
        }
        self.readers: list[Code] = []

    def source(self) -> str:
        decisions = [
            (each.heading(self.decision_functions[name]), each.decision.policy.name, each.body())
            for name, each in self.functions.items()
        ]
        probability_sources = {
            own: self.functions[name].probabilities() for name, own in self.probability_functions.items()
        }
        support_functions = [
            self.functions[name].support_function(own) for name, own in self.support_functions.items()
        ]
        tables = [table for _, table in probability_sources.values() if table is not None]
        heading = "PROBABILITIES: dict[str, dict[str, dict[Any, float]]] = {}"
        steps, added = [laid_out(step, 1) for step in self._steps()], outputs(self.answers)
        names, cells = list[str](), list[str]()
        for answer in self.answers:
            names += (each.name for each in added if each.decision is answer)
            names += (each.name for each in self.reason_outputs if each.decision is answer)
            cells += (_cell(each) for each in added if each.decision is answer)
            cells += [f"*_reason_cells(verdicts[{literal(answer.name)}])"] * bool(self.reasons)
        has_numbers = any(each.policy.gives_number for each in self.program.decisions.values())
        title = listed(name_text(each.name) for each in self.answers)
        return fill(
            "python/module.py.j2",
            title=comment_text(title)[2:].replace("\\", "\\\\").replace('"', '\\"'),
            has_booleans=Type.BOOLEAN in self.program.types.values(),
            has_numbers=has_numbers,
            helpers=copy_helpers([*self.printer.helpers, "Row", *["isnan"] * has_numbers]),
            decisions=decisions,
            answers=[
                (self.functions[each.name], self.probability_functions[each.name]) for each in self.answers
            ],
            steps=steps,
            probability_functions={name: body for name, (body, _) in probability_sources.items()},
            columns=laid_out(collection("COLUMNS: list[str] = []", map(literal, self.program.inputs))),
            labels=laid_out(self._labels()),
            rules=laid_out(self._rules()),
            probabilities=laid_out(collection(heading, tables)) if tables else None,
            readers=list(map(laid_out, self.readers)),
            support_functions=support_functions,
            reasons=self.reasons,
            reason_texts=laid_out(self._reason_texts()),
            added=laid_out(collection("added = []", map(literal, names)), 1),
            cells=laid_out(collection("return []", cells), 1),
        )

    def _steps(self) -> Iterator[Code]:
        """The body of `_decide`. Every input is read first, so a bad row fails whichever rule would fire."""
        names, variables, used = self.printer.names, self.procedures.lowered.variables, self.procedures.used
        for name, reader in cell_readers(self.program).items():
            yield Group(f"{names[variables[name]]} = ", self._reading(reader))
        lets = self.procedures.lets
        yield "verdicts: dict[str, Verdict] = {}"
        for name, variable in variables.items():
            if name in lets:
                yield self.printer.assignment(names[variable], lets[name])
            elif name in self.functions:
                verdict, arguments = f"verdicts[{literal(name)}]", self.functions[name].parameters
                yield collection(
                    f"{verdict} = {self.decision_functions[name]}()", map(names.__getitem__, arguments)
                )
                if variable in used:
                    yield f"{names[variable]} = {verdict}[0]"
                for label, chance in self.procedures.chances(name).items():
                    if chance in used:
                        chances = f"{self.probability_functions[name]}({verdict})"
                        yield f"{names[chance]} = {chances}[{literal(label)}]"
        for name, function in self.support_functions.items():
            verdict = f"verdicts[{literal(name)}]"
            arguments = self.procedures.supporting(name)[0].parameters
            given = [verdict] * self.program.decisions[name].policy.is_additive
            supports = collection(f"{function}()", [*given, *map(names.__getitem__, arguments)])
            added = collection(f"{verdict} = _with_reasons()", [literal(name), verdict, supports])
            yield Group("if with_reasons:", Break(None, 1), added)

    def _reading(self, reader: CellReader) -> Code:
        """The code that reads an input's cell. It makes the reader that `CellReader` makes."""
        call, declared = self.printer.call, reader.declared
        marks = collection("missing=[]", map(literal, reader.marks))
        options: list[Code] = [marks] if reader.marks else []
        options += ["exact=True"] * declared.exact
        function = "read_percent" if declared.percent else READERS[declared.type].__name__
        made: Code | None = None
        if declared.type is Type.TEXT:
            named = collection("[]", map(literal, reader.named))
            made = call("_text_column", literal(declared.name), named, *options)
            return f"{self._reader(declared.name, made)}(row)"
        if declared.type is Type.CATEGORY:
            made = call("category_reader", *options)
        elif reader.marks:
            made = call("marked_reader", self.printer.helper(function), marks)
        if made is not None:
            function = self._reader(declared.name, made)
        elif function in _QUICK_READERS:
            return call(_QUICK_READERS[function], "row", literal(declared.name))
        cell = call("_read", "row", literal(declared.name), self.printer.helper(function))
        if declared.type.is_temporal:
            return call("_seconds", cell)
        return call("_or_nan", cell) if declared.type.as_operand is Type.NUMBER else cell

    def _reader(self, name: str, made: Code) -> str:
        function = self.namer.fresh("read", name)
        self.readers.append(Group(f"{function} = ", made))
        return function

    def _labels(self) -> Code:
        def listing(lead: str, decision: Decision) -> Code:
            return collection(f"{lead}[]", map(literal, decision.labels))

        first, *others = self.answers
        if not others:
            return listing("LABELS = " if first.labels else "LABELS: list[str] = ", first)
        entries = (listing(f"{literal(each.name)}: ", each) for each in self.answers)
        return collection("LABELS: dict[str, list[Any]] = {}", entries)

    def _rules(self) -> Code:
        def entries(decision: Decision) -> Iterator[Code]:
            for name, rule in zip(decision.branch_names, decision.branches, strict=True):
                text = rule_text(replace(rule, reason=None), decision.branch_names[-1])
                reason = long_literal(rule.reason) if rule.reason else "None"
                yield collection(f"{literal(name)}: ()", [long_literal(text), reason])

        tables = (
            collection(f"{literal(name)}: {{}}", entries(decision))
            for name, decision in self.program.decisions.items()
        )
        return collection("RULES: dict[str, dict[str, tuple[str, str | None]]] = {}", tables)

    def _reason_texts(self) -> Code:
        def table(decision: Decision) -> Code:
            pairs = zip(decision.branch_names, reason_texts(decision), strict=True)
            entries = (Group(f"{literal(name)}: ", long_literal(text)) for name, text in pairs)
            return collection(f"{literal(decision.name)}: {{}}", entries)

        return collection("REASONS = {}", map(table, self.answers if self.reasons else ()))


def _cell(output: Output) -> str:
    """What the script writes in an added column."""
    verdict = f"verdicts[{literal(output.decision.name)}]"
    match output.kind:
        case OutputKind.PREDICTION if output.decision.policy.gives_number:
            return f"_answer({verdict})"
        case OutputKind.PREDICTION:
            return f"str({verdict}[0]).lower()" if output.decision.type is Type.BOOLEAN else f"{verdict}[0]"
        case OutputKind.RULE:
            return f"{verdict}[1]"
        case OutputKind.POINTS:
            return f'{verdict}[2]["scores"][{literal(output.label)}]'
        case OutputKind.PROBABILITY:
            raise ValueError("The script writes no probabilities.")
        case _:
            assert_never(output.kind)
