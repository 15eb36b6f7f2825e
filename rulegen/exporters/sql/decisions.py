"""A decision's label, rule and probabilities as SQL, with the row interpreter's sums and ties."""

from collections.abc import Callable, Iterable, Sequence

from rulegen.exporters.layout import Break, Code, Group, chain
from rulegen.exporters.sql.expressions import Expressions
from rulegen.exporters.sql.quoting import comment
from rulegen.exporters.sql.syntax import Arm, case, in_form, parenthesized, series
from rulegen.exporters.terms import side_word
from rulegen.language.spelling import value_text
from rulegen.model import Decision, Label, Policy, Rule, Type
from rulegen.model.counts import branch_probabilities

# Up to this many scoring rules each get a name. Engines limit the columns of a SELECT.
_NAMED_RULES = 200
# A list of up to this many rules is written as it reads, and again for the rule's name.
_REPEATED_RULES = 100


class Decisions(Expressions):
    def label(self, decision: Decision) -> Code:
        if decision.policy is not Policy.FIRST:
            return self._by_winner(decision, self.syntax.value, self.syntax.value(decision.default.label))
        labels = [self.syntax.value(rule.label) for rule in decision.branches]
        write = self._listed if len(decision.rules) <= _REPEATED_RULES else self.by_rule
        return write(decision, labels)

    def probability(self, decision: Decision, label: Label) -> Code:
        double = self.syntax.double
        if decision.policy is Policy.FIRST:
            at, table = decision.labels.index(label), branch_probabilities(self.program, decision.name)
            return self.by_rule(decision, [double(row[at]) for row in table])
        scores = (self._score(decision, each) for each in decision.labels)
        total = self.number((decision.name, "total", "score"), lambda: _sum(list(scores)))
        share = chain("/", [self._score(decision, label), total], steps=1)
        return case([Arm(Group(total, " > 0"), share), Arm(None, double(label == decision.default.label))])

    def rule(self, decision: Decision) -> Code:
        """The name of the reported rule. Ask for it last, as another result may have named it."""
        if (decision.name, "rule") not in self.steps:
            return self._rule(decision)
        return in_form(self.syntax.dialect.text_from_step, self._named_rule(decision))

    def by_rule(self, decision: Decision, results: Sequence[str]) -> Code:
        """For each row, the result that belongs to its reported rule."""
        if self.steps.inline:
            return self._listed(decision, results)
        names: dict[str, list[str]] = {}
        for name, result in zip(decision.branch_names, results, strict=True):
            if result != results[-1]:
                names.setdefault(result, []).append(name)
        arms = [Arm(self.syntax.among(self._named_rule(decision), own), each) for each, own in names.items()]
        return case([*arms, Arm(None, results[-1])])

    def _named_rule(self, decision: Decision) -> Code:
        words, exact = (decision.name, "rule"), self.syntax.dialect.exact
        return self.steps.named(words, Type.TEXT, lambda: in_form(exact, self._rule(decision)))

    def _rule(self, decision: Decision) -> Code:
        if decision.policy is not Policy.FIRST:
            otherwise = self.syntax.value(decision.branch_names[-1])
            return self._by_winner(decision, lambda label: self._strongest(decision, label), otherwise)
        names = [self.syntax.value(name) for name in decision.branch_names]
        if len(decision.rules) <= _REPEATED_RULES:
            return self._first(decision, names, [""] * len(names))
        titles = (f"gives {value_text(rule.label)}" for rule in decision.branches)
        return self._first(decision, names, map(_note, titles, decision.branches))

    def _listed(self, decision: Decision, results: Sequence[str]) -> Code:
        """The rules in order, with their names and reasons as comments."""
        titles = [*(f"rule {name}" for name in decision.branch_names[:-1]), ""]
        return self._first(decision, results, map(_note, titles, decision.branches))

    def _first(self, decision: Decision, results: Sequence[str], notes: Iterable[str]) -> Code:
        tests = [*(self.condition(rule.normal) for rule in decision.rules), None]
        return case(list(map(Arm, tests, results, notes)))

    def _by_winner(self, decision: Decision, result: Callable[[Label], Code], otherwise: str) -> Code:
        """The result for the label with the best score. The first arm that matches settles a tie."""
        labels = [label for label in decision.labels if _rules_of(decision, label)]
        if not labels:
            return otherwise
        scores = (self._score(decision, label) for label in labels)
        best = self.number((decision.name, "best", "score"), lambda: self.syntax.extreme(True, list(scores)))
        arms = [Arm(self._score(decision, label), result(label)) for label in labels[:-1]]
        nothing = Arm("0", otherwise, _note("no rule holds", decision.default))
        return case([nothing, *arms, Arm(None, result(labels[-1]))], best)

    def _strongest(self, decision: Decision, label: Label) -> Code:
        """The name of a label's strongest rule."""
        *others, last = own = _rules_of(decision, label)
        interval = self.program.is_interval(decision)

        def name(at: int) -> str:
            return self.syntax.value(decision.branch_names[at])

        def strength(at: int) -> Code:
            return series(
                "+", [self._strength(decision, at, upper) for upper in (False, True)[: 1 + interval]]
            )

        if not others:
            return name(last)
        if decision.policy is Policy.STRONGEST and not interval:
            top = self._score(decision, label)
        else:
            words = (decision.name, "strongest", label)
            top = self.number(words, lambda: self.syntax.extreme(True, list(map(strength, own))))
        return case([*(Arm(strength(at), name(at)) for at in others), Arm(None, name(last))], top)

    def _score(self, decision: Decision, label: Label) -> Code:
        own = _rules_of(decision, label)

        def bound(upper: bool) -> Code:
            strengths = [self._strength(decision, at, upper) for at in own]
            return _sum(strengths) if decision.policy is Policy.VOTE else self.syntax.extreme(True, strengths)

        def midpoint() -> Code:
            if self.program.is_interval(decision):
                return Group(_sum([bound(False), bound(True)]), " / 2")
            return bound(False)

        return self.number((decision.name, "score", label), midpoint) if own else self.syntax.double(0)

    def _strength(self, decision: Decision, at: int, upper: bool) -> Code:
        rule, name = decision.rules[at], decision.branch_names[at]
        note = _note(f"rule {name}, for {value_text(rule.label)}", rule)
        if self.steps.inline or len(decision.rules) > _NAMED_RULES:
            return Group(comment(note), Break(None), self.degree(rule.normal, upper, rule.weight))
        words = (decision.name, "rule", name, side_word(self.program, rule.normal, upper))
        return self.number(words, lambda: self.degree(rule.normal, upper, rule.weight), note)


def _sum(parts: Sequence[Code]) -> Code:
    return parts[0] if len(parts) == 1 and isinstance(parts[0], str) else parenthesized(series("+", parts))


def _rules_of(decision: Decision, label: Label) -> tuple[int, ...]:
    return decision.rules_by_label[decision.labels.index(label)]


def _note(title: str, rule: Rule) -> str:
    return ": ".join(filter(None, [title, rule.reason]))
