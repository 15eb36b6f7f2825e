"""Conditions with their tests replaced, to ask an interpreter what would have happened."""

from collections.abc import Callable, Collection

from rulegen.model import And, IsMissing, Normal, Or, Test


def rewritten(condition: Normal, rewrite: Callable[[Test], Normal]) -> Normal:
    if isinstance(condition, And | Or):
        return type(condition)(tuple(rewritten(part, rewrite) for part in condition.parts))
    return rewrite(condition)


def forgiving(condition: Normal, names: Collection[str] | None = None) -> Normal:
    """The condition, had blanks (in `names`, or anywhere) passed every test that does not ask about them."""

    def lenient(test: Test) -> Normal:
        is_kept = isinstance(test, IsMissing) or (names is not None and test.name not in names)
        return test if is_kept else Or((test, IsMissing(test.name)))

    return rewritten(condition, lenient)
