"""Tell a target of amounts from one of classes, and give it the bands that folds and samples go by."""

from typing import cast

import numpy as np

from rulegen.errors import OptionError, TableError
from rulegen.learners.common.association import associations
from rulegen.learners.common.binning import quantile_bins
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.pipeline.features import feature_of
from rulegen.learners.pipeline.target import FEW_CLASSES
from rulegen.limits import MAX_CLASSES
from rulegen.model import Type
from rulegen.tables import Cells, ReadOptions, Table, read_table
from rulegen.text import shell_quoted

_DOUBTFUL = 5  # this many whole numbers might be a count or a rating
_BANDS = 4
_SAMPLE_ROWS = 5_000
_SIGNIFICANT = 6.0  # standard deviations of a chi-square
_LEAST_KEPT = 0.45  # the share of the columns' association that amounts keep when neighbours are merged


def holds_formatted_amounts(table: Table, cells: Cells, reading: ReadOptions, options: Options) -> bool:
    """Whether a target that was read as many labels, such as "$1,250.50", would be numbers as an input."""
    name = cast(str, table.target)
    if name not in table.coded or len(table.coded[name].levels) <= FEW_CLASSES or _needs_classes(options):
        return False
    as_input = read_table(cells, reading, ignore=[other for other in cells.columns if other != name])
    return name in as_input.columns and feature_of(as_input, name).type is Type.NUMBER


def _needs_classes(options: Options) -> bool:
    return options.has_class_goal or not (options.method == "auto" or METHODS[options.method].learns_numbers)


def is_amount(target: Feature, features: tuple[Feature, ...], options: Options) -> tuple[bool, list[str]]:
    """Whether a target that the user has not typed is a number, with a note if there is room for doubt.

    `target` is a category if its numbers are whole.
    """
    name, quoted = target.name, shell_quoted(target.name)
    if target.type is Type.NUMBER:
        is_number, size = True, len(np.unique(target.values[:_SAMPLE_ROWS]))
        is_doubtful = size <= FEW_CLASSES
    elif target.type is Type.INTEGER:
        size = len(target.levels)
        is_sparse = size > MAX_CLASSES or int(np.sum(np.bincount(target.values) < 3)) > size / 4
        needs_classes = _needs_classes(options)
        is_number = size > FEW_CLASSES and (is_sparse or not (needs_classes or _are_codes(target, features)))
        is_doubtful = _DOUBTFUL <= size <= MAX_CLASSES and (is_number or not needs_classes)
    else:
        return False, []
    note = f"Took {name!r} for {size:,} classes. If its numbers are amounts, pass --numeric {quoted}."
    if is_number:
        note = f"Took {name!r} for a number. If each of its values is a class, pass --categorical {quoted}."
    return is_number, [note] * is_doubtful


def numeric_problem(target: Feature, features: tuple[Feature, ...], options: Options) -> Problem:
    name, amounts = target.name, target.values.astype(np.float64)
    instead = f"If each of its values is a class, pass --categorical {shell_quoted(name)}."
    if options.has_class_goal:
        given = f"{options.point_flags[0]} is" if options.point_flags else "--goal, --positive and --cost are"
        raise OptionError(f"{given} for classes, and {name!r} is a number. {instead}")
    if not METHODS[options.method].learns_numbers:
        able = " or ".join(word for word, method in METHODS.items() if method.learns_numbers)
        raise OptionError(
            f"The method {options.method} learns classes, and {name!r} is a number. "
            f"Use --method {able}. {instead}"
        )
    if not np.abs(amounts).max() < 1e150:
        raise TableError(
            f"The target {name!r} holds {max(amounts, key=abs):g}, which is too large to average. "
            "If it marks a row with no outcome, name it with --missing."
        )
    bands = _bands(amounts, _BANDS)
    labels = tuple(range(int(bands.max()) + 1))
    return Problem(name, labels, bands, np.ones(len(bands)), np.eye(len(labels)), features, amounts=amounts)


def _bands(amounts: Array, count: int) -> Array:
    """Each row's quantile band. There are two or more unless all the amounts are equal."""
    lower = amounts[amounts < amounts.max()]
    if not len(lower):
        return np.zeros(len(amounts), np.int32)
    edges = np.quantile(amounts, np.arange(1, count) / count, method="lower")
    return np.unique(np.minimum(edges, lower.max())).searchsorted(amounts).astype(np.int32)


def _are_codes(target: Feature, features: tuple[Feature, ...]) -> bool:
    """Whether the other columns tell the values apart, but neighbouring values no less than distant ones."""
    rows = np.arange(0, len(target.values), 1 + len(target.values) // _SAMPLE_ROWS)
    if not (columns := [quantile_bins(feature.take(rows)) for feature in features]):
        return False
    codes, values = np.array([each.codes for each in columns]), target.values[rows]
    sizes = np.array([each.size for each in columns])
    unordered = np.zeros_like(sizes)  # so that every column is merged into a few bins
    exact, merged = (
        associations(codes, np.unique(each, return_inverse=True)[1].astype(np.int32), sizes, unordered).sum()
        for each in (values, _bands(values, 2 * _BANDS))
    )
    noise = np.sqrt(2 * np.minimum(sizes, 5).sum() * len(target.levels))
    expected = np.sqrt(2 * np.minimum(sizes, 5) * len(target.levels)).sum() / 2  # since no excess is below 0
    return bool(exact > expected + _SIGNIFICANT * noise and merged < _LEAST_KEPT * (exact - expected))
