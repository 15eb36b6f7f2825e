"""The names declared so far, and the checks that each use fits its name's type."""

from lark import Token

from rulegen.language.source import Source
from rulegen.language.spelling import name_text, value_text
from rulegen.limits import MAX_INTEGER
from rulegen.model import Label, Type, Value, type_of
from rulegen.text import nearest

DESCRIPTIONS = {
    Type.NUMBER: "a number",
    Type.TEXT: "text",
    Type.INTEGER: "an integer",
    Type.BOOLEAN: "a boolean",
    Type.DATE: "a date",
    Type.CATEGORY: "a category",
}
_SPELLINGS = {
    Type.NUMBER: "write a number without quotes, such as 30 or 0.5",
    Type.TEXT: 'write text in double quotes, such as "yes"',
    Type.INTEGER: "write a whole number without quotes; a category's values are all text or all integers",
    Type.BOOLEAN: "write true or false, without quotes",
    Type.DATE: "write a date without quotes, such as 2024-01-31",
    Type.CATEGORY: "a category's values are all text or all integers",
}


class Scope:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.types: dict[str, Type] = {}
        self.inputs: set[str] = set()
        self.labels: dict[str, tuple[Label, ...]] = {}
        self.terms: dict[str, set[str]] = {}

    def fresh(self, token: Token) -> str:
        name = self.source.name(token)
        if name in self.types:
            hint = "inputs, lets and decisions share one set of names; choose another"
            raise self.source.fault(token, f"{name_text(name)} is already declared", hint)
        return name

    def use(self, token: Token, *allowed: Type, hint: str = "") -> str:
        """A name that is declared and, if any types are given, has one of them."""
        name = self.source.name(token)
        kind = self.types.get(name)
        if kind is None:
            match = nearest(name, self.types)
            hint = f"declare it above its first use, as in: input {name_text(name)}: number"
            hint = hint if match is None else f"did you mean {name_text(match)}?"
            self.source.report(token, f"unknown name {name_text(name)}", hint)
        elif allowed and kind not in allowed:
            wanted = DESCRIPTIONS[allowed[0]]
            self.source.report(token, f"{name_text(name)} is {DESCRIPTIONS[kind]}, not {wanted}", hint)
        return name

    def value_for(self, name: str, token: Token) -> Value:
        """A literal to set against `name`. A category's first value tells whether it is text or integers."""
        kind = self.types.get(name)
        if kind is None:
            return self.source.value(token)
        value = self.source.value(token) if kind is Type.NUMBER else self._whole(token)
        if kind is Type.CATEGORY and type_of(value).is_category:
            self.types[name] = type_of(value)
        elif type_of(value) is not kind:
            found = DESCRIPTIONS[type_of(self.source.value(token))]
            message = f"{name_text(name)} is {DESCRIPTIONS[kind]}, but {value_text(value)} is {found}"
            self.source.report(token, message, _SPELLINGS[kind])
        return value

    def label(self, token: Token) -> Label:
        label = self._whole(token)
        if not isinstance(label, str | int) or label == "":
            hint = "a label is text in double quotes (not empty), an integer, true or false"
            raise self.source.fault(token, f"{token} cannot be a label", hint)
        return label

    def report_unknown_label(self, token: Token, decision: str, labels: tuple[Label, ...]) -> None:
        spelled = [value_text(label) for label in labels]
        match = nearest(token, spelled)
        hint = f"did you mean {match}?" if match else f"its labels are {', '.join(spelled[:10])}"
        self.source.report(token, f"{token} is not a label of {name_text(decision)}", hint)

    def outcome(self, name_token: Token, label_token: Token) -> tuple[str, Label]:
        """An earlier decision and one of its labels."""
        name, label = self.use(name_token), self.label(label_token)
        labels = self.labels.get(name)
        if labels is None and name in self.types:
            self.source.report(name_token, f"{name_text(name)} is not a decision", "name one from a `decide`")
        elif labels is not None and not (label in labels and type_of(label) is self.types[name]):
            self.report_unknown_label(label_token, name, labels)
        return name, label

    def term(self, name: str, token: Token) -> str:
        term, known = self.source.name(token), self.terms.get(name, set())
        if term not in known and self.types.get(name) is Type.NUMBER:
            match = nearest(term, [*known, "missing"])
            hint = f"define it first, as in: term {name_text(name)} is {name_text(term)}: rises 0 to 10"
            if term.casefold() in ("null", "none", "nan", "na", "blank", "empty"):
                match = "missing"
            hint = hint if match is None else f"did you mean {match}?"
            self.source.report(token, f"{name_text(name)} has no term {name_text(term)}", hint)
        return term

    def _whole(self, token: Token) -> Value:
        """A literal, with a whole number as an integer."""
        value = self.source.value(token)
        if not isinstance(value, float) or not value.is_integer():
            return value
        if abs(value) >= MAX_INTEGER:
            hint = "a code this long must be text: put it in double quotes"
            raise self.source.fault(token, "this integer is too large to compare exactly", hint)
        return int(value)
