"""The functions of an exported module that take one decision, and that give its probabilities."""

import keyword
import re
from collections.abc import Iterable, Iterator

from rulegen.errors import CountsError, OptionError
from rulegen.exporters.layout import Break, Code, Group, joined, render
from rulegen.exporters.lowering.nodes import Scalar, Variable
from rulegen.exporters.lowering.procedures import LISTED_LABELS, Procedures, named_steps
from rulegen.exporters.names import Namer
from rulegen.exporters.python.copying import helper_names
from rulegen.exporters.python.printer import PythonPrinter, annotation, collection, literal, wrapped
from rulegen.language.spelling import comment_text

WIDTH = 88  # that of ruff and black
# What the generated functions use for themselves, and `l`, which linters refuse.
_RESERVED = ("abs", "dict", "float", "l", "max", "min", "row", "str", "verdict", "verdicts", "with_reasons")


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
    """A decision's function takes those of the shared variables that it reads, and returns its verdict.

    That is the answer, the rule's name and, unless the policy is ordered, a dict of scores or contributions.
    """

    def __init__(self, procedures: Procedures, name: str, printer: PythonPrinter) -> None:
        self.procedures, self.printer, self.lowered = procedures, printer, procedures.lowered.decisions[name]
        self.decision, self.key = self.lowered.decision, literal(name)
        self.type = annotation(self.lowered.value)
        self.parameters, self._steps = procedures.deciding[name]

    def heading(self, name: str) -> str:
        parameters = self._annotated(self.parameters)
        details = "" if self.decision.policy.is_ordered else ", dict[str, Any]"
        return laid_out(
            Group(collection(f"def {name}()", parameters), f" -> tuple[{self.type}, str{details}]:")
        )

    def body(self) -> list[str]:
        statements = list(self._assignments(self._steps, self.parameters))
        statements += self._first_match() if self.decision.policy.is_ordered else self._scored()
        return [laid_out(each, 1) for each in statements]

    def support_function(self, name: str) -> tuple[str, str]:
        """The heading and the body of a function that gives each rule's support."""
        procedure, supports = self.procedures.supporting(self.decision.name)
        parameters = self._annotated(procedure.parameters)
        if self.decision.policy.is_additive:
            parameters.insert(0, "verdict: Verdict")
        for rule, part in zip(self.decision.branch_names, self.lowered.contributions, strict=False):
            self.printer.names[part] = f'verdict[2]["contributions"][{literal(rule)}]'
        body = list(self._assignments(procedure.steps, procedure.parameters))
        body.append(Group("return ", self._dict(supports, supports.values())))
        heading = Group(collection(f"def {name}()", parameters), " -> dict[str, float]:")
        return laid_out(heading), "\n    ".join(laid_out(each, 1) for each in body)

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

    def _annotated(self, parameters: Iterable[Variable]) -> list[str]:
        return [f"{self.printer.names[each]}: {annotation(each)}" for each in parameters]

    def _assignments(self, steps: Iterable[Variable], taken: Iterable[Variable]) -> Iterator[Code]:
        names = self.printer.names
        namer = python_namer(names[each] for each in (self.lowered.value, *taken))
        for name, value, note in named_steps(steps, self.lowered.value, names, namer.fresh):
            if note:
                yield comment_text(note).rstrip()
            yield self.printer.assignment(name, value)

    def _first_match(self) -> Iterator[Code]:
        for name, rule, test, result in self.lowered.listed():
            outcome = _returning(self.printer.value(result), literal(name))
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
        rows = []
        for name, listed, least in self.procedures.probability_table(self.decision.name):
            entries = [f"{literal(label)}: {each!r}" for label, each in listed.items()]
            entries += [] if least is None else [f"None: {least!r}"]
            rows.append(collection(f"{literal(name)}: {{}}", entries))
        return collection(f"{self.key}: {{}}", rows)

    def _from_table(self) -> list[Code]:
        own = f"PROBABILITIES[{self.key}][verdict[1]]"
        if len(self.decision.labels) <= LISTED_LABELS:
            return [f"return dict({own})"]
        return [
            collection("labels = []", map(literal, self.decision.labels)),
            f"chances = {own}",
            "return {label: chances.get(label, chances[None]) for label in labels}",
        ]

    def _from_scores(self) -> Iterator[Code]:
        scores, steps, chances = self.procedures.probability_steps(self.decision.name)
        for score, label in scores.items():
            yield f'{self.printer.names[score]} = verdict[2]["scores"][{literal(label)}]'
        yield from self._assignments(steps, scores)
        yield Group("return ", self._dict(self.decision.labels, chances))

    def _dict(self, keys: Iterable[object], values: Iterable[Scalar]) -> Group:
        pairs = zip(keys, values, strict=True)
        return collection("{}", (Group(f"{literal(key)}: ", self.printer.value(each)) for key, each in pairs))


def _returning(*parts: Code) -> Group:
    inside = joined(parts, ",", Break(steps=1))
    return Group("return ", Break("", 1, end="("), *inside, Break("", end=",", start=")"))
