"""Lay the figures out as plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rulegen.language.spelling import name_text, value_text
from rulegen.model import Value
from rulegen.text import aligned, amount, one_line, percent

if TYPE_CHECKING:
    from rulegen.evaluation.metrics import Interval, Performance, RuleFigures, Scores

# With more labels than this a matrix is too wide to read, so each outcome lists its cells that are not 0.
_WIDEST = 10


def performance_text(result: Performance) -> str:
    against = "" if result.target == result.decision else f" against {name_text(result.target)}"
    weighed = "" if result.total == result.rows else f" that weigh {amount(result.total)}"
    heading = [f"{name_text(result.decision)}{against} on {result.table}, {result.rows:,} rows{weighed}"]
    if result.is_training:
        heading.append(
            "The file was counted on these rows. If it was learned from them, these are training figures."
        )
    if result.is_cross:
        heading.append(
            "The outcomes are not the rules' labels, so this is a cross-table and has no accuracy."
        )
        parts = [heading, _cross_table(result), _rule_lines(result)]
    else:
        parts = [heading, score_lines(result), _confusion(result), _class_lines(result), _rule_lines(result)]
    return "\n\n".join("\n".join(lines) for lines in parts)


def score_lines(scores: Scores) -> list[str]:
    """The headline figures."""
    rows = [
        ["accuracy", percent(scores.accuracy), f"95% interval {_span(scores.accuracy_interval)}"],
        ["baseline", percent(scores.baseline), f"always {value_text(scores.commonest)}"],
        ["balanced accuracy", percent(scores.balanced_accuracy), ""],
    ]
    others = (("AUC", scores.auc), ("log loss", scores.log_loss))
    rows += [[name, f"{figure:.3f}", ""] for name, figure in others if figure is not None]
    return aligned(rows, slice(1, 2))


def _span(interval: Interval | None) -> str:
    return "-" if interval is None else f"{percent(interval[0])} to {percent(interval[1])}"


def _confusion(scores: Scores) -> list[str]:
    return _matrix("actual \\ said", scores.outcomes, scores.labels, scores.confusion)


def _cross_table(scores: Scores) -> list[str]:
    by_label = list(zip(*scores.confusion, strict=True))
    return _matrix("said \\ actual", scores.labels, scores.outcomes, by_label, shares=True)


def _matrix(
    corner: str,
    down: Sequence[Value],
    across: Sequence[Value],
    cells: Sequence[Sequence[float]],
    shares: bool = False,
) -> list[str]:
    names = list(map(value_text, across))
    rows = [[corner, *names] if len(names) <= _WIDEST else [corner, ""]]
    for label, counts in zip(down, cells, strict=True):
        total = sum(counts)
        texts = [
            amount(each) + (f" ({percent(each / total)})" if shares and total else "") for each in counts
        ]
        if len(names) > _WIDEST:
            largest = sorted((at for at, each in enumerate(counts) if each), key=lambda at: -counts[at])
            texts = [", ".join(f"{names[at]} ({amount(counts[at])})" for at in largest)]
        rows.append([value_text(label), *texts])
    return aligned(rows, slice(1, None)) if len(names) <= _WIDEST else aligned(rows)


def _class_lines(scores: Scores) -> list[str]:
    rows = [
        [value_text(each.label), amount(each.rows), percent(each.precision), percent(each.recall)]
        for each in scores.classes
    ]
    return aligned([["class", "rows", "precision", "recall"], *rows], slice(1, None))


def _rule_lines(result: Performance) -> list[str]:
    rate = value_text(result.rules[0].outcome) if result.is_cross else "right"
    written = "in the file (stale)" if result.stale else "in the file"
    rows = [["rule", "label", "rows", rate, "95% interval", "lift", written], *map(_rule_row, result.rules)]
    has_counts = any(rule.counts for rule in result.rules)
    return aligned([row if has_counts else row[:-1] for row in rows], slice(2, None))


def _rule_row(rule: RuleFigures) -> list[str]:
    lift = "-" if rule.lift is None else f"{rule.lift:.2f}"
    counts = rule.counts
    written = (
        "-"
        if counts is None
        else f"{percent(counts.hits / counts.total if counts.total else None)} of {amount(counts.total)}"
    )
    return [
        one_line(rule.name),
        value_text(rule.label),
        amount(rule.rows),
        percent(rule.rate),
        _span(rule.interval),
        lift,
        written,
    ]
