"""Lay the metrics of classification out as plain text."""

from collections.abc import Sequence

from rulegen.evaluation.metrics import Interval, Scores
from rulegen.language.spelling import value_text
from rulegen.model import Value
from rulegen.text import aligned, amount, percent

# With more labels than this a matrix is too wide to read, so each outcome lists its cells that are not 0.
_WIDEST = 10


def score_lines(scores: Scores) -> list[str]:
    """The headline figures."""
    rows = [
        ["accuracy", percent(scores.accuracy), f"95% interval {interval_text(scores.accuracy_interval)}"],
        ["baseline", percent(scores.baseline), f"always {value_text(scores.commonest)}"],
        ["balanced accuracy", percent(scores.balanced_accuracy), ""],
    ]
    others = (("AUC", scores.auc), ("log loss", scores.log_loss))
    rows += [[name, f"{figure:.3f}", ""] for name, figure in others if figure is not None]
    return aligned(rows, slice(1, 2))


def decimal_text(number: float | None, digits: int = 3) -> str:
    return "-" if number is None else f"{number:.{digits}f}"


def interval_text(interval: Interval | None) -> str:
    return "-" if interval is None else f"{percent(interval[0])} to {percent(interval[1])}"


def confusion_lines(scores: Scores) -> list[str]:
    return _matrix("actual \\ predicted", scores.outcomes, scores.labels, scores.confusion)


def cross_table_lines(scores: Scores) -> list[str]:
    by_label = list(zip(*scores.confusion, strict=True))
    return _matrix("predicted \\ actual", scores.labels, scores.outcomes, by_label, shares=True)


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


def class_lines(scores: Scores) -> list[str]:
    rows = [
        [value_text(each.label), amount(each.rows), percent(each.precision), percent(each.recall)]
        for each in scores.classes
    ]
    return aligned([["class", "rows", "precision", "recall"], *rows], slice(1, None))
