"""Read a table into training data: its target, features, weights, groups and times."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.weights import checked_weights
from rulegen.interpreter.inputs import cell_readers
from rulegen.language.spelling import name_text
from rulegen.learners.common.binning import exact_bins
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.learners.options import Options
from rulegen.learners.pipeline.column_filters import usable_features
from rulegen.learners.pipeline.directions import with_directions
from rulegen.learners.pipeline.features import declared_feature, feature_of, with_words, without_absent_levels
from rulegen.learners.pipeline.fixed_rules import FixedRules, check_extensible, decision_to_keep
from rulegen.learners.pipeline.numeric_target import holds_formatted_amounts, is_amount, numeric_problem
from rulegen.learners.pipeline.operating_point import checked_point
from rulegen.learners.pipeline.target import cost_matrix, find_label, labelled
from rulegen.learners.pipeline.training_data import RowKey, TrainingData
from rulegen.model import ALWAYS, Decision, Program, Rule, Type
from rulegen.tables import Cells, ReadOptions, Table, matching, read_outcomes, read_table
from rulegen.text import counted


def prepare(
    cells: Cells,
    target: str,
    options: Options,
    reading: ReadOptions | None = None,
    keep: Program | None = None,
    boost: Array | None = None,
) -> TrainingData:
    """`boost` multiplies the rows' weights, to undo the way in which they were sampled."""
    target, roles = cells.find(target), _columns_with_roles(cells, options)
    categorical, include = cells.find_all(options.categorical), cells.find_all(options.include)
    ignore = cells.find_all(options.ignore).difference(roles.values())
    if both := ignore & include:
        raise OptionError(f"{min(both)!r} is in both --ignore and --include.")
    if role := next((role for role, name in roles.items() if name == target), None):
        raise OptionError(f"{target!r} is the target, so it cannot be the {role} too.")
    name_text(target)  # refuses a name that could not be written, before the work and not after it
    numeric = {roles["weights"]} if "weights" in roles else set()
    kept, reading = decision_to_keep(keep, target) if keep else None, reading or ReadOptions()
    read = partial(
        read_table, target=target, categorical=categorical - numeric, ignore=ignore, numeric=numeric
    )
    table, may_be_number = read(cells, reading), not kept or kept.policy.gives_number
    if (
        target not in categorical
        and may_be_number
        and holds_formatted_amounts(table, cells, reading, options)
    ):
        reading = replace(reading, numeric=(*reading.numeric, target))
        table = read(cells, reading)
    data = _unweighted(table, options, categorical, set(roles.values()) - include | numeric, kept)
    data = replace(data, included=include)
    if "group" in roles:
        data = replace(data, groups=_groups(_key_feature(table, roles["group"])))
    if "time" in roles:
        data = replace(data, times=_times(table, _key_feature(table, roles["time"])))
    if keep and kept:
        data = _with_fixed_rules(data, keep, kept, cells, reading)
    data = _weighted(data, table, roles.get("weights"), boost)
    trusted = include | categorical | {name for name, each in table.facts.items() if each.numeric}
    features, identifiers, notes = usable_features(data.problem.features, trusted)
    recurring = (
        groups for groups in map(_groups, identifiers) if groups.values.max() < 0.9 * data.problem.height
    )
    features = [with_words(each) if each.name in include else each for each in features]
    problem = replace(data.problem, features=tuple(features))
    data = replace(
        data, problem=problem, notes=(*data.notes, *notes), groups=data.groups or next(recurring, None)
    )
    return with_directions(checked_point(data), cells)


def _columns_with_roles(cells: Cells, options: Options) -> dict[str, str]:
    if options.weights is not None and options.frequency is not None:
        raise OptionError("Give --weights or --frequency, not both.")
    roles = {"group": options.group, "time": options.time}
    if wrong := [role for role, name in roles.items() if not isinstance(name, str | None)]:
        raise OptionError(f"{wrong[0]} is the name of a column.")
    roles["weights"] = options.frequency if options.weights is None else options.weights
    return {role: cells.find(name) for role, name in roles.items() if isinstance(name, str)}


def _unweighted(
    table: Table, options: Options, categorical: set[str], unused: set[str], kept: Decision | None
) -> TrainingData:
    target = cast(str, table.target)
    names = (name for name in table.columns if name != target and name not in unused)
    features = tuple(feature_of(table, name, name in categorical) for name in names)
    is_number, notes = table.facts[target].numeric, list[str]()
    outcomes = feature_of(table, target, categorical=not is_number)
    if kept and not is_number and target not in categorical:  # the kept rules say which it is
        is_number = outcomes.type is Type.NUMBER or (
            outcomes.type is Type.INTEGER and kept.policy.gives_number
        )
    elif not is_number and target not in categorical:
        is_number, notes = is_amount(outcomes, features, options)
    if options.method == "auto":
        options = replace(options, method="points" if is_number or (kept and kept.scale) else "cover")
    if is_number:
        problem = numeric_problem(feature_of(table, target), features, options)
    else:
        labels, classes = labelled(outcomes, insisted=target in categorical)
        problem = Problem(target, labels, classes, np.ones(table.height), np.eye(len(labels)), features)
    if table.kept_rows is not None:
        problem = replace(problem, origins=np.flatnonzero(table.kept_rows))
    if options.positive is not None:
        options = replace(options, positive=find_label(options.positive, problem.labels, "--positive"))
    costs = cost_matrix(options.costs or {}, problem.labels)
    return TrainingData(table.name, problem, options, costs, table.facts, (*table.notes, *notes))


def _key_feature(table: Table, name: str) -> Feature:
    if name not in table.columns:
        raise OptionError(f"{name!r} was left out as the table was read. Name it with --categorical too.")
    return feature_of(table, name)


def _groups(feature: Feature) -> RowKey:
    """A row with a blank is a group of its own."""
    column = exact_bins(feature)
    return RowKey(
        feature.name, np.where(feature.blanks, column.size - 1 + feature.blanks.cumsum(), column.codes)
    )


def _times(table: Table, feature: Feature) -> RowKey:
    if not (feature.is_ordered or table.facts[feature.name].order):
        raise OptionError(
            f"--time takes dates, numbers or ordered categories, and {feature.name!r} has none."
        )
    return RowKey(feature.name, np.where(feature.blanks, np.nan, feature.values))


def _with_fixed_rules(
    data: TrainingData, program: Program, decision: Decision, cells: Cells, reading: ReadOptions
) -> TrainingData:
    """A column that the user's file declares takes its name, type and spellings from there."""
    problem = data.problem
    check_extensible(program, decision, problem, data.options)
    present = [each for name, each in program.inputs.items() if matching(name, cells.columns)]
    needed, readers = program.only(decision.name), cell_readers(program)
    if decision.policy.gives_number:  # the reader takes the target for labels, and finds its blanks as well
        needed = replace(
            needed, statements=(*needed.inputs.values(), Decision(decision.name, (), Rule(ALWAYS, 0)))
        )
    table, _ = read_outcomes(cells, needed, problem.target, reading, extra=present)
    columns = {each.name: table.columns[each.name] for each in present}
    declared = {cells.find(name): declared_feature(readers[name], each) for name, each in columns.items()}
    taken = {each.name for each in problem.features if each.name in program.types} - {*declared}
    notes = [f"Left out {name!r}: the kept file gives that name to something else." for name in sorted(taken)]
    features = tuple(declared.get(each.name, each) for each in problem.features if each.name not in taken)
    return replace(
        data,
        problem=replace(problem, features=features),
        facts={name: each for name, each in data.facts.items() if name not in declared},
        notes=(*data.notes, *notes),
        kept=FixedRules(program, decision, columns),
    )


def _weighted(data: TrainingData, table: Table, column: str | None, boost: Array | None) -> TrainingData:
    are_counts = data.options.frequency is not None
    given = data.options.frequency if are_counts else data.options.weights
    if given is None and boost is None:
        return data
    weights = np.ones(table.height)
    if given is not None:
        values = table.cells.series(column).to_numpy() if column else _in_kept_rows(given, table)
        weights = checked_weights(values, repr(column) if column else "the weights", are_counts)
    if boost is not None:
        weights = checked_weights(weights * _in_kept_rows(boost, table), "the sample", False)
    if (weights == 1).all():
        return data
    data = data.weighted(weights)
    if dropped := table.height - data.problem.height:
        problem = replace(data.problem, features=tuple(map(without_absent_levels, data.problem.features)))
        return replace(
            data, problem=problem, notes=(*data.notes, f"Left out {counted(dropped, 'row')} of weight 0.")
        )
    return data


def _in_kept_rows(weights: Any, table: Table) -> Array:
    """Weights for each row of the source, less those of the rows that the reader left out."""
    rows = table.height if table.kept_rows is None else len(table.kept_rows)
    try:
        array = np.asarray(weights, np.float64).reshape(rows)
    except (TypeError, ValueError):
        raise OptionError(
            f"Weights are a column's name, or a number for each of the {rows:,} rows."
        ) from None
    return array if table.kept_rows is None else array[table.kept_rows]
