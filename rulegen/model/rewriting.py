"""Conditions with their tests replaced, to ask an interpreter what would have happened."""

from collections.abc import Callable, Collection

from rulegen.model.expressions import And, Compare, Formula, IsMissing, Normal, Or, Test, names_in


def with_tests(condition: Normal, rewrite: Callable[[Test], Normal]) -> Normal:
    if isinstance(condition, And | Or):
        return type(condition)(tuple(with_tests(part, rewrite) for part in condition.parts))
    return rewrite(condition)


def operands(test: Test) -> list[Formula]:
    """The sides of a test that read a name, and so may be missing."""
    sides = (test.subject, test.other) if isinstance(test, Compare) else (test.subject,)
    return [side for side in sides if names_in(side)]


def passing_blanks(condition: Normal, names: Collection[str] | None = None) -> Normal:
    """The condition, had blanks (in `names`, or anywhere) passed every test that does not ask about them."""

    def lenient(test: Test) -> Normal:
        sides = [side for side in operands(test) if names is None or any(n in names for n in names_in(side))]
        return test if isinstance(test, IsMissing) or not sides else Or((test, *map(IsMissing, sides)))

    return with_tests(condition, lenient)
