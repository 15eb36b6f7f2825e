"""`points` from end to end: bin the columns, follow the penalty path, refit, round, and write the rules."""

import math
from collections.abc import Iterator
from dataclasses import replace

from rulegen.learners.common.derived_features import FeatureScreen, plain_features
from rulegen.learners.common.problem import Array, Hypothesis, Problem
from rulegen.learners.common.programs import training_evaluation
from rulegen.learners.common.sampling import inflation, sampled
from rulegen.learners.options import Options
from rulegen.learners.points.penalty_path import AdditivePath
from rulegen.learners.points.rounding import final_fit, with_amounts, with_points
from rulegen.learners.points.rule_pool import RulePool
from rulegen.learners.points.scorecard import ScorecardWriter, found_rules
from rulegen.learners.points.targets import ClassTarget, NumberTarget
from rulegen.model import Literal, Policy, Rule

SEARCH_ROWS = 100_000  # for one score; with more classes, fewer
_LEAST_ROWS = 10_000
_REFIT_CELLS = 2**26  # of rows by rules
# Rounding may add this many nats to the loss, and this share of it.
_ROUNDING_NATS, _ROUNDING_SHARE = 0.5, 2e-4


def learn(whole: Problem, options: Options) -> Hypothesis:
    scored = _scored_classes(whole, options)
    rows = max(int(SEARCH_ROWS / math.sqrt(len(scored))), min(_LEAST_ROWS, SEARCH_ROWS))
    # A sample meets a small min_support for the whole table, but would be far too strict about a large one.
    problem = sampled(whole, rows, "search") if options.min_support <= max(rows // 1000, 1) else whole
    target, features = _target(problem, scored), plain_features(problem)
    pool = RulePool(problem, features, FeatureScreen(problem, options.derived).propose())
    path = AdditivePath(pool, target, options, inflation(whole, problem))
    if features:
        path.run()
    found = found_rules(path.searches) if pool.rule_count and path.is_significant() else []
    taken = whole.baseline.terms if whole.baseline else ()
    writer = ScorecardWriter(pool, [rule.tests for rule in found], taken)
    rules = tuple(Rule(writer.condition(rule.tests), Literal(0.0)) for rule in found)
    draft = Hypothesis(rules, Literal(0.0), Policy.SUM, writer.definitions(), comments=writer.comments())

    degrees: Iterator[Array] = (pool.degrees(rule.tests) for rule in found)
    if problem is not whole:
        refitted = sampled(whole, max(rows, _REFIT_CELLS // (len(found) + 6 * len(scored))), "refit")
        target = _target(refitted, scored)
        degrees = map(training_evaluation(refitted, draft).degrees, range(len(rules)))
        fitted_on = "all" if refitted is whole else f"{refitted.height:,}"
        note = f"The rules were found on a sample of {problem.height:,} rows, and fitted on {fitted_on}."
        draft = replace(draft, notes=(note,))
    scores = []
    for at, score in enumerate(path.scores):
        start = score.coefficients[0] if found else target.starts[at]
        scores.append(
            target.score(at, [start, *(rule.coefficient for rule in found if rule.score == at)], degrees)
        )
        scores[-1].signs[1:] = [
            score.polarity * (pool.trend(rule.tests) or 0) for rule in found if rule.score == at
        ]
    final_fit(scores, path.ridge, path.dispersion)
    allowance = _ROUNDING_NATS * path.dispersion + _ROUNDING_SHARE * path.loss
    if isinstance(target, NumberTarget):
        return with_amounts(draft, target, scores, allowance)
    return with_points(draft, target, scores, allowance)


def _scored_classes(problem: Problem, options: Options) -> list[int]:
    """Of two classes, the positive or else the rarer gets all the points. A number has one score."""
    if problem.amounts is not None:
        return [0]
    if len(problem.labels) > 2:
        return list(range(len(problem.labels)))
    return [problem.labels.index(problem.rarest_label if options.positive is None else options.positive)]


def _target(problem: Problem, scored: list[int]) -> NumberTarget | ClassTarget:
    return ClassTarget(problem, scored) if problem.amounts is None else NumberTarget(problem, problem.amounts)
