"""A condition's normal form as it is shown, in which `grade >= "C"` is not expanded into a set of values."""

from dataclasses import replace

from rulegen.model import Compare, Expression, Normal, Rule, Test, normal_form, transform, walk
from rulegen.model.rewriting import with_tests


def written_form(rule: Rule) -> Normal:
    """To evaluate the result, or any part of it, take its `normal_form` first."""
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
