"""The compiled search against plain NumPy and scikit-learn."""

import numpy as np
import pytest
from learners import problem_of
from sklearn.linear_model import LogisticRegression

from rulegen.learners.common.problem import Feature
from rulegen.learners.options import Options
from rulegen.learners.points.knots import grid_column
from rulegen.learners.points.local_search import ScoreSearch
from rulegen.learners.points.losses import LogisticLoss
from rulegen.learners.points.newton import AdditiveScore
from rulegen.learners.points.proposals import Penalty, Proposer
from rulegen.learners.points.rule_pool import RulePool
from rulegen.learners.points.targets import NumberTarget
from rulegen.model import Type


def test_newtons_method_agrees_with_logistic_regression():
    random = np.random.default_rng(0)
    terms, weights = random.random((4, 2500)).astype(np.float32), random.uniform(0.5, 2, 2500)
    terms[0] = 1
    signs = np.sign([-1, 3, -2, 0.5] @ terms + random.logistic(size=2500))
    score = AdditiveScore(LogisticLoss(signs, weights), np.zeros(2500, np.float32), terms, np.zeros(4))
    score.refit(np.array([1e-6, 2, 2, 2]), 1e-4)
    peer = LogisticRegression(C=1 / 2, tol=1e-8).fit(terms[1:].T.astype(float), signs, weights)
    assert score.coefficients == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=2e-3)


def test_each_proposals_gain_is_that_of_a_full_least_squares_refit(applicants):
    table = applicants("loss").with_columns(applicants("loss")["income"] // 10).drop("noise")
    problem = problem_of(table, "loss")
    pool, target = RulePool(problem, problem.features, []), NumberTarget(problem, problem.amounts)
    proposer = Proposer(pool, Options())
    search = ScoreSearch(target.score(0, [0.0], iter(())), proposer, Options())
    search.refit(Penalty(1e-6, 0, 1e-6))

    def loss(rules):
        terms = np.array([pool.degrees(rule) for rule in rules], float).T
        return np.linalg.lstsq(terms, target.losses[0].targets.astype(float))[1][0] / 2

    for _ in range(7):
        proposals = (proposer.propose(rule, rule)[0] for rule in search.rules)
        gain, _, change = max(proposals, key=lambda each: each[0])
        assert gain == pytest.approx(loss(search.rules) - loss([*search.rules, change.new]), rel=2e-3)
        assert search.attempt(change)
    assert any(test.predicate.span for test in pool.tests) and max(map(len, search.rules)) > 1


@pytest.mark.parametrize("seed", range(12))
def test_bins_end_at_their_knots(seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=[3, 40, 2000][seed % 3])
    values = np.append(
        [z, np.exp(6 * z), (3 * z).round(), np.where(z > 1, np.inf, z / 1e9)][seed % 4], np.nan
    )
    binned, knots, majors = grid_column(Feature("x", Type.NUMBER, values))
    assert (np.diff(knots) > 0).all() and (np.diff(majors) > 0).all()
    expected = np.minimum(knots.searchsorted(values[:-1]), binned.size - 1)
    assert binned.codes.tolist() == [*expected, binned.size]
