"""The target's labels, the costs of errors, and the utility of each prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np

from rulegen.errors import OptionError, TableError
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.learners.pipeline.features import renumbered
from rulegen.limits import MAX_CLASSES, MAX_WEIGHT
from rulegen.model import Label, Type
from rulegen.text import did_you_mean, shell_quoted

# This many distinct values, or fewer, are classes whatever they look like.
FEW_CLASSES = 20
_RARE_SHARE = 0.2  # the summary has the figures of a class that is this rare


def labelled(target: Feature, insisted: bool) -> tuple[tuple[Label, ...], Array]:
    """The sorted labels and each row's class. `insisted` says that the user called the column categorical."""
    _check(target, insisted)
    classes, present = renumbered(target.values, len(target.levels))
    return tuple(cast(Label, target.levels[at]) for at in present), classes


def _check(target: Feature, insisted: bool) -> None:
    name, size = target.name, len(target.levels)
    if target.type is Type.NUMBER:
        raise TableError(f"The target {name!r} holds numbers that are too large to be labels.")
    if size > max(FEW_CLASSES, len(target.values) / 2) and not insisted:
        raise TableError(
            f"The target {name!r} looks like an ID or free text: it has {size:,} different values in "
            f"{len(target.values):,} rows. If each is a class, pass --categorical {shell_quoted(name)}."
        )
    if size > MAX_CLASSES:
        raise TableError(
            f"The target {name!r} has {size:,} classes, and the limit is {MAX_CLASSES:,}. Merge some."
        )


def find_label(wanted: object, labels: Sequence[Label], option: str) -> Label:
    """The label that a user means, who on the command line can only give text."""
    if (label := _spelled(wanted, labels)) is not None:
        return label
    known = [str(label) for label in labels]
    hint = did_you_mean(str(wanted), known) or f" Its labels are {', '.join(known[:10])}."
    raise OptionError(f"{option}: the target has no label {wanted!r}.{hint}")


def _spelled(wanted: object, labels: Sequence[Label]) -> Label | None:
    exact = [label for label in labels if label == wanted]
    found = exact or [label for label in labels if str(label).casefold() == str(wanted).strip().casefold()]
    return found[0] if len(found) == 1 else None


def cost_matrix(costs: Mapping[Any, float], labels: Sequence[Label]) -> Array:
    """`result[actual, predicted]`. An error costs 1 unless given, and a pair counts before a whole class."""
    matrix = 1 - np.eye(len(labels))
    errors = [(_error(key, labels), key, cost) for key, cost in costs.items()]
    for error, key, cost in sorted(errors, key=lambda each: len(each[0])):
        if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 < float(cost) <= MAX_WEIGHT:
            raise OptionError(
                f"--cost: the cost of {key!r} is above 0 and at most {MAX_WEIGHT:g}, not {cost!r}."
            )
        if len(set(error)) < len(error):
            raise OptionError(f"--cost: {key!r} is a right answer, and only errors have a cost.")
        matrix[error] = cost
    np.fill_diagonal(matrix, 0)
    return matrix


def _error(key: Any, labels: Sequence[Label]) -> tuple[int, ...]:
    """The indices of the actual label and, if the key is a pair or has a colon, the predicted one."""
    parts = key if isinstance(key, tuple) and len(key) == 2 else (key,)
    if isinstance(key, str) and ":" in key and _spelled(key, labels) is None:
        splits = [(key[:at], key[at + 1 :]) for at, char in enumerate(key) if char == ":"]
        parts = max(splits, key=lambda split: sum(_spelled(part, labels) is not None for part in split))
    return tuple(labels.index(find_label(part, labels, "--cost")) for part in parts)


def with_utility(problem: Problem, costs: Array, balanced: bool) -> Problem:
    """Fold costs and balance into the utility, so that an error costs 1 on average."""
    if len(problem.labels) == 1:
        return problem
    totals = problem.class_totals
    utility = costs.max(axis=1, keepdims=True) - costs
    if balanced:
        utility /= np.where(totals > 0, totals, 1)[:, None]
    return replace(problem, utility=utility * (totals.sum() / (totals @ utility.diagonal())))


def at_effective_size(problem: Problem) -> Problem:
    """Scale the utility so that the cost weights add up to the effective number of rows (Kish's formula).

    A rare row that stands for ten is still one row. Pruning that took it for ten would keep a leaf for it.
    """
    totals = problem.class_totals
    costs = problem.utility.diagonal()
    return replace(problem, utility=problem.utility * (totals @ costs / (totals @ costs**2)))


def rare_label(problem: Problem, share: float = _RARE_SHARE) -> Label | None:
    totals = problem.class_totals
    return (
        problem.labels[totals.argmin()]
        if len(totals) == 2 and 0 < totals.min() < share * totals.sum()
        else None
    )


def constant_answer(problem: Problem) -> float:
    """The best answer for all rows alike: the mean, or a label's index."""
    if problem.amounts is None:
        return int((problem.class_totals @ problem.utility).argmax())
    return float(np.average(problem.amounts, weights=problem.weights))
