"""The fuzzy learner from end to end: bin, partition, grow, prune, flatten, select, and name the terms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rulegen.evaluation.tally import Tally, tally_rows
from rulegen.learners.common.binning import BinnedColumn, quantile_bins
from rulegen.learners.common.predicates import Span
from rulegen.learners.common.problem import Array, Hypothesis, Problem
from rulegen.learners.common.programs import training_evaluation
from rulegen.learners.common.sampling import sampled
from rulegen.learners.fuzzy import cmeans, morphology
from rulegen.learners.fuzzy.growing import FuzzyGrower, FuzzyGrowthSettings, FuzzyTree, prune
from rulegen.learners.fuzzy.inference import RuleScorer
from rulegen.learners.fuzzy.partitions import Footprint, Partition
from rulegen.learners.fuzzy.paths import merged
from rulegen.learners.fuzzy.rule_selection import RuleBase, generalised
from rulegen.learners.fuzzy.split_search import EPSILON
from rulegen.learners.fuzzy.terms import TermNames
from rulegen.learners.fuzzy.tracing import FuzzyTrace
from rulegen.learners.fuzzy.type2 import footprint
from rulegen.learners.options import Options
from rulegen.model import Policy, Rule, Term, Type
from rulegen.progress import status

MAX_ROWS = 100_000
MAX_DEPTH = 50
_PRIOR_ROWS = 2.0  # rows, as in Laplace's estimate; an unpruned leaf keeps its plain shares
_PENALTY_SCALE = {"low": 2.5, "normal": 1.0, "high": 0.4}  # by detail


def learn(problem: Problem, options: Options) -> Hypothesis:
    sample = _subsampled(problem)
    columns = [quantile_bins(feature) for feature in sample.features]
    numbers = ((at, column) for at, column in enumerate(columns) if column.feature.type is Type.NUMBER)
    partitions = {at: Partition(column) for at, column in numbers if column.size}
    if options.partition == "cmeans":
        for partition in partitions.values():
            _cluster(partition, sample.weights)
    status("Growing fuzzy trees")
    trees = _grow(sample, columns, partitions, options)
    status("Choosing rules")
    base = _select(sample, columns, trees, options)
    footprints = _footprints(base, partitions, options) if options.type2 else {}
    # An unpruned leaf's lesser rules never decide a row, but they give its probabilities.
    least = options.min_support if options.prune or options.min_support > 1 else 0
    while True:
        hypothesis = _hypothesis(problem, base, footprints)
        tally = _tally(problem, hypothesis)
        if not base.drop_small(tally.rows[:-1].tolist(), least):
            break
    shown = FuzzyTrace(trees, columns, problem.labels)
    workings = shown.drawings() if options.tree else {}
    if options.trace:
        workings["trace"] = shown.trace()
    notes = tuple(_notes(problem, sample, hypothesis, partitions, options))
    return replace(hypothesis, notes=notes, workings=workings, counts=tally.weights)


def _subsampled(problem: Problem) -> Problem:
    """A stratified sample of about MAX_ROWS rows, if there are more."""
    sample = sampled(problem, MAX_ROWS, "search")
    if sample is problem:
        return problem
    # Pruning reads weights as rows, so they shrink by as much as the evidence does (by Kish's formula).
    shrink = np.square(problem.cost_weights).sum() / np.square(sample.cost_weights).sum()
    return replace(sample, weights=sample.weights * shrink)


def _cluster(partition: Partition, weights: Array) -> None:
    column = partition.column
    counts = np.bincount(column.codes, weights, column.size + 1)[:, None]
    for span in cmeans.spans(column, counts):
        if fitted := partition.fitted(span):
            partition.add(fitted, counts)


def _grow(
    problem: Problem, columns: Sequence[BinnedColumn], partitions: Mapping[int, Partition], options: Options
) -> list[FuzzyTree]:
    weights, labels = problem.cost_weights, len(problem.labels)
    # Splits that gain less would seldom give a rule that is worth its penalty, and they cost time.
    least_gain = _PENALTY_SCALE[options.detail] * (1.5 + 0.03 * math.sqrt(weights.sum()))
    growth = FuzzyGrowthSettings(
        least_gain=least_gain if options.prune else 0.1,
        mdl_share=0.4 if options.prune else 0.0,
        least_rows=max(2.0, (options.min_support - 1) * float(weights.mean())),
        max_depth=min(options.max_depth or MAX_DEPTH, MAX_DEPTH),
        thorough=options.trace,
        extend=options.partition != "cmeans",
    )
    grower = FuzzyGrower(columns, partitions, growth)
    # Two classes' trees would be mirror images.
    if options.trees != "per-class" or labels == 2:
        return [FuzzyTree(grower.grow([problem.classes.astype(np.int16)], labels, weights)[0], None)]
    roots = grower.grow([(problem.classes == label).astype(np.int16) for label in range(labels)], 2, weights)
    return [FuzzyTree(root, label) for label, root in enumerate(roots)]


def _select(
    problem: Problem, columns: Sequence[BinnedColumn], trees: Sequence[FuzzyTree], options: Options
) -> RuleBase:
    scorer, penalty = RuleScorer(problem, columns, _PRIOR_ROWS if options.prune else EPSILON), None
    if options.prune:
        # An error shows in two classes' trees. The more errors, the more a condition can gain from noise.
        errors = sum(prune(tree.root) for tree in trees) / min(2, len(trees))
        penalty = _PENALTY_SCALE[options.detail] * (0.4 + 0.11 * math.sqrt(errors))
    leaves = (
        (merged(node.path), label)
        for tree in trees
        for node in tree.root.walk()
        if node.path and not node.children
        for label in _labels(tree, node.totals / node.rows, scorer.utility, options.prune)
    )
    base = RuleBase(scorer, generalised(scorer, leaves, options.max_conditions or math.inf, penalty), penalty)
    if options.max_rules:
        base.keep_best(options.max_rules)
    return base


def _labels(tree: FuzzyTree, shares: Array, utility: Array, pruned: bool) -> list[int]:
    """The labels that a leaf gives rules for: its best or, in an unpruned tree, all that would weigh 0.01."""
    if tree.label is not None:
        return [tree.label] if shares[1] >= (1 / 3 if pruned else 0.005) else []
    return [int(np.argmax(shares @ utility))] if pruned else list(map(int, np.flatnonzero(shares >= 0.005)))


def _footprints(
    base: RuleBase, partitions: Mapping[int, Partition], options: Options
) -> dict[tuple[int, Span], Footprint]:
    status("Resampling the terms")
    make = cmeans.spans if options.partition == "cmeans" else morphology.spans
    used = {(test.column, test.span) for rule in base.rules for test in rule.tests if test.span}
    return {(at, span): footprint(partitions[at], span, make) for at, span in used}


def _hypothesis(
    problem: Problem, base: RuleBase, footprints: Mapping[tuple[int, Span], Footprint]
) -> Hypothesis:
    base.rules.sort(key=lambda rule: (rule.label, -rule.percent))
    names = TermNames(base.scorer.columns, (rule.tests for rule in base.rules))
    rules = tuple(
        Rule(names.condition(rule.tests), problem.labels[rule.label], weight=rule.percent / 100)
        for rule in base.rules
    )
    return Hypothesis(rules, problem.labels[base.default], Policy.STRONGEST, names.terms(footprints))


def _tally(problem: Problem, hypothesis: Hypothesis) -> Tally:
    """The rows that each rule decides, by the interpreter, since bins and bytes could differ by a row."""
    evaluation = training_evaluation(problem, hypothesis)
    return tally_rows(evaluation, problem.labels, problem.classes, problem.weights, ranked=False)


def _notes(
    problem: Problem,
    sample: Problem,
    hypothesis: Hypothesis,
    partitions: Mapping[int, Partition],
    options: Options,
) -> Iterator[str]:
    if sample is not problem:
        yield f"Learned from {sample.height:,} of the {problem.height:,} rows. The counts are of them all."
    predicted = {hypothesis.default, *(rule.label for rule in hypothesis.rules)}
    absent = [at for at, label in enumerate(problem.labels) if label not in predicted]
    is_crowded = not options.max_rules and any(not each.has_room for each in partitions.values())
    if is_crowded and np.isin(sample.classes, absent).mean() > 0.2:
        yield (
            f"No rule gives {len(absent)} of the {len(problem.labels)} classes. Five terms to a column may "
            "be too few to tell them apart; the methods cover and c45 have no such limit."
        )
    terms = [each for each in hypothesis.definitions if isinstance(each, Term)]
    if hypothesis.rules and not terms:
        yield "No rule tests the size of a number, so the rules have no fuzzy terms."
    elif options.type2 and terms and not any(term.is_interval for term in terms):
        yield "Resampling moved no ramp, so the terms are of type 1."
