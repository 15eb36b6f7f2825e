"""The learning methods, by name."""

from dataclasses import dataclass
from pkgutil import resolve_name

from rulegen.learners.options import Options
from rulegen.learners.problem import Draft, Problem


@dataclass(frozen=True)
class Method:
    home: str  # imported on use, since most methods need Numba
    description: str  # completes "learned from credit.csv by ..."

    def learn(self, problem: Problem, options: Options) -> Draft:
        draft: Draft = resolve_name(f"rulegen.learners.{self.home}")(problem, options)
        return draft


METHODS = {
    "cover": Method("cover:learn", "sequential covering"),
    "textbook": Method("textbook:learn", "textbook sequential covering"),
    "id3": Method("trees:learn_id3", "ID3"),
    "c45": Method("trees:learn_c45", "C4.5"),
    "c50": Method("trees:learn_c50", "C5.0-style rules"),
    "fuzzy": Method("fuzzy:learn", "fuzzy decision trees"),
}
