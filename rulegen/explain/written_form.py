"""A rule as it is shown: its condition, and the names whose values go with it."""

from collections.abc import Iterable
from dataclasses import replace

from rulegen.model import (
    Compare,
    Expression,
    Normal,
    Reference,
    Rule,
    Test,
    normal_form,
    references,
    transform,
    walk,
)
from rulegen.model.rewriting import with_tests


def written_form(rule: Rule) -> Normal:
    """The normal form, but with `grade >= "C"` not expanded into a set of values.

    To evaluate the result, or any part of it, take its `normal_form` first.
    """
    ordered = (each for each in walk(rule.condition) if isinstance(each, Compare) and each.order)
    if not (orders := {frozenset((each.subject, each.other)): each.order for each in ordered}):
        return rule.normal

    def unordered(node: Expression) -> Expression:
        return replace(node, order=()) if isinstance(node, Compare) else node

    def reordered(test: Test) -> Normal:
        if not isinstance(test, Compare) or test.op in ("=", "!="):
            return test
        return replace(test, order=orders.get(frozenset((test.subject, test.other)), ()))

    return with_tests(normal_form(transform(rule.condition, unordered)), reordered)


def valued_names(expressions: Iterable[Expression]) -> list[str]:
    """The names whose values these expressions read, each once. A `chance` reads no value."""
    leaves = (leaf for each in expressions for leaf in references(each))
    return list(dict.fromkeys(leaf.name for leaf in leaves if isinstance(leaf, Reference)))
