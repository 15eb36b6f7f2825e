"""Make one decision from its parts, checking each. Nothing here depends on the parser."""

from collections.abc import Sequence
from dataclasses import replace

from rulegen.language.scope import Scope
from rulegen.language.spelling import name_text, value_text
from rulegen.limits import MAX_CLASSES, MAX_WEIGHT
from rulegen.model import (
    Counted,
    Cutoff,
    Decision,
    Formula,
    Label,
    Literal,
    Monotone,
    OddsScale,
    Place,
    Points,
    Policy,
    Reference,
    Rule,
    Type,
)

Award = tuple[Literal, Literal]  # points, and the label that they go to
Setting = OddsScale | Cutoff | Monotone

_NEEDS_POINTS = 'write: decide NAME: {"bad", "good"} by points'


def policy_of(scope: Scope, word: str | None, is_number: bool, at: int) -> Policy:
    """The policy that a heading names. `by sum` needs no `: number`."""
    fitting = (each for each in Policy if each.gives_number or not is_number)
    if policy := next((each for each in fitting if each.word == (word or "first")), None):
        return policy
    raise scope.faults.fatal(
        at, f"`by {word}` chooses among labels", "a number is decided by first or by sum"
    )


class DecisionChecker:
    """`at` is an offset, for messages."""

    def __init__(
        self, scope: Scope, name: Reference, policy: Policy, labels: Sequence[Literal], place: Place
    ) -> None:
        self.scope, self.faults = scope, scope.faults
        self.name, self.policy, self.place = scope.fresh(name), policy, place
        self.declared: tuple[Label, ...] = ()
        self.labels: dict[Label, None] = {}
        self.directed_label: Literal | None = None
        self.counted_labels: list[Literal] = []
        self.rule_names: set[str] = set()
        self.scored: Label | None = None
        if labels and policy.gives_number:
            hint = f"write: decide {name_text(self.name)}: number by sum, or give labels points, by points"
            raise self.faults.fatal(labels[0], "a sum is a number, and has no labels", hint)
        if policy is Policy.POINTS and len(labels) < 2:
            raise self.faults.fatal(name, "a decision `by points` lists two labels or more", _NEEDS_POINTS)
        for literal in labels:
            if scope.label(literal) in self.labels:
                self.faults.report(
                    literal, f"{value_text(literal.value)} is listed twice", "list each label once"
                )
            self._label(literal)
        self.declared = tuple(self.labels)

    def rule_name(self, name: Reference | None, at: int) -> str | None:
        reported = str(len(self.rule_names) + 1) if name is None else name.name
        default = "start" if self.policy.is_additive else "else"
        if reported in self.rule_names or reported == default:
            hint = f"rename one; a rule with no name goes by its position, and the default by {default}"
            raise self.faults.fatal(name or at, f"two rules go by the name {reported}", hint)
        self.rule_names.add(reported)
        return name.name if name else None

    def allow_term(self, at: int) -> None:
        if self.policy.is_ordered:
            other = "sum" if self.policy.gives_number else "strongest (or by vote)"
            hint = f"write: decide {name_text(self.name)} by {other}"
            raise self.faults.fatal(at, "a decision `by first` takes no terms", hint)

    def weight(self, weight: float, at: int) -> float:
        if not self.policy.takes_weights:
            hint = f"write: decide {name_text(self.name)} by strongest (or by vote)"
            if self.policy.gives_number or self.policy.is_additive:
                hint = "multiply the rule's own number instead"
            raise self.faults.fatal(at, f"a decision `by {self.policy}` takes no weights", hint)
        if not 0 < weight <= MAX_WEIGHT:
            self.faults.report(at, f"a weight is above 0 and at most {MAX_WEIGHT:g}", "try weight 0.5")
        return weight

    def default_word(self, word: str, at: int) -> None:
        if self.policy.is_additive and word == "else":
            hint = "write start instead: its number is added for every row"
            raise self.faults.fatal(at, f"a decision `by {self.policy}` has no else", hint)
        if not self.policy.is_additive and word == "start":
            hint = "write by sum or by points in its heading, or else in the place of start"
            raise self.faults.fatal(at, f"a decision `by {self.policy}` has no start", hint)

    def outcome(self, given: Formula | list[Award], is_default: bool) -> Label | Formula | Points:
        """What a rule gives, as its policy wants it."""
        if isinstance(given, list):
            if self.policy is not Policy.POINTS:
                raise self.faults.fatal(
                    given[0][0], f"a decision `by {self.policy}` gives no points", _NEEDS_POINTS
                )
            return self._points(given, is_default)
        if self.policy is Policy.POINTS:
            hint = f"say how many, and for which label, as in: 10 for {value_text(self.declared[0])}"
            raise self.faults.fatal(given, "a decision `by points` gives points to a label", hint)
        if self.policy.gives_number:
            hint = "each rule of this decision gives a number or a formula"
            self.scope.require(given, Type.NUMBER, hint=hint)
            return given
        if isinstance(given, Literal):
            return self._label(given)
        hint = f"for a number, write: decide {name_text(self.name)}: number"
        if isinstance(given, Reference) and given.name not in self.scope.types:
            hint = f"text stands in double quotes: {value_text(given.name)}"
        raise self.faults.fatal(given, "a label is a plain value, not a name or a formula", hint)

    def monotone(
        self, ways: Sequence[tuple[Reference, bool]], label: Literal | None, place: Place
    ) -> Monotone:
        scope, directions = self.scope, dict[str, bool]()
        for name, is_up in ways:
            kind = scope.declared(name)
            has_order = kind not in (Type.TEXT, Type.CATEGORY) or name.name in scope.orders
            if kind and (name.name in directions or name.name not in scope.inputs or not has_order):
                hint = "list inputs that have an order, each once"
                self.faults.report(name, f"{name_text(name.name)} cannot have a direction here", hint)
            directions[name.name] = is_up
        if label is None and not self.policy.gives_number:
            hint = 'name the label that goes up or down, as in: monotone debt up for "bad"'
            raise self.faults.fatal(place.start, "these directions have no label", hint)
        self.directed_label = label
        return Monotone(tuple(directions.items()), scope.label(label) if label else None, place=place)

    def decision(
        self, rules: Sequence[Rule], default: Rule, settings: Sequence[Setting], counted: Counted | None
    ) -> Decision:
        decision = Decision(
            self.name, tuple(rules), default, self.policy, self.declared, counted, place=self.place
        )
        for setting in settings:
            decision = self._with_setting(decision, setting)
        if self.policy is Policy.POINTS and decision.scale is None:
            hint = "state it below the heading, as in: odds double every 20 points"
            self.faults.report(self.place.start, "a decision `by points` needs a scale", hint)
        labels = tuple(self.labels)
        if self.directed_label:
            self.scope.label_of(self.name, labels, self.directed_label)
        for literal in self.counted_labels:
            if literal.value not in self.labels or type(self.scope.label(literal)) is not type(labels[0]):
                with self.faults.unless_stale(self.name):
                    self.scope.label_of(self.name, labels, literal)
        self.scope.types[self.name], self.scope.labels[self.name] = decision.type, tuple(self.labels)
        return decision

    def _with_setting(self, decision: Decision, setting: Setting) -> Decision:
        at = setting.place.start
        if any(type(each) is type(setting) for each in (decision.scale, decision.cutoff, decision.monotone)):
            self.faults.report(at, "this decision already has such a line", "keep one of them")
        if isinstance(setting, Monotone):
            return replace(decision, monotone=setting)
        if self.policy is not Policy.POINTS:
            hint = _NEEDS_POINTS + ", or test this decision in a later one"
            self.faults.report(at, "only a decision `by points` has a scale or a cutoff", hint)
        if isinstance(setting, OddsScale):
            if not 1 / MAX_WEIGHT <= setting.doubling <= MAX_WEIGHT:
                self.faults.report(at, "the points that double the odds are above 0", "try 20")
            return replace(decision, scale=setting)
        if len(self.labels) > 2:
            self.faults.report(at, "a cutoff is between two labels", "move a label's start instead")
        return replace(decision, cutoff=setting)

    def _points(self, awards: Sequence[Award], is_default: bool) -> Points:
        if awards[1:] and not is_default:
            hint = "write a rule for each label"
            raise self.faults.fatal(awards[1][0], "a rule gives points to one label", hint)
        found: dict[Label, float] = {}
        for amount, literal in awards:
            label, points = self._label(literal), float(str(amount.value))
            if abs(points) > MAX_WEIGHT:
                self.faults.report(amount, f"points are at most {MAX_WEIGHT:g} in size", "scale them down")
            if label in found:
                self.faults.report(literal, f"{value_text(label)} is listed twice", "list each label once")
            self.scored = label if self.scored is None else self.scored
            if len(self.declared) == 2 and label != self.scored:
                hint = f"write {value_text(-points)} for {value_text(self.scored)}"
                self.faults.report(literal, "with two labels, all points go to one of them", hint)
            found[label] = points
        return Points(tuple(found.items()))

    def _label(self, literal: Literal) -> Label:
        label = self.scope.label(literal)
        if type(label) is not type(next(iter(self.labels), label)):
            hint = "a decision's labels are all text, all integers or all booleans"
            raise self.faults.fatal(
                literal, f"{value_text(label)} is not of the same type as the other labels", hint
            )
        if self.declared and label not in self.labels:
            self.scope.label_of(self.name, self.declared, literal)
        self.labels[label] = None
        if len(self.labels) > MAX_CLASSES:
            raise self.faults.fatal(literal, f"a decision has at most {MAX_CLASSES:,} labels", "merge some")
        return label
