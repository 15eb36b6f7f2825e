"""`suggest` from end to end: propose edits on the training rows, run the best, and judge them on the rest."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rulegen.errors import CountsError, OptionError, RulesError
from rulegen.evaluation.random_streams import random_stream
from rulegen.evaluation.weights import weight_column
from rulegen.interpreter.arrays import Array
from rulegen.language.edits import spliced
from rulegen.language.parser import parse
from rulegen.language.phrases import rule_text
from rulegen.language.writer import term_text
from rulegen.learners.common.problem import Feature
from rulegen.learners.options import Options
from rulegen.model import Decision, Policy, Program, Type
from rulegen.progress import status
from rulegen.suggestions.candidates import ProposedEdit
from rulegen.suggestions.claims import FileClaims
from rulegen.suggestions.effects import ListEffects, RuleEffects, SumEffects
from rulegen.suggestions.learned_options import learned_columns, learned_limits, learned_options
from rulegen.suggestions.new_rules import NewRules
from rulegen.suggestions.objectives import GOALS, LabelCost, edit_loss
from rulegen.suggestions.results import MetricChange, Suggestion, Suggestions
from rulegen.suggestions.rows import OutcomeRows, SuggestionTables, with_inputs
from rulegen.suggestions.rule_changes import RuleChanges
from rulegen.suggestions.significance import is_significant, p_value
from rulegen.tables import Cells, ReadOptions, matching, with_facts
from rulegen.text import counted, quoted, shell_quoted

DEFAULT_LIMIT = 5
_TRIED = 4  # proposals that are run, for each suggestion that is wanted
_TEST_COST = 0.04  # the share of its gain that an edit is marked down by for each test that it adds
_ALIKE = 0.85  # the correlation of two edits' gains by row, above which only the better is kept
_SEARCH_CELLS, _FEWEST_ROWS, _MOST_ROWS = 8_000_000, 20_000, 200_000  # cells are rows times tests
_LEAK_LOSS = 0.15  # a new column that leaves less than this share of the loss is too good to be true
_TRAINING_LEVEL = 0.05  # an edit that is weaker than this where it was found is not worth a held-out test


def suggest(
    program: Program,
    text: str,
    table: Any,
    target: str | None = None,
    decision: str | None = None,
    *,
    holdout: Any = None,
    goal: str = "auto",
    costs: Any = (),
    ignore: Collection[str] = (),
    new_inputs: bool = True,
    limit: int = DEFAULT_LIMIT,
    weights: str | None = None,
    frequency: str | None = None,
    **reading: Any,
) -> Suggestions:
    """`program` was parsed from `text`. `holdout` is a share of the table's rows, or a second table."""
    if goal not in GOALS:
        raise OptionError(f"--goal is {quoted(GOALS, 'or')}, not {goal!r}.")
    if type(limit) is not int or limit < 1:
        raise OptionError(f"--limit takes a whole number from 1, not {limit!r}.")
    chosen, options = _supported(program.decision(decision)), Options(goal=goal, costs=costs, ignore=ignore)
    if (goal != "auto" or options.costs) and not (chosen.labels and chosen.policy.is_ordered):
        raise OptionError("--goal and --cost are for a list of rules that give labels.")
    status("Reading the table")
    tables = SuggestionTables(table, holdout, weight_column(weights, frequency), ReadOptions(**reading))
    return EditSearch(program, text, chosen.name, tables, target, options, new_inputs).best(limit)


def _supported(decision: Decision) -> Decision:
    if not (decision.policy.is_ordered or decision.policy.is_additive):
        raise OptionError(
            f"{decision.name!r} is `by {decision.policy}`. Suggestions are made for first-match lists, "
            "scorecards and sums."
        )
    return decision


def _target_column(program: Program, decision: Decision, cells: Cells, target: str | None) -> str:
    if target is None and not matching(decision.target, cells.columns):
        others = [name for name, each in program.decisions.items() if matching(each.target, cells.columns)]
        hint = f", or ask about {quoted(others, 'or')} with --decision" if others else ""
        raise OptionError(
            f"{cells.name} has no column {decision.target!r}. Name the outcomes with --target{hint}."
        )
    return cells.find(target or decision.target)


@dataclass(frozen=True, eq=False)
class _Finalist:
    proposal: ProposedEdit
    text: str
    program: Program
    gains: Array  # by training row
    p_value: float


class EditSearch:
    """Of `options`, it reads the goal, the costs and the columns to ignore."""

    def __init__(
        self,
        program: Program,
        text: str,
        name: str,
        tables: SuggestionTables,
        target: str | None,
        options: Options,
        new_inputs: bool = True,
    ) -> None:
        self.program, self.text, self.name, self.tables = program, text, name, tables
        self.decision = _supported(program.decisions[name])
        self.target = _target_column(program, self.decision, tables.cells, target)
        if matching(self.target, program.only(name).inputs):
            raise OptionError(f"The rules test {self.target!r}, which is the column of outcomes.")
        self.learned, self.new_inputs = learned_options(text), new_inputs
        self.ignored = tables.cells.find_all(options.ignore) | {self.target, tables.weights or self.target}
        self.ignored |= learned_columns(
            self.learned, "--ignore", "--group", "--time", "--weights", "--frequency"
        )
        self.training, self.held_out = tables.read(program, name, self.target)
        evaluation = self.training.evaluation(program, name)
        self.loss = edit_loss(evaluation, self.training, *self._goal(options))

    def best(self, limit: int) -> Suggestions:
        status("Searching the training rows")
        proposals = sorted(
            self._proposals(), key=lambda each: -each.gain * (1 - _TEST_COST) ** each.added_tests
        )
        proposals = [each for each in proposals if each.gain > 0][: _TRIED * limit]
        status("Judging the edits on held-out rows")
        if inputs := [declared for each in proposals for declared in each.inputs]:
            wider = with_inputs(self.program, inputs)
            self.training, self.held_out = self.tables.read(wider, self.name, self.target)
        finalists, refused = self._finalists(proposals, limit)
        loss, before = self.loss.on(self.held_out), self._predictions(self.program, self.held_out)
        found = []
        for each in finalists:
            chance = p_value(loss, before, self._predictions(each.program, self.held_out), self.held_out)
            if is_significant(each.p_value, each.proposal.choices, chance, len(finalists)):
                found.append(self._suggestion(each))
        sizes = self.training.height, self.held_out.height
        notes = tuple(self._notes(found, refused))
        return Suggestions(self.name, self.target, self.loss.metric, *sizes, tuple(found), notes)

    def _goal(self, options: Options) -> tuple[str, Mapping[Any, float]]:
        """Unless one is given, a learned list is judged by the goal that it was learned for."""
        if options.goal != "auto" or options.costs:
            return options.goal, options.costs or {}
        goal = next((each for each in self.learned["--goal"] if each in GOALS), "auto")
        if "probability" in self.learned["--goal"] and self.decision.policy is Policy.FIRST:
            raise OptionError(
                "This list was learned to rank cases by probability, and a list's suggestions are judged by "
                "its labels. To get them all the same, choose accuracy or balanced accuracy as the goal."
            )
        if learned_limits(self.learned):
            goal = "balanced"  # such a list flags one class, whatever that does to accuracy
        return goal, Options(costs=self.learned["--cost"] or None).costs or {}

    def _proposals(self) -> Iterator[ProposedEdit]:
        rows = self.training
        most = int(np.clip(_SEARCH_CELLS / (1 + len(self.decision.tests)), _FEWEST_ROWS, _MOST_ROWS))
        if rows.height > most:
            rows = rows.take(np.sort(random_stream("suggestions").choice(rows.height, most, replace=False)))
        kind = ListEffects if self.decision.policy.is_ordered else SumEffects
        with np.errstate(all="ignore"):
            effects = kind(rows.evaluation(self.program, self.name), rows, self.loss)
            yield from RuleChanges(self.text, effects).proposals()
            yield from NewRules(
                self.text,
                self.program,
                effects,
                self._features(effects),
                lambda declared: with_facts(declared, self.tables.facts[declared.name]),
            ).proposals()

    def _features(self, effects: RuleEffects) -> list[Feature]:
        """What a new rule may test: inputs above the decision, the numbers that it reads, and new columns."""
        program, rows = self.program, effects.rows
        ignored = {name for name in program.inputs if matching(name, dict.fromkeys(self.ignored))}
        features = [
            each
            for name, each in rows.columns.items()
            if program.inputs[name].place.start < self.decision.place.start
            and not program.inputs[name].free_text
            and name not in ignored
        ]
        features += (
            Feature(name, Type.NUMBER, effects.evaluation.numbers(name))
            for name in effects.program.types
            if name not in (*program.inputs, self.name)
            and program.types[name] is Type.NUMBER
            and ignored.isdisjoint(program.sources[name])
        )
        if self.new_inputs:
            targets = (each.target for each in program.decisions.values())
            taken = {*self.ignored, *program.types, *targets}
            features += self.tables.further_features(
                rows, taken, learned_columns(self.learned, "--categorical")
            )
        return features

    def _finalists(self, proposals: Sequence[ProposedEdit], limit: int) -> tuple[list[_Finalist], int]:
        """The best edits that differ from each other, and how many were refused for breaking a claim."""
        rows, loss = self.training, self.loss
        claims = FileClaims(self.program, self.name, rows, learned_limits(self.learned))
        before = self._predictions(self.program, rows)
        losses = loss.losses(before, rows.outcomes)
        found: list[_Finalist] = []
        refused = 0
        for proposal in proposals:
            text = spliced(self.text, proposal.edits)
            try:
                program = parse(text)
                program = program.with_exact_text() if self.tables.options.exact_text else program
                after = self._predictions(program, rows)
            except (RulesError, CountsError):
                continue  # as when a label is gone that another statement names
            gains = (losses - loss.losses(after, rows.outcomes)) * rows.weights
            chance = p_value(loss, before, after, rows)
            # To change a rule is simpler than to add one that does the same, so no new rule displaces it.
            earlier = (x for x in found if proposal.kind == "new-rule" or x.proposal.kind != "new-rule")
            if chance > _TRAINING_LEVEL or any(_correlation(gains, each.gains) > _ALIKE for each in earlier):
                continue
            if not claims.hold_in(program, rows):
                refused += 1
                continue
            found.append(_Finalist(proposal, text, program, gains, chance))
            if len(found) == limit:
                break
        return found, refused

    def _predictions(self, program: Program, rows: OutcomeRows) -> Array:
        evaluation = rows.evaluation(program, self.name)
        found = self.loss.predictions(evaluation)
        if isinstance(self.loss, LabelCost):  # an edit may add a label, or change their order
            return np.take([rows.classes.index(each) for each in evaluation.decision.labels], found)
        return found

    def _suggestion(self, finalist: _Finalist) -> Suggestion:
        proposal, edited = finalist.proposal, finalist.program.decisions[self.name]
        kind, at, word = proposal.kind, proposal.at, self.decision.branch_names[-1]
        held_out, training = (self._change(finalist.program, rows) for rows in (self.held_out, self.training))
        return Suggestion(
            kind,
            proposal.description,
            (edited if kind == "new-rule" else self.decision).branch_names[at],
            None if kind == "new-rule" else rule_text(self.decision.branches[at], word),
            None if kind == "dropped-rule" else rule_text(edited.branches[at], word),
            tuple(each.name for each in proposal.inputs),
            tuple(map(term_text, proposal.terms)),
            held_out,
            training,
            tuple(sorted(proposal.edits, key=lambda edit: edit[:2])),
            finalist.text,
        )

    def _change(self, edited: Program, rows: OutcomeRows) -> MetricChange:
        loss = self.loss.on(rows)
        old, new = (self._predictions(each, rows) for each in (self.program, edited))
        figures = loss.figure(old, rows), loss.figure(new, rows)
        if self.decision.scale:
            old, new = (rows.evaluation(each, self.name).label_indices() for each in (self.program, edited))
        changed = np.count_nonzero((old != new) & ((old == old) | (new == new)))
        return MetricChange.of(loss.metric, *figures, int(changed))

    def _notes(self, found: Sequence[Suggestion], refused: int) -> Iterator[str]:
        metric = self.loss.metric
        suspects = (x for x in found if len(x.new_inputs) == 1 and x.held_out.loss_left(metric) < _LEAK_LOSS)
        for name in dict.fromkeys(each.new_inputs[0] for each in suspects):
            yield (
                f"{name!r} removes nearly all the error, so it may be a leak. "
                f"If it is not known until the outcome is, pass --ignore {shell_quoted(name)}."
            )
        if refused:
            claims = "a `monotone` line, an example or a limit that the rules were learned for"
            yield f"Left out {counted(refused, 'edit')} that could break {claims}."
        for name, fault in self.tables.faults.items() if self.new_inputs else ():
            if name not in self.ignored:
                yield f"Did not search the column {name!r}. {fault}"


def _correlation(first: Array, second: Array) -> float:
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))
