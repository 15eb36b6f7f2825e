"""The notes on a fit: what was chosen for the user, and what the rules leave out."""

from collections.abc import Iterator

from rulegen.learners.pipeline.fitting import Fit
from rulegen.learners.pipeline.leakage import leak_notes
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.text import listed, shell_quoted


def fit_notes(data: TrainingData, fitted: Fit) -> Iterator[str]:
    problem, hypothesis = data.problem, fitted.hypothesis
    yield from data.notes
    for name in fitted.period_dates:
        use = (
            "only its lasting change is used" if name in fitted.program.inputs else "the rules do not use it"
        )
        yield (
            f"{name!r} tells past periods apart, which says little of new rows, so {use}. "
            f"To learn from all of it, pass --include {shell_quoted(name)}."
        )
    if plain := fitted.most_accurate:
        label = problem.labels[plain.recalls.argmin()]
        yield (
            f"The most accurate rules find {plain.recalls.min():.0%} of the {label!r} rows, "
            "so both classes were given equal weight. For accuracy alone, pass --goal accuracy."
        )
    if not hypothesis.rules:
        yield _why_no_rule(data, repr(hypothesis.default))
    else:
        confusion = fitted.confusion
        never = (confusion.sum(axis=0) == 0) & (confusion.sum(axis=1) > 0)
        if absent := [label for label, is_absent in zip(problem.labels, never, strict=True) if is_absent]:
            first = shell_quoted(str(absent[0]))
            cure = f" To rank by risk, pass --goal probability --positive {first}."
            yield f"No rule gives {listed(map(repr, absent), 'or', 5)}." + cure * (
                data.options.method == "cover"
            )
    yield from hypothesis.notes
    yield from leak_notes(problem, hypothesis.rules, 1 - fitted.accuracy)


def _why_no_rule(data: TrainingData, default: str) -> str:
    if data.has_one_class:
        return f"{data.problem.target!r} is {default} in every row, so there is no rule to learn."
    if not data.problem.features:
        return f"No column is left to learn from, so the answer is always {default}."
    if data.kept:
        return "No rule was added to the kept ones."
    limit = f" with --min-support {data.options.min_support}" if data.options.min_support > 1 else ""
    return f"No rule{limit} does better than always giving {default}, beyond what chance would explain."
