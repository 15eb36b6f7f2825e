"""For two classes: each rule's rows as a segment, ranked by how often they have the rarer class."""

from dataclasses import dataclass

from rulegen.evaluation.classification import Performance
from rulegen.model import Value


@dataclass(frozen=True)
class Segment:
    """`taken` and `caught` are running shares, of all rows and of those with the class."""

    name: str
    rows: float
    ranking_rate: float
    rate: float
    lift: float
    taken: float
    caught: float


@dataclass(frozen=True)
class Gains:
    label: Value
    rate: float
    segments: list[Segment]
    is_ranked_by_file: bool

    @property
    def curve(self) -> list[tuple[float, float]]:
        return [(0.0, 0.0), *((segment.taken, segment.caught) for segment in self.segments)]


def gains_of(found: Performance, filed: Performance | None) -> Gains | None:
    """To rank new rows by their own rates would flatter the rules, so the file's rates come first."""
    sizes = [sum(row) for row in found.confusion]
    if len(sizes) != 2 or not all(sizes):
        return None
    rare = int(sizes[1] <= sizes[0])
    guide = filed if filed and filed.outcomes == found.outcomes and not found.is_training else found
    usual = sizes[rare] / found.total
    rates = [rule.by_outcome[rare] / rule.rows if rule.rows else usual for rule in guide.rules]
    segments, taken, caught = [], 0.0, 0.0
    for ranking_rate, rule in sorted(zip(rates, found.rules, strict=True), key=lambda pair: -pair[0]):
        if rule.rows:
            taken, caught = taken + rule.rows, caught + rule.by_outcome[rare]
            rate = rule.by_outcome[rare] / rule.rows
            shares = min(taken / found.total, 1.0), min(caught / sizes[rare], 1.0)
            segments.append(Segment(rule.name, rule.rows, ranking_rate, rate, rate / usual, *shares))
    return Gains(found.outcomes[rare], usual, segments, guide is not found)
