"""Put a PMML document together: the inputs, the steps, one model and its output fields."""

from collections.abc import Iterator, Sequence

from rulegen.errors import ExportError
from rulegen.exporters.layout import Break, Code, Group, render
from rulegen.exporters.lowering.nodes import Scalar, Variable
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.pmml.elements import element, typed
from rulegen.exporters.pmml.fields import PmmlField, PmmlFields
from rulegen.exporters.pmml.inputs import data_field, read_input
from rulegen.exporters.pmml.library import composing_function, defined_functions
from rulegen.exporters.pmml.models import PmmlModel, model_of
from rulegen.exporters.pmml.printer import PmmlPrinter
from rulegen.exporters.running import has_probabilities
from rulegen.interpreter.inputs import cell_readers
from rulegen.language.spelling import name_text
from rulegen.model import Decision, HasText, Program, Type
from rulegen.model.outputs import OutputKind, outputs, reason_outputs
from rulegen.text import listed

_WIDTH = 120
_LARGEST_INTEGER = 2**31 - 1
# JPMML works a field out by recursion, through all the fields that it reads, on a stack of 1 MB.
_MOST_LEVELS = 600


class PmmlDocument:
    """The model is that of the last answer. Any other decision is worked out in fields."""

    def __init__(self, program: Program, answers: Sequence[Decision], reasons: int, prefix: str) -> None:
        self.program, self.answers, self.lowered = program, answers, LoweredProgram(program)
        self.proba = has_probabilities(program, answers)
        self.columns = self._columns(reasons, prefix)
        self.fields = PmmlFields([*program.inputs, *self.columns])
        known: dict[Scalar, PmmlField] = {
            self.lowered.variables[name]: read_input(reader, self.fields)
            for name, reader in cell_readers(program).items()
        }
        self.printer = PmmlPrinter(self.fields, known, len(program.decisions) > 1)

    def text(self) -> str:
        decision, program, fields = self.answers[-1], self.program, self.fields
        is_free = decision.name not in fields.namer.taken
        target = decision.name if is_free else fields.namer.fresh(decision.name, "target")
        fields.namer.taken.add(target)
        model = model_of(self.lowered, decision.name, self.printer, self.proba)
        self._add_outputs(model)
        is_number = model.target.type is Type.NUMBER
        labels = () if is_number else (element("Value", value=each) for each in decision.labels)
        declared = [
            *map(data_field, cell_readers(program).values()),
            element("DataField", *labels, name=target, **_declared_type(model.target.type)),
        ]
        used = [element("MiningField", name=name) for name in program.inputs]
        steps = [*defined_functions(fields.called), *self._composing(), *fields.derived]
        title = f"Decide {listed(name_text(each.name) for each in self.answers)}."
        advice = "To change the rules, edit the .rules file and export it again."
        document = element(
            "PMML",
            element("Header", element("Application", name="rulegen"), description=f"{title} {advice}"),
            element("DataDictionary", *declared),
            *([element("TransformationDictionary", *steps)] if steps else []),
            element(
                model.tag,
                element("MiningSchema", *used, element("MiningField", name=target, usageType="target")),
                element("Output", *fields.outputs),
                *model.body,
                modelName=decision.name,
                functionName="regression" if is_number else "classification",
                **model.attributes,
            ),
            xmlns="http://www.dmg.org/PMML-4_4",
            version="4.4",
        )
        whole = Group('<?xml version="1.0" encoding="UTF-8"?>', Break(None), document)
        if whole.depth > _MOST_LEVELS:
            raise ExportError(
                f"These rules need {whole.depth} levels of steps, and PMML takes {_MOST_LEVELS}. "
                "Shorten the chain of lets and decisions."
            )
        return render(whole, _WIDTH, "  ") + "\n"

    def _columns(self, reasons: int, prefix: str) -> dict[str, Scalar]:
        lowered, pairs = self.lowered, list[tuple[str, Scalar]]()
        for each in outputs(self.answers, self.proba, prefix):
            is_answer = each.kind is OutputKind.PREDICTION
            pairs.append(
                (each.name, lowered.variables[each.decision.name] if is_answer else lowered.output(each))
            )
        ranks = [each.name for each in reason_outputs(self.answers, reasons, prefix)]
        pairs += zip(
            ranks, (x for each in self.answers for x in lowered.reasons(each.name, reasons)), strict=True
        )
        taken = set(self.program.inputs)
        for name, _ in pairs:
            if name in taken:
                raise ExportError(
                    f"Two fields would be named {name!r}. Give the outputs a --prefix, or rename one."
                )
            taken.add(name)
        for label in (label for each in self.answers for label in each.labels):
            if isinstance(label, int) and abs(label) > _LARGEST_INTEGER:
                raise ExportError(
                    f"A PMML engine's integers have 32 bits, so write the label {label} as text."
                )
        return dict(pairs)

    def _add_outputs(self, model: PmmlModel) -> None:
        """First those that the model gives itself, since the others may follow from them."""
        features = model.features | {model.target: {"feature": "predictedValue"}}
        rest, fields = {}, self.fields
        for name, value in self.columns.items():
            if isinstance(value, Variable) and value in features:
                fields.outputs.append(
                    element("OutputField", name=name, **_declared_type(value.type), **features[value])
                )
                # PMML4S takes no integer for equal to a double, so such a label follows from the rule.
                if value not in self.printer.known and value.type is not Type.INTEGER:
                    self.printer.give(value, PmmlField(name, is_output=True))
            else:
                rest[name] = value
        self.printer.define(rest.values())
        for name, value in rest.items():
            code = self.printer.value(value)
            fields.outputs.append(
                element(
                    "OutputField", code, name=name, **_declared_type(value.type), feature="transformedValue"
                )
            )

    def _composing(self) -> Iterator[Code]:
        if "composed" not in self.fields.called:
            return
        tests = (test for each in self.program.decisions.values() for test in each.tests)
        texts = [test.text for test in tests if isinstance(test, HasText)]
        texts += (value for reader in cell_readers(self.program).values() for value in reader.named)
        yield composing_function(texts)


def _declared_type(kind: Type) -> dict[str, str]:
    """Within the document an integer label is a double, so that arithmetic on it is too."""
    return {"optype": "categorical", "dataType": "integer"} if kind is Type.INTEGER else typed(kind)
