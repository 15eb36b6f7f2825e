"""A whole .rules file, and what depends on what in it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias, TypeVar, cast

from rulegen.errors import OptionError
from rulegen.model.conditions import values_in
from rulegen.model.decisions import Decision
from rulegen.model.expressions import Chance, Expression, Formula, names_in, references
from rulegen.model.formulas import formula_type
from rulegen.model.statements import Example, Input, Let, Term
from rulegen.model.values import Type
from rulegen.text import brief, did_you_mean

Statement: TypeAlias = Input | Let | Term | Decision | Example
Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Program:
    """Statements in file order, each declared before it is used."""

    statements: tuple[Statement, ...]
    closing_comments: tuple[str, ...] = field(default=(), compare=False, repr=False)
    # The whole file's `named_values`, if this is a part of it, so that a cell means one thing in every part.
    named_in_file: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def inputs(self) -> dict[str, Input]:
        return {each.name: each for each in self.statements if isinstance(each, Input)}

    @cached_property
    def lets(self) -> dict[str, Let]:
        return {each.name: each for each in self.statements if isinstance(each, Let)}

    @cached_property
    def terms(self) -> dict[tuple[str, str], Term]:
        return {(each.name, each.term): each for each in self.statements if isinstance(each, Term)}

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        return {each.name: each for each in self.statements if isinstance(each, Decision)}

    @cached_property
    def examples(self) -> tuple[Example, ...]:
        return tuple(each for each in self.statements if isinstance(each, Example))

    @cached_property
    def types(self) -> dict[str, Type]:
        """The type of every input, let and decision, in that order."""
        types = {name: each.type for name, each in self.inputs.items()}
        types |= dict.fromkeys(self.lets, Type.NUMBER)
        types |= {name: each.type for name, each in self.decisions.items()}
        for name, let in self.lets.items():
            types[name] = formula_type(let.formula, types).as_operand
        return types

    def type_of(self, formula: Formula) -> Type:
        return formula_type(formula, self.types)

    @cached_property
    def chanced(self) -> frozenset[str]:
        """The decisions whose probabilities some formula reads."""
        formulas: list[Expression] = [let.formula for let in self.lets.values()]
        if len(self.decisions) > 1:
            formulas += (each for decision in self.decisions.values() for each in decision.expressions)
        leaves = (leaf for formula in formulas for leaf in references(formula))
        return frozenset(leaf.name for leaf in leaves if isinstance(leaf, Chance))

    @cached_property
    def sources(self) -> dict[str, set[str]]:
        """For each input, let and decision, the inputs that it depends on."""
        found = {name: {name} for name in self.inputs}
        for each in self.statements:
            if isinstance(each, Let | Decision):
                found[each.name] = set().union(*(found[name] for name in each.reads))
        return found

    @cached_property
    def named_values(self) -> dict[str, tuple[str, ...]]:
        """For each input of text, its known values and then the others that tests name.

        A cell that is another spelling of one of these is read as it. Of two such values, the first is taken.
        """
        found = {
            name: dict.fromkeys((*each.known, *self.named_in_file.get(name, ())))
            for name, each in self.inputs.items()
            if each.type.as_operand is Type.TEXT
        }
        for decision in self.decisions.values() if found else ():
            for test in decision.tests:
                if (values := values_in(test)) and isinstance(values[0], str):
                    for name in self.text_inputs(test.subject):
                        found[name] |= dict.fromkeys(values)
        return {name: tuple(map(str, values)) for name, values in found.items()}

    def text_inputs(self, formula: Formula) -> list[str]:
        """The inputs whose cell a formula of text may pass on."""
        return [each for name in names_in(formula) for each in self._text_inputs.get(name, ())]

    def is_exact(self, *formulas: Formula) -> bool:
        """Whether a test on these formulas of text tells letter case, outer spaces and Unicode form apart."""
        return any(self.inputs[name].exact for formula in formulas for name in self.text_inputs(formula))

    @cached_property
    def answers(self) -> tuple[str, ...]:
        """The decisions that no other one uses."""
        if len(self.decisions) == 1:
            return tuple(self.decisions)
        used = self._needs({key for decision in self.decisions.values() for key in _uses(decision)})
        return tuple(name for name in self.decisions if name not in used)

    def decision(self, name: str | None = None) -> Decision:
        """The named decision, or else the file's one answer."""
        if name is None and len(self.answers) == 1:
            return self.decisions[self.answers[0]]
        if name is None:
            names = ", ".join(self.answers)
            raise OptionError(f"These rules have several answers ({names}). Name one with --decision.")
        if not isinstance(name, str):
            raise OptionError(f"This takes the name of one decision, not {brief(name)}.")
        if name not in self.decisions:
            raise OptionError(f"There is no decision {name!r}.{did_you_mean(name, self.decisions)}")
        return self.decisions[name]

    def chosen(self, names: str | Iterable[str] | None) -> tuple[Decision, ...]:
        """The decisions that an option names, each once, or else the file's one answer."""
        listed = [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))
        return tuple(map(self.decision, listed)) or (self.decision(),)

    def only(self, name: str | None = None) -> "Program":
        """Just what one decision needs. It is the last statement, and the result's `decision()`."""
        return self.needed_by([self.decision(name)])

    def needed_by(self, decisions: Iterable[Decision]) -> "Program":
        """Just these decisions, and what they need."""
        names = frozenset(each.name for each in decisions)
        return self.remember(("only", names), lambda: self._keeping(self._needs(set(names))))

    def replacing(self, statement: Input | Let | Term | Decision) -> "Program":
        """This program with `statement` in the place of its namesake."""
        key = key_of(statement)
        return replace(self, statements=tuple(statement if key_of(s) == key else s for s in self.statements))

    def with_exact_text(self) -> "Program":
        """This program with every category `exact`, as `--exact-text` asks. Its seals stay whole."""
        exact = (replace(s, exact=s.type.is_category) if isinstance(s, Input) else s for s in self.statements)
        return replace(self, statements=tuple(exact))

    def is_interval(self, decision: Decision) -> bool:
        """Whether the decision tests a type-2 term, so that its lower and upper degrees may differ."""
        return any(self.terms[key].is_interval for key in decision.terms)

    def remember(self, key: Hashable, derive: Callable[[], Derived]) -> Derived:
        """Derive something from this program once. It is frozen, so the result stays true."""
        if key not in self._derived:
            self._derived[key] = derive()
        return cast(Derived, self._derived[key])

    @cached_property
    def _derived(self) -> dict[Hashable, object]:
        return {}

    @cached_property
    def _text_inputs(self) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {name: (name,) for name in self.inputs}
        for name, let in self.lets.items():
            if self.types[name] is Type.TEXT:
                found[name] = tuple(dict.fromkeys(one for each in let.reads for one in found.get(each, ())))
        return found

    def _keeping(self, keys: set[object]) -> "Program":
        kept = tuple(self.statements[at] for at in sorted(map(self._positions.__getitem__, keys)))
        return Program(kept, (), self.named_values if len(self.decisions) > 1 else self.named_in_file)

    def _needs(self, wanted: set[object]) -> set[object]:
        pending = list(wanted)
        while pending:
            further = _uses(self.statements[self._positions[pending.pop()]]) - wanted
            wanted |= further
            pending += further
        return wanted

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {key_of(each): at for at, each in enumerate(self.statements)}


def key_of(statement: Statement) -> object:
    """What other statements know it by: its name or, for a term, its number and its word."""
    if isinstance(statement, Example):
        return None
    return (statement.name, statement.term) if isinstance(statement, Term) else statement.name


def _uses(statement: Statement) -> set[object]:
    if isinstance(statement, Let):
        return set(statement.reads)
    if isinstance(statement, Decision):
        return {*statement.reads, *statement.terms}
    return {statement.name} if isinstance(statement, Term) else set()
