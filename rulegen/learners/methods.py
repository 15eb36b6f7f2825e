"""The learning methods, by name, and the options that each takes."""

from __future__ import annotations

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from rulegen.errors import OptionError
from rulegen.learners.options import Options, changed, flag, require_choice

if TYPE_CHECKING:  # the command's help lists the methods, and must not wait for NumPy
    from rulegen.learners.problem import Draft, Problem


@dataclass(frozen=True)
class Method:
    home: str  # imported on use, since most methods need Numba
    description: str  # completes "learned from credit.csv by ..."
    takes: tuple[str, ...]  # its own options; those that no method lists serve them all
    as_taught: bool = False  # a worked exercise must come out as on paper, so the goal `auto` is accuracy

    def learn(self, problem: Problem, options: Options) -> Draft:
        draft: Draft = resolve_name(f"rulegen.learners.{self.home}")(problem, options)
        return draft


_TREE = ("max_depth", "trace", "tree")
_PRUNED = (*_TREE, "detail", "prune")

METHODS = {
    "cover": Method(
        "cover:learn", "sequential covering", ("positive", "detail", "derived", "keep", "goal probability")
    ),
    "textbook": Method(
        "textbook.covering:learn",
        "textbook sequential covering",
        ("positive", "criterion", "trace", "keep"),
        as_taught=True,
    ),
    "id3": Method("trees.induction:learn_id3", "ID3", (*_TREE, "keep"), as_taught=True),
    "c45": Method("trees.induction:learn_c45", "C4.5", (*_PRUNED, "keep")),
    "c50": Method("trees.induction:learn_c50", "C5.0-style rules", _PRUNED),
    "fuzzy": Method(
        "fuzzy.induction:learn", "fuzzy decision trees", (*_PRUNED, "partition", "trees", "type2")
    ),
}


def check_method(options: Options, keeps: bool = False) -> None:
    """Refuse an unknown method, and any option that the method would ignore."""
    require_choice("method", options.method, METHODS)
    for name in (*changed(options), f"goal {options.goal}", *["keep"] * keeps):
        takers = [key for key, method in METHODS.items() if name in method.takes]
        if takers and options.method not in takers:
            raise OptionError(
                f"The method {options.method} does not take {flag(name)}. "
                f"Drop it, or choose a --method that does: {', '.join(takers)}."
            )
