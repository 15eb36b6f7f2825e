"""A whole .rules file, and what depends on what in it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar, cast

from rulegen.errors import OptionError
from rulegen.model.conditions import IsTerm
from rulegen.model.formulas import Chance, leaves_of
from rulegen.model.statements import Decision, Example, Input, Let, Statement, Term
from rulegen.model.values import Type, type_of
from rulegen.text import did_you_mean

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Program:
    """Statements in file order, each declared before it is used."""

    statements: tuple[Statement, ...]
    closing_comments: tuple[str, ...] = field(default=(), compare=False, repr=False)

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
        """The type of every input, let and decision."""
        return (
            {name: each.type for name, each in self.inputs.items()}
            | dict.fromkeys(self.lets, Type.NUMBER)
            | {name: type_of(each.default.label) for name, each in self.decisions.items()}
        )

    @cached_property
    def chanced(self) -> frozenset[str]:
        """The decisions whose probabilities some let reads."""
        leaves = (leaf for let in self.lets.values() for leaf in leaves_of(let.formula))
        return frozenset(leaf.name for leaf in leaves if isinstance(leaf, Chance))

    @cached_property
    def sources(self) -> dict[str, set[str]]:
        """For each input, let and decision, the inputs that it hangs on."""
        found = {name: {name} for name in self.inputs}
        for each in self.statements:
            if isinstance(each, Let | Decision):
                found[each.name] = set().union(*(found[name] for name in each.reads))
        return found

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
        if name not in self.decisions:
            raise OptionError(f"There is no decision {name!r}.{did_you_mean(name, self.decisions)}")
        return self.decisions[name]

    def only(self, name: str | None = None) -> "Program":
        """Just what one decision needs. It is the last statement, and the result's `decision()`."""
        name = self.decision(name).name
        return self.remember(("only", name), lambda: self._keeping(self._needs({name})))

    def replacing(self, statement: Input | Let | Term | Decision) -> "Program":
        """This program with `statement` in the place of its namesake."""
        key = key_of(statement)
        return replace(self, statements=tuple(statement if key_of(s) == key else s for s in self.statements))

    def is_interval(self, decision: Decision) -> bool:
        """Whether the decision tests a type-2 term, so that its lower and upper degrees may differ."""
        fuzzy = (test for test in decision.tests if isinstance(test, IsTerm))
        intervals = (self.terms[test.name, test.term].is_interval for test in fuzzy)
        return self.remember(("interval", decision.name), lambda: any(intervals))

    def remember(self, key: Hashable, derive: Callable[[], Derived]) -> Derived:
        """Derive something from this program once. It is frozen, so the result stays true."""
        if key not in self._derived:
            self._derived[key] = derive()
        return cast(Derived, self._derived[key])

    @cached_property
    def _derived(self) -> dict[Hashable, object]:
        return {}

    def _keeping(self, keys: set[object]) -> "Program":
        return Program(tuple(each for each in self.statements if key_of(each) in keys))

    def _needs(self, wanted: set[object]) -> set[object]:
        for statement in reversed(self.statements):
            if key_of(statement) in wanted:
                wanted |= _uses(statement)
        return wanted


def key_of(statement: Statement) -> object:
    """What other statements know it by: its name or, for a term, its number and its word."""
    if isinstance(statement, Example):
        return None
    return (statement.name, statement.term) if isinstance(statement, Term) else statement.name


def _uses(statement: Statement) -> set[object]:
    if isinstance(statement, Let):
        return set(statement.reads)
    if isinstance(statement, Decision):
        return {(test.name, test.term) if isinstance(test, IsTerm) else test.name for test in statement.tests}
    return {statement.name} if isinstance(statement, Term) else set()
