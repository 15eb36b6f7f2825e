"""The derived and output fields of a document, each under a name of its own."""

from collections.abc import Iterable
from typing import NamedTuple

from rulegen.exporters.layout import Code, Group, texts_in
from rulegen.exporters.names import Namer
from rulegen.exporters.pmml.elements import OutputReference, apply, attribute, element, typed
from rulegen.model import Type


class PmmlField(NamedTuple):
    """`depth` is how many levels an engine goes down to work it out, through the fields that it reads."""

    name: str
    is_output: bool = False
    depth: int = 0

    @property
    def reference(self) -> Code:
        code = f"<FieldRef {attribute('field', self.name)}/>"
        return Group(OutputReference(code) if self.is_output else code, nests=self.depth)


class PmmlFields:
    """`derived` and `outputs` are in an order in which they can be worked out. `called` are the functions."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.namer = Namer(taken)
        self.derived: list[Code] = []
        self.outputs: list[Code] = []
        self.called: set[str] = set()

    def call(self, function: str, *arguments: Code) -> Code:
        self.called.add(function)
        return apply(function, *arguments)

    def add(self, words: Iterable[object], kind: Type, code: Code, note: str = "") -> PmmlField:
        """A step. One that follows from the model's result is an output field that is not shown."""
        name, notes = self.namer.fresh(*words), [remark("note", note)] if note else []
        if any(isinstance(each, OutputReference) for each in texts_in(Group(code))):
            hidden = {"feature": "transformedValue", "isFinalResult": "false"}
            self.outputs.append(element("OutputField", *notes, code, name=name, **typed(kind), **hidden))
            return PmmlField(name, is_output=True)
        self.derived.append(element("DerivedField", *notes, code, name=name, **typed(kind)))
        return PmmlField(name, depth=Group(code).depth + 1)


def remark(name: str, text: str) -> Code:
    """Text for the reader, which an engine passes over."""
    return element("Extension", extender="rulegen", name=name, value=text)
