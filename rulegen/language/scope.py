"""The symbol table: the names declared so far, and the check that a literal fits a name's type."""

from collections.abc import Iterable

from rulegen.language.faults import Faults
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import formula_text
from rulegen.limits import MAX_INTEGER
from rulegen.model import Formula, Input, Label, Literal, Reference, Type, Value, names_in, type_of
from rulegen.model.formulas import formula_type
from rulegen.text import nearest

DESCRIPTIONS = {
    Type.NUMBER: "a number",
    Type.TEXT: "text",
    Type.INTEGER: "an integer",
    Type.BOOLEAN: "a boolean",
    Type.DATE: "a date",
    Type.DATETIME: "a date with a time",
    Type.TIME: "a time of day",
    Type.CATEGORY: "a category",
}
_SPELLINGS = {
    Type.NUMBER: "write a number without quotes, such as 30 or 0.5",
    Type.TEXT: 'write text in double quotes, such as "yes"',
    Type.INTEGER: "write a whole number without quotes; a category's values are all text or all integers",
    Type.BOOLEAN: "write true or false, without quotes",
    Type.DATE: "write a date without quotes, such as 2024-01-31",
    Type.DATETIME: "write it without quotes, such as 2024-01-31T18:00, or test date(NAME) against a date",
    Type.TIME: "write a time without quotes, such as 06:00",
    Type.CATEGORY: "a category's values are all text or all integers",
}


class Scope:
    def __init__(self, faults: Faults) -> None:
        self.faults = faults
        self.types: dict[str, Type] = {}
        self.inputs: dict[str, Input] = {}
        self.labels: dict[str, tuple[Label, ...]] = {}  # of each decision
        self.terms: dict[str, set[str]] = {}
        self.orders: dict[str, tuple[Value, ...]] = {}  # of each ordered category
        # Categories that are compared with each other, while it is open whether they hold text or integers.
        self._alike: list[set[str]] = []

    def fresh(self, name: Reference) -> str:
        """The name, which must not be declared yet."""
        if name.name in self.types:
            hint = "inputs, lets and decisions share one set of names; choose another"
            raise self.faults.fatal(name, f"{name_text(name.name)} is already declared", hint)
        return name.name

    def type_of(self, formula: Formula) -> Type | None:
        """None if the formula has an unknown name, which is reported once and then passes every check."""
        try:
            return formula_type(formula, self.types)
        except KeyError:
            return None

    def declared(
        self, formula: Formula, like: Type | None = None, values: Iterable[Value] = ()
    ) -> Type | None:
        """The type of an operand, after reporting it if it is an unknown name.

        `like` is the type that its place calls for, and `values` are those that it may have been meant as.
        """
        if isinstance(formula, Reference) and formula.name not in self.types:
            hint = self._unknown_name_hint(formula.name, like or Type.NUMBER, values)
            self.faults.report(formula, f"unknown name {name_text(formula.name)}", hint)
        return self.type_of(formula)

    def require(self, formula: Formula, *allowed: Type, hint: str) -> None:
        kind = self.declared(formula, allowed[0])
        if kind is Type.CATEGORY and Type.TEXT in allowed:
            self.settle(formula, Type.TEXT)
        elif kind is not None and kind not in allowed and not self._is_number(formula, kind, allowed):
            message = f"{formula_text(formula)} is {DESCRIPTIONS[kind]}, not {DESCRIPTIONS[allowed[0]]}"
            self.faults.report(formula, message, hint)

    def value_for(self, subject: Formula, literal: Literal) -> Value:
        """A literal to set against `subject`. A category's first value tells if it is text or integers."""
        kind = self.type_of(subject)
        if kind is None:
            return literal.value
        value = literal.value if kind is Type.NUMBER else self._whole(literal)
        if kind is Type.CATEGORY and type_of(value).is_category:
            self.settle(subject, type_of(value))
        elif type_of(value) is not kind:
            found = f"{value_text(value)} is {DESCRIPTIONS[type_of(literal.value)]}"
            message = f"{formula_text(subject)} is {DESCRIPTIONS[kind]}, but {found}"
            self.faults.report(literal, message, _SPELLINGS[kind])
        return value

    def settle(self, formula: Formula, kind: Type) -> None:
        """Give a type to the open categories in a formula, and to those that they are compared with."""
        for name in names_in(formula):
            if self.types.get(name) is Type.CATEGORY:
                alike = next((group for group in self._alike if name in group), {name})
                self.types |= dict.fromkeys(alike, kind)

    def link(self, *formulas: Formula) -> None:
        """Note that these open categories share a type."""
        names = set(names_in(*formulas))
        linked = names.union(*(group for group in self._alike if group & names))
        self._alike = [*(group for group in self._alike if not group & names), linked]

    def final_type(self, name: str) -> Type:
        is_compared = self.types[name] is Type.CATEGORY and any(name in group for group in self._alike)
        return Type.TEXT if is_compared else self.types[name]

    def label(self, literal: Literal) -> Label:
        label = self._whole(literal)
        if not isinstance(label, str | int) or label == "":
            hint = "a label is text in double quotes (not empty), an integer, true or false"
            if isinstance(label, float):
                hint += "; for a number, write: decide NAME: number"
            raise self.faults.fatal(literal, f"{value_text(label)} cannot be a label", hint)
        return label

    def label_of(self, decision: str, labels: tuple[Label, ...], literal: Literal) -> Label:
        """A literal that must be one of these labels."""
        label = self.label(literal)
        if label not in labels or type(label) is not type(labels[0]):
            spelled = list(map(value_text, labels))
            match = nearest(value_text(label), spelled)
            hint = f"did you mean {match}?" if match else f"its labels are {', '.join(spelled[:10])}"
            message = f"{value_text(label)} is not a label of {name_text(decision)}"
            self.faults.report(literal, message, hint if labels else "it gives a number")
        return label

    def outcome(self, name: Reference, literal: Literal) -> Label:
        """A label of an earlier decision."""
        if name.name in self.labels:
            return self.label_of(name.name, self.labels[name.name], literal)
        if self.declared(name):
            self.faults.report(name, f"{name_text(name.name)} is not a decision", "name one from a `decide`")
        return self.label(literal)

    def known_values(self, formula: Formula) -> tuple[Value, ...]:
        if not isinstance(formula, Reference):
            return ()
        declared = self.inputs.get(formula.name)
        return declared.known if declared else self.labels.get(formula.name, ())

    def _is_number(self, formula: Formula, kind: Type, allowed: tuple[Type, ...]) -> bool:
        """A decision's integer labels are numbers too. An input's integers are only codes."""
        is_input = isinstance(formula, Reference) and formula.name in self.inputs
        return kind is Type.INTEGER and Type.NUMBER in allowed and not is_input

    def _unknown_name_hint(self, name: str, like: Type, values: Iterable[Value]) -> str:
        if name.casefold() in ("null", "none", "nan"):
            return "to test for a blank, write: NAME is missing"
        if name.lower() in ("true", "false"):
            return f"keywords are lower case: write {name.lower()}"
        if value := nearest(name, [each for each in values if isinstance(each, str)]):
            return f"text stands in double quotes: {value_text(value)}"
        if match := nearest(name, self.types):
            return f"did you mean {name_text(match)}?"
        hint = f"declare it above its first use, as in: input {name_text(name)}: {like.word}"
        if like.as_operand is Type.TEXT:
            return f"if it is a column, {hint}; if it is a value, write {value_text(name)}"
        return hint

    def _whole(self, literal: Literal) -> Value:
        """A literal, with a whole number as an integer."""
        value = literal.value
        if not isinstance(value, float) or not value.is_integer():
            return value
        if abs(value) >= MAX_INTEGER:
            hint = "a code this long must be text: put it in double quotes"
            raise self.faults.fatal(literal, "this integer is too large to compare exactly", hint)
        return int(value)
