"""The fuzzy learner from end to end: bin, partition, grow, prune, flatten, select, and name the terms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rulegen.evaluation.tally import Tally, tally_rows
from rulegen.interpreter.columns import Evaluation
from rulegen.learners.assembly import assemble
from rulegen.learners.features import bind_feature
from rulegen.learners.fuzzy import cmeans, morphology
from rulegen.learners.fuzzy.bins import Column, Ends, Span, bin_column, merged
from rulegen.learners.fuzzy.growing import Grower, Growth, Tree, prune
from rulegen.learners.fuzzy.inference import Judge
from rulegen.learners.fuzzy.partitions import Partition
from rulegen.learners.fuzzy.selection import RuleBase, generalised
from rulegen.learners.fuzzy.splitting import CRUMB
from rulegen.learners.fuzzy.terms import Wording
from rulegen.learners.fuzzy.type2 import footprint
from rulegen.learners.fuzzy.workings import Workings
from rulegen.learners.options import Options
from rulegen.learners.problem import Array, Draft, Problem
from rulegen.learners.sampling import sampled
from rulegen.model import Policy, Rule, Term, Type
from rulegen.progress import status

MAX_ROWS = 100_000
MAX_DEPTH = 50
_DOUBT = 2.0  # rows, as in Laplace's estimate; an unpruned leaf keeps its plain shares
_THRIFT = {"low": 2.5, "normal": 1.0, "high": 0.4}  # by detail


def learn(problem: Problem, options: Options) -> Draft:
    sample = _thinned(problem)
    columns = [bin_column(feature) for feature in sample.features]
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
        draft = _draft(problem, base, footprints)
        tally = _tally(problem, draft)
        if not base.drop_scant(tally.rows[:-1].tolist(), least):
            break
    shown = Workings(trees, columns, problem.labels)
    workings = shown.drawings() if options.tree else {}
    if options.trace:
        workings["trace"] = shown.trace()
    notes = tuple(_notes(problem, sample, draft, partitions, options))
    return replace(draft, notes=notes, workings=workings, counts=tally.weights)


def _thinned(problem: Problem) -> Problem:
    """About MAX_ROWS rows at most. Common classes are thinned first, and their rows weigh more for it."""
    sample = sampled(problem, MAX_ROWS)
    if sample is problem:
        return problem
    # Pruning reads weights as rows, so they shrink by as much as the evidence does (by Kish's formula).
    shrink = np.square(problem.stakes).sum() / np.square(sample.stakes).sum()
    return replace(sample, weights=sample.weights * shrink)


def _cluster(partition: Partition, weights: Array) -> None:
    column = partition.column
    counts = np.bincount(column.codes, weights, column.size + 1)[:, None]
    for span in cmeans.spans(column, counts):
        if fitted := partition.fitted(span):
            partition.add(fitted, counts)


def _grow(
    problem: Problem, columns: Sequence[Column], partitions: Mapping[int, Partition], options: Options
) -> list[Tree]:
    stakes, labels = problem.stakes, len(problem.labels)
    # Splits that gain less would seldom give a rule that earns its price, and they cost time.
    least_gain = _THRIFT[options.detail] * (1.5 + 0.03 * math.sqrt(stakes.sum()))
    growth = Growth(
        least_gain=least_gain if options.prune else 0.1,
        charge_due=0.4 if options.prune else 0.0,
        least_rows=max(2.0, (options.min_support - 1) * float(stakes.mean())),
        max_depth=min(options.max_depth or MAX_DEPTH, MAX_DEPTH),
        thorough=options.trace,
        extend=options.partition != "cmeans",
    )
    grower = Grower(columns, partitions, growth)
    # Two classes' trees would be mirror images.
    if options.trees != "per-class" or labels == 2:
        return [Tree(grower.grow([problem.classes.astype(np.int16)], labels, stakes)[0], None)]
    roots = grower.grow([(problem.classes == label).astype(np.int16) for label in range(labels)], 2, stakes)
    return [Tree(root, label) for label, root in enumerate(roots)]


def _select(problem: Problem, columns: Sequence[Column], trees: Sequence[Tree], options: Options) -> RuleBase:
    judge, price = Judge(problem, columns, _DOUBT if options.prune else CRUMB), None
    if options.prune:
        # An error shows in two classes' trees. The more errors, the more a condition can gain by luck.
        errors = sum(prune(tree.root) for tree in trees) / min(2, len(trees))
        price = _THRIFT[options.detail] * (0.4 + 0.11 * math.sqrt(errors))
    leaves = (
        (merged(node.path), label)
        for tree in trees
        for node in tree.root.walk()
        if node.path and not node.children
        for label in _labels(tree, node.totals / node.rows, judge.reward, options.prune)
    )
    base = RuleBase(judge, generalised(judge, leaves, options.max_conditions or math.inf, price), price)
    if options.max_rules:
        base.keep_best(options.max_rules)
    return base


def _labels(tree: Tree, shares: Array, reward: Array, pruned: bool) -> list[int]:
    """The labels that a leaf gives rules for: its best or, in an unpruned tree, all that would weigh 0.01."""
    if tree.label is not None:
        return [tree.label] if shares[1] >= (1 / 3 if pruned else 0.005) else []
    return [int(np.argmax(shares @ reward))] if pruned else list(map(int, np.flatnonzero(shares >= 0.005)))


def _footprints(
    base: RuleBase, partitions: Mapping[int, Partition], options: Options
) -> dict[tuple[int, Span], Ends]:
    status("Resampling the terms")
    make = cmeans.spans if options.partition == "cmeans" else morphology.spans
    used = {(test.column, test.span) for rule in base.rules for test in rule.tests if test.span}
    return {(at, span): footprint(partitions[at], span, make) for at, span in used}


def _draft(problem: Problem, base: RuleBase, footprints: Mapping[tuple[int, Span], Ends]) -> Draft:
    base.rules.sort(key=lambda rule: (rule.label, -rule.percent))
    wording = Wording(base.judge.columns, (rule.tests for rule in base.rules))
    rules = tuple(
        Rule(wording.condition(rule.tests), problem.labels[rule.label], weight=rule.percent / 100)
        for rule in base.rules
    )
    return Draft(rules, problem.labels[base.default], Policy.STRONGEST, wording.terms(footprints))


def _tally(problem: Problem, draft: Draft) -> Tally:
    """The rows that each rule decides, by the interpreter, since bins and bytes could differ by a row."""
    program, features = assemble(problem, draft, None), {each.name: each for each in problem.features}
    evaluation = Evaluation(program, features, problem.height, bind=bind_feature)
    return tally_rows(evaluation, problem.labels, problem.classes, problem.weights, ranked=False)


def _notes(
    problem: Problem, sample: Problem, draft: Draft, partitions: Mapping[int, Partition], options: Options
) -> Iterator[str]:
    if sample is not problem:
        yield f"Learned from {sample.height:,} of the {problem.height:,} rows. The counts are of them all."
    said = {draft.default, *(rule.label for rule in draft.rules)}
    unsaid = [at for at, label in enumerate(problem.labels) if label not in said]
    is_crowded = not options.max_rules and any(not each.has_room for each in partitions.values())
    if is_crowded and np.isin(sample.classes, unsaid).mean() > 0.2:
        yield (
            f"No rule gives {len(unsaid)} of the {len(problem.labels)} classes. Five terms to a column may "
            "be too few to tell them apart; the methods cover and c45 have no such limit."
        )
    terms = [each for each in draft.definitions if isinstance(each, Term)]
    if draft.rules and not terms:
        yield "No rule tests the size of a number, so the rules have no fuzzy terms."
    elif options.type2 and terms and not any(term.is_interval for term in terms):
        yield "Resampling moved no ramp, so the terms are of type 1."
