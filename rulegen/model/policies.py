"""Hit policies: how a decision turns the rules that hold into one answer."""

from enum import Enum, auto


class Aggregation(Enum):
    FIRST = auto()
    MAX = auto()
    SUM = auto()


class ProbabilitySource(Enum):
    NONE = auto()
    COUNTS = auto()  # of the rule that decides
    SHARES = auto()  # of the labels' scores in their sum
    ODDS = auto()  # from the labels' points, on the file's scale


class Policy(Enum):
    """Dispatch on a policy with `match` and `assert_never`, so that mypy finds each place for a new one."""

    FIRST = "first", Aggregation.FIRST, ProbabilitySource.COUNTS
    FORMULA = "first", Aggregation.FIRST, ProbabilitySource.NONE  # the first rule that holds gives a number
    STRONGEST = "strongest", Aggregation.MAX, ProbabilitySource.SHARES
    VOTE = "vote", Aggregation.SUM, ProbabilitySource.SHARES
    SUM = "sum", Aggregation.SUM, ProbabilitySource.NONE
    POINTS = "points", Aggregation.SUM, ProbabilitySource.ODDS

    def __init__(self, word: str, aggregation: Aggregation, probabilities: ProbabilitySource) -> None:
        self.word, self.aggregation, self.probabilities = word, aggregation, probabilities
        self.gives_number = probabilities is ProbabilitySource.NONE
        # Only the first rule that holds counts, so the order of the rules matters and they take no terms.
        self.is_ordered = aggregation is Aggregation.FIRST
        self.takes_weights = probabilities is ProbabilitySource.SHARES
        # Each rule adds a signed amount to a `start`, which takes the place of `else`.
        self.is_additive = aggregation is Aggregation.SUM and not self.takes_weights

    def __str__(self) -> str:
        return self.word
