"""What both exports need to know of fuzzy tests."""

from rulegen.model import And, IsTerm, Normal, Or, Program, tests_in


def is_crisp(condition: Normal) -> bool:
    return not any(isinstance(test, IsTerm) for test in tests_in(condition))


def gathered(condition: And[Normal] | Or[Normal]) -> list[Normal]:
    """The parts of a fuzzy condition, with the crisp ones joined into one, which comes first."""
    crisp = [part for part in condition.parts if is_crisp(part)]
    fuzzy = [part for part in condition.parts if not is_crisp(part)]
    return [type(condition)(tuple(crisp)), *fuzzy] if crisp[1:] else [*crisp, *fuzzy]


def side_word(program: Program, condition: Normal, upper: bool) -> str:
    """`lower` or `upper`, or nothing where the condition has no type-2 term and so the two are one."""
    terms = (program.terms[test.name, test.term] for test in tests_in(condition) if isinstance(test, IsTerm))
    return ("upper" if upper else "lower") if any(term.is_interval for term in terms) else ""


def membership_words(program: Program, test: IsTerm, upper: bool) -> tuple[str, ...]:
    """The words of a membership's name, such as income_is_not_low."""
    return test.name, "is not" if test.negated else "is", test.term, side_word(program, test, upper)
