"""The functions of an exported module that take one decision, and that give its probabilities."""

import keyword
import re
from collections.abc import Collection, Iterable, Iterator

from rulegen.errors import CountsError, OptionError
from rulegen.exporters.layout import Break, Code, Group, joined, render
from rulegen.exporters.lowering.nodes import Conditional, Lookup, Scalar, Variable, needed
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.names import Namer
from rulegen.exporters.python.copying import helper_names
from rulegen.exporters.python.printer import PythonPrinter, annotation, collection, literal, wrapped
from rulegen.language.spelling import comment_text
from rulegen.model.counts import branch_probabilities

WIDTH = 88  # that of ruff and black
_LISTED_LABELS = 20
# What the generated functions use for themselves, and `l`, which linters refuse.
_RESERVED = ("abs", "dict", "float", "l", "max", "min", "row", "str", "verdict", "verdicts")


def python_namer(taken: Iterable[str] = ()) -> Namer:
    return Namer([*keyword.kwlist, *_RESERVED, *helper_names(), *taken])


def laid_out(code: Code, steps: int = 0) -> str:
    return render(code, WIDTH, "    ", steps)


def long_literal(text: str, brackets: bool = False) -> Code:
    """Text in pieces that each fit a line."""
    pieces = [literal(piece) for piece in re.findall(r".{1,66}(?:\Z|(?<= ))|.{1,66}", text, re.DOTALL)]
    if len(pieces) == 1 and not brackets:
        return pieces[0]
    return Group("(", Break("", 1), *joined(pieces, Break(None, 1)), Break(""), ")")


class DecisionFunctions:
    """A decision's function takes those of the `shared` variables that it reads, and returns its verdict.

    That is the answer, the rule's name and, unless the policy is ordered, a dict of scores or contributions.
    """

    def __init__(
        self, program: LoweredProgram, name: str, printer: PythonPrinter, shared: Collection[Variable]
    ) -> None:
        self.program, self.printer, self.lowered = program, printer, program.decisions[name]
        self.decision, self.key, self.type = (
            self.lowered.decision,
            literal(name),
            annotation(self.lowered.value),
        )
        value, rule = self.lowered.value, self.lowered.rule
        assert value.value is not None
        read = needed([value.value, rule, *self.lowered.scores, *self.lowered.contributions], shared)
        self.parameters = [each for each in read if each in shared]
        self._steps = [each for each in read if each not in shared and each is not rule]

    def heading(self, name: str) -> str:
        parameters = (f"{self.printer.names[each]}: {annotation(each)}" for each in self.parameters)
        details = "" if self.decision.policy.is_ordered else ", dict[str, Any]"
        return laid_out(
            Group(collection(f"def {name}()", parameters), f" -> tuple[{self.type}, str{details}]:")
        )

    def body(self) -> list[str]:
        lowered, is_ordered = self.lowered, self.decision.policy.is_ordered
        steps = self._steps if is_ordered else [*self._steps, lowered.value, lowered.rule]
        statements = [*self._assignments(steps), *(self._first_match() if is_ordered else self._scored())]
        return [laid_out(each, 1) for each in statements]

    def probabilities(self) -> tuple[list[str], Code | None]:
        """The body of a function from the verdict to the probabilities, and any table that it reads."""
        decision, table = self.decision, None
        try:
            if decision.labels and decision.policy.is_ordered:
                table, body = self._table(), self._from_table()
            else:
                body = list(self._from_scores())
        except (CountsError, OptionError) as error:
            body = [Group("raise ValueError", long_literal(str(error), brackets=True))]
        return [laid_out(each, 1) for each in body], table

    def _assignments(self, steps: Iterable[Variable], taken: Iterable[Variable] = ()) -> Iterator[Code]:
        names = self.printer.names
        namer = python_namer(names[each] for each in (*self.parameters, self.lowered.value, *taken))
        for step in steps:
            assert step.value is not None
            if step is not self.lowered.value:
                names[step] = namer.fresh(*step.words)
            if step.note:
                yield comment_text(step.note).rstrip()
            yield self.printer.statement(f"{names[step]} = ", step.value)

    def _first_match(self) -> Iterator[Code]:
        decision, results, first = self.decision, self.lowered.value.value, self.lowered.rule.value
        assert isinstance(results, Lookup)
        tests = [arm.test for arm in first.arms] if isinstance(first, Conditional) else []
        for test, rule, name in zip([*tests, None], decision.branches, decision.branch_names, strict=True):
            outcome = _returning(self.printer.value(results.results[name]), literal(name))
            if rule.reason:
                yield comment_text(f"Because: {rule.reason}").rstrip()
            if test is not None:
                outcome = Group(Group("if ", wrapped(self.printer.check(test)), ":"), Break(None, 1), outcome)
            yield outcome

    def _scored(self) -> Iterator[Code]:
        lowered, names = self.lowered, self.printer.names
        details = []
        if self.decision.labels:
            details.append(Group('"scores": ', self._dict(self.decision.labels, lowered.scores)))
        if self.decision.policy.is_additive:
            parts = self._dict(self.decision.branch_names[:-1], lowered.contributions)
            details.append(Group('"contributions": ', parts))
        yield _returning(names[lowered.value], names[lowered.rule], collection("{}", details))

    def _table(self) -> Code:
        """With many labels, those that a rule never saw share the entry for None."""
        decision, rows = self.decision, []
        table = branch_probabilities(self.program.program, decision.name)
        for name, row in zip(decision.branch_names, table, strict=True):
            least = min(row) if len(row) > _LISTED_LABELS else None
            entries = [
                f"{literal(label)}: {each!r}"
                for label, each in zip(decision.labels, row, strict=True)
                if each != least
            ]
            entries += [] if least is None else [f"None: {least!r}"]
            rows.append(collection(f"{literal(name)}: {{}}", entries))
        return collection(f"{self.key}: {{}}", rows)

    def _from_table(self) -> list[Code]:
        own = f"PROBABILITIES[{self.key}][verdict[1]]"
        if len(self.decision.labels) <= _LISTED_LABELS:
            return [f"return dict({own})"]
        return [
            collection("labels = []", map(literal, self.decision.labels)),
            f"chances = {own}",
            "return {label: chances.get(label, chances[None]) for label in labels}",
        ]

    def _from_scores(self) -> Iterator[Code]:
        labels = self.decision.labels
        chances = [
            each.value for each in self.program.probabilities(self.decision.name).values() if each.value
        ]
        scores = {
            each: label
            for label, each in zip(labels, self.lowered.scores, strict=True)
            if isinstance(each, Variable)
        }
        for score, label in scores.items():
            yield f'{self.printer.names[score]} = verdict[2]["scores"][{literal(label)}]'
        yield from self._assignments((each for each in needed(chances, scores) if each not in scores), scores)
        yield Group("return ", self._dict(labels, chances))

    def _dict(self, keys: Iterable[object], values: Iterable[Scalar]) -> Group:
        pairs = zip(keys, values, strict=True)
        return collection("{}", (Group(f"{literal(key)}: ", self.printer.value(each)) for key, each in pairs))


def _returning(*parts: Code) -> Group:
    inside = joined(parts, ",", Break(steps=1))
    return Group("return ", Break("", 1, end="("), *inside, Break("", end=",", start=")"))
