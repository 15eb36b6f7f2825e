"""Make a program of a method's rules, and run it on features."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, cast

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import BLANK, UNNAMED, Codes, Column
from rulegen.interpreter.binding import bind_column, bind_text
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.inputs import CellReader
from rulegen.interpreter.numbering import as_number
from rulegen.language.spelling import comment_text
from rulegen.learners.common.problem import Array, Feature, Hypothesis, LongFeature, Problem
from rulegen.model import ALWAYS, Decision, Input, IsMissing, Let, Place, Program, Rule, Type, names_in

# A longer list of known values would bury the rules. It is optional, and never rejects a row.
_MOST_KNOWN = 200


def assemble(problem: Problem, hypothesis: Hypothesis, taken: Sequence[str] = ()) -> Program:
    """Name the rules, and declare the inputs that they use. `taken` are the names of earlier branches."""
    rules = named_rules(hypothesis.rules, taken)
    decision = Decision(
        problem.target,
        rules,
        Rule(ALWAYS, hypothesis.default),
        hypothesis.policy,
        () if hypothesis.policy.gives_number else problem.labels,
        scale=hypothesis.scale,
        place=Place(above=tuple(map(comment_text, hypothesis.comments))),
    )
    used = set(decision.reads).union(
        *(each.reads for each in hypothesis.definitions if isinstance(each, Let))
    )
    valued = {name for test in decision.tests if not isinstance(test, IsMissing) for name in names_in(test)}
    inputs = [
        declaration_of(feature, feature.name in valued)
        for feature in problem.features
        if feature.name in used
    ]
    return Program((*inputs, *hypothesis.definitions, decision)).only(decision.name)


def fresh_name(wanted: str, taken: Collection[str]) -> str:
    """`wanted`, with a number after it if it is taken, in any letter case."""
    folded = {name.casefold() for name in taken}
    names = (f"{wanted}_{at}" if at > 1 else wanted for at in count(1))
    return next(name for name in names if name.casefold() not in folded)


def named_rules(rules: Sequence[Rule], taken: Sequence[str]) -> tuple[Rule, ...]:
    names = (name for at in count(max(1, len(taken))) if (name := f"r{at}") not in taken)
    return tuple(Rule(rule.condition, rule.outcome, next(names), rule.weight, rule.reason) for rule in rules)


def declaration_of(feature: Feature, is_valued: bool) -> Input:
    """`is_valued` says that a test names one of its values, without which the text cannot show their type."""
    if not feature.type.is_category:
        return Input(feature.name, feature.type)
    if feature.order or (len(feature.levels) <= _MOST_KNOWN and not feature.has_words):
        known = feature.order or feature.levels
        return Input(feature.name, feature.type, known, ordered=bool(feature.order), exact=feature.exact)
    kind = feature.type if is_valued or feature.has_words else Type.CATEGORY
    return Input(feature.name, kind, exact=feature.exact, free_text=feature.has_words)


def evaluation_of(
    program: Program, columns: Mapping[str, Any], height: int, name: str | None = None
) -> Evaluation:
    """Each column is a Feature, or a table's own column."""
    return Evaluation(program, columns, height, name, bind=_bind, bind_text=_bind_text)


def training_evaluation(problem: Problem, hypothesis: Hypothesis) -> Evaluation:
    """A method's rules on its own rows. They may read parts of a date that is coarsened, or no feature."""
    columns = {each.name: each for each in (*problem.features, *problem.period_dates)}
    program = assemble(replace(problem, features=tuple(columns.values())), hypothesis)
    return evaluation_of(program, columns, problem.height)


def _bind(declared: Input, feature: Feature | Column, codes: Codes | None, first_row: int) -> Array:
    """A feature is already coded, so its text is not read again."""
    if not isinstance(feature, Feature):
        return bind_column(declared, feature, codes)
    if feature.is_ordered:  # the interpreter only ever slices what it is given
        return cast(Array, feature) if isinstance(feature, LongFeature) else feature.values
    if codes is None:
        return np.array([*map(as_number, feature.levels), np.nan])[feature.values]
    lookup = [*(codes.get(level, UNNAMED) for level in feature.levels), BLANK]
    return np.array(lookup, np.min_scalar_type(len(codes) + UNNAMED))[feature.values]


def _bind_text(read: CellReader, feature: Feature | Column, first_row: int) -> pl.Series:
    if not isinstance(feature, Feature):
        return bind_text(read, feature)
    return pl.Series([*map(str, feature.levels), None], dtype=pl.String).gather(feature.values)
