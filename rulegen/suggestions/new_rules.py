"""Propose new rules: learn them from the rows that the decision gets wrong, and choose their places."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.language.edits import Edit
from rulegen.language.phrases import branch_text
from rulegen.language.rule_edits import declaration_edit, insertion_edit, terms_edit
from rulegen.learners.common.problem import Baseline, Feature, Hypothesis, Problem
from rulegen.learners.common.programs import assemble, evaluation_of
from rulegen.learners.common.sampling import sampled
from rulegen.learners.options import Options
from rulegen.learners.pipeline.column_filters import varies
from rulegen.learners.pipeline.fitting import run_method
from rulegen.learners.pipeline.numeric_target import numeric_problem
from rulegen.learners.pipeline.target import with_utility
from rulegen.model import (
    Condition,
    Input,
    IsTerm,
    Label,
    Literal,
    Points,
    Program,
    Rule,
    Type,
    all_of,
    names_in,
    normal_form,
    tests_in,
)
from rulegen.model.conditions import conjuncts
from rulegen.suggestions.candidates import COLUMN_CHOICES, NEAR_BEST, ProposedEdit
from rulegen.suggestions.effects import ListEffects, RuleEffects, SumEffects
from rulegen.suggestions.objectives import LabelCost
from rulegen.suggestions.rule_changes import with_start

_SEARCH_ROWS = 25_000  # of each search; all the training rows then judge what it finds
_SEARCHES = 5  # of a list's branches, those with the most to gain
_LEAST_SHARE = 0.03  # of the whole loss, for a branch to be searched
_MOST_RULES, _MOST_TESTS = 4, {"cover": 5, "points": 3}


class NewRules:
    """`declare` makes the input for a feature that `program`, the whole file, does not have."""

    def __init__(
        self,
        text: str,
        program: Program,
        effects: RuleEffects,
        features: Sequence[Feature],
        declare: Callable[[Input], Input],
    ) -> None:
        self.text, self.program, self.effects, self.decision = text, program, effects, effects.decision
        self.features, self.declare = tuple(features), declare
        self._tests = sum(min(len(each.levels), COLUMN_CHOICES) or COLUMN_CHOICES for each in features)
        rows = effects.rows
        # The learners take weights for rows of evidence, so they are scaled to Kish's effective size.
        self._weights = rows.weights * (rows.weights.sum() / (rows.weights @ rows.weights))

    def proposals(self) -> Iterator[ProposedEdit]:
        if isinstance(self.effects, ListEffects):
            yield from self._exceptions(self.effects)
        elif isinstance(self.effects, SumEffects):
            yield from self._further_terms(self.effects)

    def _exceptions(self, effects: ListEffects) -> Iterator[ProposedEdit]:
        """For the rows of one branch, a rule that gives some of them a better outcome."""
        for at, problem, positive in self._branch_problems(effects):
            branch, own = self.decision.branches[at], effects.first == at
            for rule, degree, learned in self._learned(problem, "cover", positive=positive):
                if not (within := own & (degree > 0)).any():
                    continue
                outcome = effects.best_outcome(branch, within)
                gains = (effects.losses - effects.losses_if(outcome)) * degree
                guards = self._needed_guards(effects, at, gains)
                gains *= _all_hold(effects, guards)
                place, gain = _best_place(effects, gains)
                new = Rule(all_of(dict.fromkeys((*guards, *conjuncts(rule.condition)))), outcome)
                description = f"Add a rule above {branch_text(self.decision.branch_names[place])}"
                yield self._proposal(new, place, description, gain, learned, rule.condition)

    def _needed_guards(self, effects: ListEffects, at: int, gains: Array) -> list[Condition]:
        """Those of a branch's own tests that an exception to it must repeat, not to harm other branches."""
        guards = list(conjuncts(self.decision.branches[at].condition))
        enough = NEAR_BEST * _best_place(effects, gains * _all_hold(effects, guards))[1]
        for guard in tuple(guards):
            others = [each for each in guards if each is not guard]
            if _best_place(effects, gains * _all_hold(effects, others))[1] >= enough:
                guards = others
        return guards

    def _branch_problems(self, effects: ListEffects) -> Iterator[tuple[int, Problem, Label | None]]:
        rows, size = effects.rows, max(len(effects.rows.classes), 1)
        cells = effects.first * size + (rows.outcomes if rows.classes else 0)
        losses = np.bincount(cells, effects.losses)
        if rows.classes:
            losses[np.arange(len(losses)) % size >= len(effects.labels)] = 0
        for cell in np.argsort(-losses, kind="stable")[:_SEARCHES].tolist():
            if losses[cell] <= _LEAST_SHARE * min(effects.total, losses.max()):
                break
            at, wanted = divmod(cell, size)
            own = np.flatnonzero(effects.first == at)
            if not isinstance(effects.loss, LabelCost):
                yield at, self._residual_problem(own), None
                continue
            # Two classes: the rows that the wanted label would serve better, and those it would serve worse.
            given = rows.classes.index(self.decision.branches[at].label)
            gains = (effects.loss.costs[:, given] - effects.loss.costs[:, wanted])[rows.outcomes]
            classes = (gains > 0).astype(np.int32)
            own = own[gains[own] != 0]
            if np.ptp(classes[own]):
                problem = Problem("", (False, True), classes, self._weights, np.eye(2), self.features)
                stakes = [np.abs(gains[own])[classes[own] == each].mean() for each in (0, 1)]
                yield at, with_utility(problem.take(own), np.diag(stakes)[:, ::-1], balanced=False), True

    def _further_terms(self, effects: SumEffects) -> Iterator[ProposedEdit]:
        """Rules that add to the totals as they stand."""
        decision, rows = self.decision, effects.rows
        terms = self.program.terms.keys()
        if decision.scale:
            baseline = Baseline(effects.predictions.T, decision.scale, terms)
            utility = np.eye(len(decision.labels))
            problem = Problem("", decision.labels, rows.outcomes, self._weights, utility, self.features)
        else:
            problem = self._residual_problem(np.arange(rows.height))
            baseline = Baseline(np.zeros(problem.height), None, terms)
        has_ramps = bool(decision.terms) or not decision.rules
        for rule, degree, learned in self._learned(
            replace(problem, baseline=baseline), "points", positive=decision.scored_label, ramps=has_ramps
        ):
            score = effects.score_of(rule)
            amount, start = effects.best_amounts(score, degree)
            outcome = Points(((rule.label, amount),)) if decision.scale else Literal(amount)
            gain = effects.gain_of(score, amount * degree + start)
            new, at = Rule(rule.condition, outcome), self._beside_its_input(rule.condition)
            found = self._proposal(new, at, "Add a rule", gain, learned, rule.condition)
            yield with_start(found, self.text, decision, score, start)

    def _residual_problem(self, rows: Array) -> Problem:
        errors = self.effects.rows.outcomes - self.effects.predictions[0]
        rows = rows[np.isfinite(errors[rows])] if np.isfinite(errors[rows]).any() else rows
        target = Feature("", Type.NUMBER, np.nan_to_num(errors[rows]))
        features = tuple(each.take(rows) for each in self.features)
        return replace(
            numeric_problem(target, features, Options(method="cover")), weights=self._weights[rows]
        )

    def _learned(
        self, problem: Problem, method: str, **options: object
    ) -> Iterator[tuple[Rule, Array, Program]]:
        """Each rule that a method finds, its degree in every training row, and the program that it is in."""
        problem = sampled(problem, _SEARCH_ROWS, "suggestions")
        problem = replace(problem, features=tuple(filter(varies, problem.features)))
        if not problem.features or not np.ptp(problem.classes):
            return
        limits = {"max_rules": _MOST_RULES, "max_conditions": _MOST_TESTS[method], "derived": False}
        found: Hypothesis = run_method(
            problem,
            Options(method=method, goal="accuracy", **limits, **options),  # type: ignore[arg-type]
        )
        if not found.rules:
            return
        columns = {each.name: each for each in self.features}
        unused_name = "_" * (1 + max(map(len, columns)))
        learned = assemble(replace(problem, target=unused_name), found)
        evaluation = evaluation_of(learned, columns, self.effects.rows.height)
        for at, rule in enumerate(found.rules):
            yield rule, evaluation.degrees(at), learned

    def _beside_its_input(self, condition: Condition) -> int:
        """A scorecard keeps each input's rules together."""
        name, rules = names_in(condition)[0], self.decision.rules
        own = [at + 1 for at, rule in enumerate(rules) if names_in(rule.condition)[:1] == (name,)]
        return max(own, default=len(rules))

    def _proposal(
        self, rule: Rule, at: int, description: str, gain: float, learned: Program, searched: Condition
    ) -> ProposedEdit:
        """`searched` is the part of the rule's condition that was learned."""
        tests = list(tests_in(rule.normal))
        inputs = [
            self.declare(learned.inputs[name])
            for name in names_in(searched)
            if name not in self.program.types
        ]
        terms = [learned.terms[test.name, test.term] for test in tests if isinstance(test, IsTerm)]
        edits: list[Edit] = [declaration_edit(self.text, inputs)] if inputs else []
        edits += [terms_edit(self.text, self.program, self.decision, terms)] if terms else []
        edits.append(insertion_edit(self.text, self.decision, at, rule))
        choices = math.comb(self._tests, min(len(conjuncts(searched)), self._tests // 2))
        return ProposedEdit("new-rule", at, description, edits, gain, choices, len(tests), inputs, terms)


def _all_hold(effects: ListEffects, conditions: Sequence[Condition]) -> Array | bool:
    return effects.degree(normal_form(all_of(conditions))) if conditions else True


def _best_place(effects: ListEffects, gains: Array) -> tuple[int, float]:
    """A rule takes the rows of all the branches below it. Of equally good places, it gets the lowest."""
    upwards = np.bincount(effects.first, gains, len(effects.decision.branches))[::-1].cumsum()
    return len(upwards) - 1 - int(upwards.argmax()), float(upwards.max())
