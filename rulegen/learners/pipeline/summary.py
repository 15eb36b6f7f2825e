"""What `learn` says at the end: the size of the rules, how they do, and which columns matter."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rulegen.language.spelling import name_text
from rulegen.learners.common.measures import importance
from rulegen.learners.pipeline.cross_validation import Estimate
from rulegen.learners.pipeline.fitting import Fit
from rulegen.model import Program, names_in, tests_in
from rulegen.text import counted, percent

_RANKED = 8  # so many columns are named


@dataclass(frozen=True)
class Summary:
    rows: int
    rules: int
    conditions: int  # each comparison is one, and so is each `let`
    goal: str
    training_accuracy: float
    importance: Mapping[str, float]
    estimate: Estimate | None = None

    def __str__(self) -> str:
        size = f"{counted(self.rules, 'rule')} with {counted(self.conditions, 'condition')}"
        lines = [f"Learned {size} from {counted(self.rows, 'row')}."]
        if ranked := [f"{name_text(name)} {share:.0%}" for name, share in self.importance.items()]:
            lines.append(f"Importance: {', '.join(ranked[:_RANKED])}{', ...' * (len(ranked) > _RANKED)}")
        lines.append(
            f"Training accuracy: {percent(self.training_accuracy)}, on the rows that they were learned from."
        )
        return "\n".join([*lines, str(self.estimate)] if self.estimate else lines)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"estimate": self.estimate and self.estimate.to_dict()}


def summarise(program: Program, fitted: Fit) -> Summary:
    needed = program.only(fitted.name)
    decision = needed.decision()
    confusion = fitted.tally.confusion(decision)
    return Summary(
        rows=fitted.tally.height,
        rules=len(decision.rules),
        conditions=len(needed.lets) + sum(1 for rule in decision.rules for _ in tests_in(rule.normal)),
        goal=fitted.goal,
        training_accuracy=float(confusion.trace() / confusion.sum()),
        importance=dict(fitted.hypothesis.importance) or _importance(needed, fitted),
    )


def _importance(program: Program, fitted: Fit) -> dict[str, float]:
    """Each rule shares the rows that it decides among its columns, and a `let` passes its share on."""
    credit: Counter[str] = Counter()
    for rule, rows in zip(program.decision().rules, fitted.tally.weights.sum(axis=1).tolist(), strict=False):
        names = names_in(rule.normal)
        credit.update(dict.fromkeys(names, rows / len(names)))
    for let in reversed(program.lets.values()):
        if names := let.reads:
            credit.update(dict.fromkeys(names, credit.pop(let.name, 0) / len(names)))
    return importance(credit.items())
