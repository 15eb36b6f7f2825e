"""The notes on a fit: what was chosen for the user, and what the rules leave out."""

from collections.abc import Iterator

import numpy as np

from rulegen.language.phrases import class_text, is_number
from rulegen.learners.pipeline.fit_results import ClassFit, NumberFit
from rulegen.learners.pipeline.leakage import leak_notes
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Points
from rulegen.text import listed, shell_quoted, significant


def fit_notes(data: TrainingData, fitted: ClassFit | NumberFit) -> Iterator[str]:
    problem, hypothesis = data.problem, fitted.hypothesis
    yield from data.notes
    for name in fitted.period_dates:
        use = (
            "only a lasting change, or a part such as its weekday, is used"
            if name in fitted.program.inputs
            else "the rules do not use it"
        )
        yield (
            f"{name!r} tells past periods apart, which says little of new rows, so {use}. "
            f"To learn from all of it, pass --include {shell_quoted(name)}."
        )
    if isinstance(fitted, ClassFit):
        yield from _class_notes(data, fitted)
    else:
        errors = fitted.performance
        yield from errors.notes
        if not hypothesis.rules:
            yield _why_no_rule(data, significant(errors.mean_prediction))
    yield from hypothesis.notes
    yield from leak_notes(problem, hypothesis.rules, fitted.unexplained)


def _class_notes(data: TrainingData, fitted: ClassFit) -> Iterator[str]:
    labels, default = data.problem.labels, fitted.hypothesis.default
    given, occurring = fitted.confusion.sum(axis=0), fitted.confusion.sum(axis=1)
    if plain := fitted.most_accurate:
        label = labels[plain.recalls.argmin()]
        name = class_text(label) if is_number(label) else repr(label)
        yield (
            f"The most accurate rules find {plain.recalls.min():.0%} of the {name} rows, "
            "so both classes were given equal weight. For accuracy alone, pass --goal accuracy."
        )
    if not fitted.hypothesis.rules:
        yield _why_no_rule(data, repr(labels[given.argmax()] if isinstance(default, Points) else default))
    elif absent := [
        labels[at] for at in np.argsort(-occurring, kind="stable") if occurring[at] and not given[at]
    ]:
        never = listed(map(repr, absent), "or", 5)
        cure = f" To rank by risk, pass --goal probability --positive {shell_quoted(str(absent[0]))}."
        if isinstance(default, Points):
            yield f"No training row has enough points for {never}."
        else:
            yield f"No rule gives {never}." + cure * (data.options.method == "cover")
    if fitted.stage:
        yield f"For the scorecard's own probabilities, pass --decision {shell_quoted(fitted.stage)}."


def _why_no_rule(data: TrainingData, default: str) -> str:
    if data.has_one_class:
        return f"{data.problem.target!r} is {default} in every row, so there is no rule to learn."
    if not data.problem.features:
        return f"No column is left to learn from, so the answer is always {default}."
    if data.kept:
        return "No rule was added to the kept ones."
    limit = f" with --min-support {data.options.min_support}" if data.options.min_support > 1 else ""
    return f"No rule{limit} does better than always giving {default}, beyond what chance would explain."
