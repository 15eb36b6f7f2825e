"""Gather the parts of a report, which is one self-contained page for a reviewer."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rulegen.check.check import check
from rulegen.evaluation.importance import importance
from rulegen.evaluation.weights import weight_column
from rulegen.language.phrases import branch_text
from rulegen.model import Decision, Example, Program, Term, Type, names_in, tests_in
from rulegen.model.seal import seal_of
from rulegen.pages.decision_run import DecisionRun
from rulegen.pages.editable_literals import Corner, Threshold, quantities_of
from rulegen.pages.palette import Palette
from rulegen.pages.plots import Plot, distribution_of, plot_of
from rulegen.pages.rendering import render
from rulegen.pages.report.chain import chain_of
from rulegen.pages.report.decision_section import section_from_file, section_from_table
from rulegen.pages.rule_table import RuleTable, file_columns
from rulegen.pages.sentences import Sentences
from rulegen.pages.table_evaluation import EvaluationTable
from rulegen.tables import ReadOptions

MAX_DECISIONS = 8  # that get figures; the rules of any others are only listed
MAX_INPUTS = 30
MAX_THRESHOLD_PLOTS = 6


class Report(str):
    """The page. Its `notes` on the table may quote cells, and so are not part of it."""

    notes: tuple[str, ...] = ()


def report(
    program: Program,
    table: Any = None,
    *,
    target: str | None = None,
    decision: str | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    title: str | None = None,
    **reading: Any,
) -> Report:
    """Of one decision and what it builds on or, by default, of the whole file."""
    shown = program if decision is None and target is None else program.only(decision)
    answer = shown.answers[-1]
    weighting = weight_column(weights, frequency)
    source = None if table is None else EvaluationTable(table, target, weighting, ReadOptions(**reading))
    main = _main_decisions(shown, answer, source)
    runs = {name: source.run(shown, name, answer) for name in main if source}
    sections = [
        section_from_table(shown, runs[name]) if runs else section_from_file(shown, shown.decisions[name])
        for name in main
    ]
    others = (each for name, each in shown.decisions.items() if name not in main)
    rules = [rule for each in shown.decisions.values() for rule in each.rules]
    page = Report(
        render(
            "report/page",
            title=title or f"Rules for {answer}",
            program=shown,
            rows=runs[answer].rows if runs else None,
            weights=weights if runs else None,
            sections=sections,
            other_tables=[RuleTable(each, file_columns(shown, each)) for each in others],
            answer=sections[main.index(answer)],
            size={"rules": len(rules), "tests": sum(len([*tests_in(rule.normal)]) for rule in rules)},
            chain=chain_of(shown),
            inputs=_inputs(shown.only(answer), runs.get(answer)),
            plots=_plots(shown, list(runs.values())),
            warning_signs=list(dict.fromkeys(sign for run in runs.values() for sign in run.warning_signs)),
            findings=check(program),
            place_of=_places(program),
            seals={name: seal_of(shown, name) for name in main},
            palette=Palette(
                shown, (outcome for run in runs.values() for outcome in run.rows.outcomes_by_size)
            ),
            say=Sentences(shown, _binary_inputs(runs.values())),
        )
    )
    notes = [note for run in runs.values() for note in run.rows.table.notes]
    notes += [note for each in sections if each.performance for note in each.performance.notes]
    page.notes = tuple(dict.fromkeys(notes))
    return page


def rules_html(program: Program) -> str:
    """The rules tables as a fragment with its own styles, for a notebook."""
    tables = [RuleTable(each, file_columns(program, each)) for each in program.decisions.values()]
    return render(
        "report/notebook",
        program=program,
        rule_tables=tables,
        palette=Palette(program),
        say=Sentences(program),
    )


def _main_decisions(program: Program, answer: str, source: EvaluationTable | None) -> list[str]:
    """In file order: the answer, those that have outcomes, and then the latest."""

    def priority(name: str) -> tuple[bool, bool]:
        return name == answer, bool(source and source.target_of(program, name, answer))

    chosen = set(sorted(program.decisions, key=priority)[-MAX_DECISIONS:])
    return [name for name in program.decisions if name in chosen]


def _inputs(needed: Program, run: DecisionRun | None) -> list[tuple[str, int, float | None]]:
    """The most important inputs, each with the number of rules that rest on it, and its importance."""
    rules = Counter[str]()
    for decision in needed.decisions.values():
        for rule in decision.branches:
            names = names_in(rule.condition, *([rule.formula] if decision.policy.gives_number else ()))
            rules.update(set().union(*(needed.sources[name] for name in names)))
    shares = importance(run.evaluation, run.rows.weights) if run else {}
    order = sorted(needed.inputs, key=lambda name: (-shares.get(name, 0.0), -rules[name]))
    return [(name, rules[name], shares.get(name, 0.0) if run else None) for name in order[:MAX_INPUTS]]


def _plots(program: Program, runs: Sequence[DecisionRun]) -> dict[str, list[Plot]]:
    """Every number with terms and, if there is a table to show them on, the most tested of the others.

    Thresholds that only scorecards have are left to their curves.
    """
    plots: dict[str, list[Plot]] = {"terms": [], "thresholds": []}
    binary = _binary_inputs(runs)
    for name, quantity in sorted(quantities_of(program).items(), key=lambda item: -len(item[1].literals)):
        if isinstance(quantity.literals[0], Corner):
            plots["terms"].append(plot_of(quantity, distribution_of(quantity.subject, runs)))
        elif len(plots["thresholds"]) < MAX_THRESHOLD_PLOTS and name not in binary:
            in_lists = (
                isinstance(each, Threshold) and not each.decision.policy.is_additive
                for each in quantity.literals
            )
            if any(in_lists) and (data := distribution_of(quantity.subject, runs)):
                plots["thresholds"].append(plot_of(quantity, data))
    return plots


def _binary_inputs(runs: Iterable[DecisionRun]) -> set[str]:
    """The numeric inputs whose cells are 0 and 1, and nothing else."""
    found = set()
    for evaluation in (run.evaluation for run in runs):
        for name, declared in evaluation.program.inputs.items():
            if declared.type is Type.NUMBER:
                values = evaluation.arrays[name]
                zeros, ones = values == 0, values == 1
                if zeros.any() and ones.any() and (zeros | ones | np.isnan(values)).all():
                    found.add(name)
    return found


def _places(program: Program) -> Callable[[int], str]:
    """A function that names what stands at a line, since a reader of the report sees no line numbers."""
    places: list[tuple[int, str]] = [(0, "")]
    examples = 0
    for statement in program.statements:
        examples += isinstance(statement, Example)
        name = f"example {examples}" if isinstance(statement, Example) else statement.name
        places.append(
            (statement.place.line, f"{name} is {statement.term}" if isinstance(statement, Term) else name)
        )
        if isinstance(statement, Decision):
            of = f" of {name}" if len(program.decisions) > 1 else ""
            branches = zip(statement.branches, statement.branch_names, strict=True)
            places += [(rule.place.line, branch_text(each) + of) for rule, each in branches]
            places += [(statement.counted.place.line, name)] if statement.counted else []
    places.sort(key=lambda place: place[0])
    return lambda line: places[bisect_right(places, line, key=lambda place: place[0]) - 1][1] if line else ""
