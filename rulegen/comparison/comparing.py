"""Learn with each method at each detail on the same folds, and find the smallest rules that do as well."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import product
from shlex import quote
from typing import Any

import numpy as np
import polars as pl

from rulegen.comparison.quality import FoldAnswers, Metric, Quality, area_under_curve, meets_point, metric_for
from rulegen.comparison.results import ComparedRules, Comparison
from rulegen.errors import OptionError, TableError
from rulegen.evaluation.metrics import Z_95, Interval, wilson
from rulegen.garbage import collection_paused
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.pipeline.calibration import fit_whole
from rulegen.learners.pipeline.fit_results import ClassFit, NumberFit
from rulegen.learners.pipeline.fitting import fit
from rulegen.learners.pipeline.leakage import leak_notes
from rulegen.learners.pipeline.operating_point import fallback_label, flag_limits
from rulegen.learners.pipeline.target import constant_answer
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.learners.pipeline.validation import Validation
from rulegen.learning import Trainer
from rulegen.options import command_words, specs_of
from rulegen.progress import status
from rulegen.read_options import ReadOptions
from rulegen.remote.database import Database

_SPECS = specs_of(Options) | specs_of(ReadOptions)


def compare(table: Any, target: str, *, folds: int | None = None, **options: Any) -> Comparison:
    """Set held-out quality against size, for each method that takes these options of `learn`.

    A `method` or a `detail` that is given is the only one tried.
    """
    if options.get("trace") or options.get("tree"):
        raise OptionError("compare shows no trace and no tree. Give that option to learn.")
    trainer = Trainer(table, target, **options)
    data = trainer.data
    if data.has_one_class:
        raise TableError(f"Every row has the same {data.problem.target!r}, so there is nothing to compare.")
    # All aim at one goal, or their figures would not compare.
    default = None
    if data.options.goal == "auto" and data.problem.amounts is None and not data.options.point_flags:
        default = fit_whole(data)
        data = replace(data, options=replace(data.options, goal=default.options.goal))
    settings, metric = list(_settings(data, options)), metric_for(data)
    finals, validation, answers = _cross_validated(data, settings, default, metric, folds)
    # Where the whole table gives no rule, the rules of some folds say nothing of what the user would get.
    constant = [_without_rules(data, each) for each in answers[0]]
    answers = [each if final.rules else constant for each, final in zip(answers, finals, strict=True)]

    qualities = [metric.measure(each) for each in answers]
    meets = [meets_point(data, each, validation.effective_rows) for each in answers]
    best = max(
        range(len(finals)),
        key=lambda at: (meets[at], metric.sign * qualities[at].value, -finals[at].conditions),
    )
    candidates = []
    for setting, final, quality, held, is_met in zip(
        settings, finals, qualities, answers, meets, strict=True
    ):
        chosen = {**options, "method": setting.method, "detail": setting.detail, "goal": setting.goal}
        noise = Z_95 * math.sqrt(validation.variance(qualities[best].influence - quality.influence))
        compared = ComparedRules(
            method=setting.method,
            detail=setting.detail,
            rules=len(final.rules),
            conditions=final.conditions,
            score=quality.value,
            interval=_interval(metric, quality, validation),
            auc=None if held[0].probabilities is None else area_under_curve(held).value,
            is_within_noise=is_met and abs(qualities[best].value - quality.value) <= noise,
            meets_point=is_met,
            command=_command(table, data.problem.target, chosen),
            options=chosen,
        )
        candidates.append(compared)
    found = finals[best].hypothesis
    leaks = leak_notes(data.problem, found.rules, finals[best].unexplained)
    return Comparison(
        rows=len(validation.weights),
        folds=len(answers[0]),
        group=validation.group,
        time=validation.time,
        metric=metric.name,
        is_share=metric.is_share,
        baseline=metric.measure(constant).value,
        candidates=tuple(sorted(candidates, key=lambda each: (each.conditions, -metric.sign * each.score))),
        best=candidates[best] if meets[best] else None,
        notes=(*trainer.sample_notes, *data.notes, *found.notes, *leaks, *validation.notes()),
    )


def _settings(data: TrainingData, given: Mapping[str, Any]) -> Iterator[Options]:
    is_number = data.problem.amounts is not None
    methods = [
        name
        for name, each in METHODS.items()
        if not each.as_taught and (each.learns_numbers or not is_number)
    ]
    if given.get("method") not in (None, "auto") or data.kept:  # kept rules settle the kind of decision
        methods = [data.options.method]
    for method, detail in product(
        methods, [given["detail"]] if given.get("detail") else _SPECS["detail"].choices
    ):
        with suppress(OptionError):  # the method does not take one of the options
            yield replace(data.options, method=method, detail=detail)


@collection_paused()
def _cross_validated(
    data: TrainingData,
    settings: Sequence[Options],
    default: ClassFit | NumberFit | None,
    metric: Metric,
    folds: int | None,
) -> tuple[list[ClassFit | NumberFit], Validation, list[Sequence[FoldAnswers]]]:
    """The fit on all rows for each setting, the folds, and each setting's answers in each fold.

    `default` is the fit on all rows for the data's own options, if that is at hand.
    """

    def fit_all(setting: Options) -> ClassFit | NumberFit:
        if default and (setting.method, setting.detail) == (data.options.method, data.options.detail):
            return default
        return fit_whole(replace(data, options=setting))

    ranks = metric.name == "AUC" or (len(data.problem.labels) == 2 and data.problem.amounts is None)
    status(f"Learning in {len(settings)} ways")
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:  # the kernels release the interpreter's lock
        finals = list(pool.map(fit_all, settings))
        validation, by_fold = Validation(data, finals, folds), []
        aims = [each.options for each in finals] if data.options.point_flags else settings
        for seen, held in validation:
            jobs = [pool.submit(_answers, replace(seen, options=each), held, ranks) for each in aims]
            by_fold.append([job.result() for job in jobs])
    return finals, validation, list(zip(*by_fold, strict=True))


def _answers(seen: TrainingData, held: TrainingData, ranks: bool) -> FoldAnswers:
    fitted, problem = fit(seen, is_part=True), held.problem
    weights = held.row_weights.astype(float)
    evaluation = fitted.evaluation(held)
    if problem.amounts is not None:
        return FoldAnswers(problem.amounts, evaluation.predictions(), weights, None)
    return FoldAnswers(
        problem.classes, evaluation.label_indices(), weights, evaluation.probabilities() if ranks else None
    )


def _without_rules(data: TrainingData, fold: FoldAnswers) -> FoldAnswers:
    """The one answer that suits the goal best, for every row."""
    problem = data.problem_for(data.options.goal)
    if limits := flag_limits(data, data.options):
        answer: float = problem.labels.index(fallback_label(data, limits))
    else:
        answer = constant_answer(problem)
    even = None if fold.probabilities is None else np.ones_like(fold.probabilities)
    return fold._replace(answers=np.full(len(fold.outcomes), answer), probabilities=even)


def _interval(metric: Metric, quality: Quality, validation: Validation) -> Interval:
    value, variance = quality.value, validation.variance(quality.influence)
    if metric.is_share:
        rows = value * (1 - value) / variance if 0 < value < 1 and variance else validation.effective_rows
        return wilson(value, rows)
    low, high = value - Z_95 * math.sqrt(variance), value + Z_95 * math.sqrt(variance)
    return (low, min(high, 1.0)) if metric.sign > 0 else (max(low, 0.0), high)


def _command(table: Any, target: str, options: Mapping[str, Any]) -> str:
    """A database's URL is left for the user to fill in, since it may hold a password."""
    source = quote(os.fspath(table)) if isinstance(table, str | os.PathLike) else "TABLE"
    if isinstance(table, Database):
        source = "--db URL " + ("--query SQL" if table.name == "query" else f"--table {quote(table.name)}")
    changed = {name: each for name, each in options.items() if not _SPECS[name].is_default(each)}
    words = (word for name, each in changed.items() for word in command_words(name, _SPECS[name], each))
    return " ".join(["rulegen learn", source, "--target", quote(target), *words])
