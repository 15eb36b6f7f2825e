"""Compute the columns that `model.outputs` lists, by the column interpreter."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import assert_never

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.blocks import Block
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.reasons import reason_texts
from rulegen.model import Decision, Label, Policy
from rulegen.model.outputs import Output, OutputKind, ReasonOutput

# So many rules are ranked together, which bounds the memory for a block.
_RULES_AT_ONCE = 64


def output_columns(evaluation: Evaluation, outputs: Iterable[Output]) -> list[pl.Series]:
    """Those of the outputs that belong to the evaluation's decision. Text is an Enum, and a blank is null."""
    decision = evaluation.decision
    branches, scores, probabilities = map(
        cache, (evaluation.branches, evaluation.scores, evaluation.probabilities)
    )

    def column(output: Output) -> pl.Series:
        match output.kind:
            case OutputKind.PREDICTION if decision.policy.gives_number:
                return pl.Series(evaluation.predictions(), nan_to_null=True)
            case OutputKind.PREDICTION if decision.policy is Policy.POINTS:
                return _values(decision.labels).gather(evaluation.label_indices())
            case OutputKind.PREDICTION:  # the reported rule has the label, which saves a pass
                return _values([rule.label for rule in decision.branches]).gather(branches())
            case OutputKind.RULE:
                return _values(decision.branch_names).gather(branches())
            case OutputKind.POINTS | OutputKind.PROBABILITY:
                by_label = scores() if output.kind is OutputKind.POINTS else probabilities()
                return pl.Series(np.ascontiguousarray(by_label[:, decision.labels.index(output.label)]))
            case _:
                assert_never(output.kind)

    return [column(each).alias(each.name) for each in outputs if each.decision.name == decision.name]


def reason_columns(evaluation: Evaluation, outputs: Iterable[ReasonOutput]) -> list[pl.Series]:
    """Those of the reasons that belong to the evaluation's decision, as `reasons.py` specifies them."""
    decision = evaluation.decision
    if not (own := [each for each in outputs if each.decision.name == decision.name]):
        return []
    texts = reason_texts(decision)
    found = np.empty((1 + max(each.rank for each in own), evaluation.height), np.int32)
    with np.errstate(all="ignore"):
        for block in evaluation.blocks():
            found[:, block.rows] = _reasons(block, decision, len(found))
    words = pl.Series([*texts, None], dtype=pl.Enum(list(dict.fromkeys(texts))))
    return [words.gather(found[each.rank]).alias(each.name) for each in own]


def _reasons(block: Block, decision: Decision, count: int) -> Array:
    """Ranks by rows: the branch of each reason, or else the number of branches."""
    reported, answers, rows = block.branches(decision), block.answers(decision), np.arange(block.height)
    best, rules = np.zeros((count - 1, block.height)), np.zeros((count - 1, block.height), np.int32)
    for first in range(0, len(decision.rules) if count > 1 else 0, _RULES_AT_ONCE):
        batch = range(first, min(first + _RULES_AT_ONCE, len(decision.rules)))
        # The best so far come first, so that a tie goes to the earlier rule.
        supports = np.stack([*best, *(_support(block, decision, at, answers) for at in batch)], axis=1)
        own = np.flatnonzero((first <= reported) & (reported < batch.stop))
        supports[own, reported[own] + (len(best) - first)] = 0
        earlier = rules.copy()
        for rank in range(len(best)):
            places = supports.argmax(axis=1)
            best[rank], supports[rows, places] = supports[rows, places], 0
            kept = earlier[np.minimum(places, len(best) - 1), rows]
            rules[rank] = np.where(places < len(best), kept, places + (first - len(best)))
    return np.vstack([reported, np.where(best > 0, rules, len(decision.branches))])


def _support(block: Block, decision: Decision, at: int, answers: Array) -> Array:
    rule = decision.rules[at]
    match decision.policy:
        case Policy.FIRST | Policy.STRONGEST | Policy.VOTE:
            support = block.degree(decision, at) * (answers == decision.labels.index(rule.label))
            return np.asarray(support if rule.weight == 1 else support * rule.weight)
        case Policy.FORMULA:
            number = block.compute(rule.formula)
            return np.asarray(
                block.degree(decision, at) & ((number == answers) | (np.isnan(number) & np.isnan(answers)))
            )
        case Policy.SUM:
            return np.fmax(np.abs(block.contribution(decision, at)), 0.0)
        case Policy.POINTS:
            signs = np.full(len(decision.labels), 0.0 if decision.scored_label is None else -1.0)
            signs[decision.labels.index(rule.label)] = 1.0
            return np.asarray(block.contribution(decision, at) * signs.take(answers))
        case _:
            assert_never(decision.policy)


def _values(values: Sequence[Label]) -> pl.Series:
    texts = [value for value in dict.fromkeys(values) if isinstance(value, str)]
    return pl.Series(values, dtype=pl.Enum(texts) if texts else None)
