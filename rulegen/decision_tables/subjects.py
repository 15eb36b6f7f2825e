"""What a column tests: an input, a let or a decision, with all that the meaning of its cells depends on."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from rulegen.interpreter.cells import spelling_key
from rulegen.model import Program, Type


@dataclass(frozen=True)
class ColumnSubject:
    name: str
    type: Type
    known: tuple[str, ...] = ()  # its declared values of text
    named: tuple[str, ...] = ()  # those, and the others that the rules name
    terms: tuple[str, ...] = ()
    is_ordered: bool = False
    is_closed: bool = False  # it has no other value than the known ones
    exact: bool = False
    percent: bool = False
    # The first spelling that the import has met of each value that is not known.
    spellings: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def is_number(self) -> bool:
        return self.type.as_operand is Type.NUMBER

    @property
    def is_text(self) -> bool:
        return self.type.as_operand is Type.TEXT

    def known_as(self, text: str) -> str | None:
        """The known value that a text spells."""
        if text in self._known:
            return text
        return None if self.exact else self._by_key.get(spelling_key(text))

    def reads_back(self, value: str) -> bool:
        """Whether the import would take this value as it is spelled, without quotes around it."""
        return value in self._known if self.known else self._spelling_counts[spelling_key(value)] == 1

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.known)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {spelling_key(value): value for value in reversed(self.known)}

    @cached_property
    def _spelling_counts(self) -> Counter[str]:
        return Counter(map(spelling_key, self.named))


def subjects_of(program: Program) -> dict[str, ColumnSubject]:
    terms: dict[str, list[str]] = {}
    for name, term in program.terms:
        terms.setdefault(name, []).append(term)
    found = {}
    for name, kind in program.types.items():
        declared, decision = program.inputs.get(name), program.decisions.get(name)
        values = declared.known if declared else decision.labels if decision else ()
        is_ordered = bool(declared and declared.ordered)
        found[name] = ColumnSubject(
            name,
            kind,
            known=tuple(each for each in values if isinstance(each, str)),
            named=program.named_values.get(name, ()),
            terms=tuple(terms.get(name, ())),
            is_ordered=is_ordered,
            is_closed=is_ordered or bool(decision),
            exact=bool(declared and declared.exact),
            percent=bool(declared and declared.percent),
        )
    return found
