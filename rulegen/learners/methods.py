"""The learning methods, by name."""

from typing import NamedTuple


class Method(NamedTuple):
    function: str  # from a Problem and Options to a Hypothesis; imported on use, since it needs Numba
    description: str  # completes "learned from credit.csv by ..."
    as_taught: bool = False  # a worked exercise must come out as on paper, so the goal `auto` is accuracy
    learns_numbers: bool = False
    is_additive: bool = False  # its rules give probabilities, and the goal only moves the cutoff


METHODS = {
    "cover": Method("cover.induction:learn", "sequential covering", learns_numbers=True),
    "points": Method("points.induction:learn", "additive rules", learns_numbers=True, is_additive=True),
    "textbook": Method("textbook.induction:learn", "textbook sequential covering", as_taught=True),
    "id3": Method("trees.induction:learn_id3", "ID3", as_taught=True),
    "c45": Method("trees.induction:learn_c45", "C4.5"),
    "c50": Method("trees.induction:learn_c50", "C5.0-style rules"),
    "fuzzy": Method("fuzzy.induction:learn", "fuzzy decision trees"),
}
