"""The options of learning. Each is a keyword of `rulegen.learn` and an option of the `learn` command."""

from dataclasses import dataclass

from rulegen.model import Label


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = "cover"
    goal: str = "auto"  # a learner sees accuracy, balanced or probability, never auto
    positive: Label | None = None
    detail: str = "normal"
    max_rules: int | None = None
    max_conditions: int | None = None  # in one rule; each comparison is one, so a range is two
    min_support: int = 1  # the fewest rows that a rule may decide
    derived: bool = True
    criterion: str = "gain"
    max_depth: int | None = None
    prune: bool = True
    trace: bool = False
    tree: bool = False  # whether to draw the tree into the draft's workings
    partition: str | None = None  # None, here and for `trees`, is the fuzzy learner's own choice
    trees: str | None = None  # "single" or "per-class"
    type2: bool = False
