"""Write the model as .rules text, in the one layout."""

import re
from collections.abc import Iterator, Sequence
from typing import assert_never

from rulegen.language.spelling import name_text, set_text, value_text
from rulegen.model import (
    And,
    Arithmetic,
    Between,
    Call,
    Chance,
    Compare,
    Condition,
    Counted,
    Counts,
    Decision,
    Example,
    Flag,
    Formula,
    HasText,
    Input,
    IsMissing,
    IsTerm,
    Label,
    Let,
    Literal,
    Member,
    Monotone,
    Negate,
    Not,
    Or,
    OutcomeCounts,
    Place,
    Points,
    Program,
    Ramp,
    Reference,
    Rule,
    Statement,
    Term,
    TextMatch,
    number_text,
)

WIDTH = 110
NEGATED_MATCHES = {
    TextMatch.CONTAINS: "does not contain",
    TextMatch.STARTS: "does not start with",
    TextMatch.ENDS: "does not end with",
}
_RANKS = {"+": 1, "-": 1, "*": 2, "/": 2}
# Runs of text between which a line may break: after a comma or a <, or before `and`, `or`, + or -.
# Never in quotes.
_PIECE = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|`[^`]*+`|(?<![,<]) (?!and |or |[+-] )|[^ "`])++')


def write(program: Program) -> str:
    lines: list[str] = []
    previous = None
    for statement in program.statements:
        starts_group = type(statement) is not previous or previous is Decision or statement.place.above
        if lines and starts_group:
            lines.append("")
        lines.extend(_statement_lines(statement))
        previous = type(statement)
    if program.closing_comments:
        lines.extend(["", *program.closing_comments])
    return "\n".join(lines).rstrip("\n") + "\n"


def condition_text(condition: Condition) -> str:
    match condition:
        case Compare(subject, op, other):
            return f"{formula_text(subject)} {op} {formula_text(other)}"
        case Between(lower, upper):
            return f"{formula_text(lower.other)} {lower.op.replace('>', '<')} {condition_text(upper)}"
        case Member(subject, values, negated):
            return f"{formula_text(subject)} {'not in' if negated else 'in'} {set_text(values)}"
        case IsMissing(subject, negated):
            return f"{formula_text(subject)} {'is not' if negated else 'is'} missing"
        case IsTerm(subject, term, negated):
            return f"{formula_text(subject)} {'is not' if negated else 'is'} {name_text(term)}"
        case HasText(subject, match, text, negated):
            return (
                f"{formula_text(subject)} {NEGATED_MATCHES[match] if negated else match} {value_text(text)}"
            )
        case Flag(subject):
            return formula_text(subject)
        case Not(part):
            return (
                f"not {condition_text(part)}" if isinstance(part, Flag) else f"not ({condition_text(part)})"
            )
        case And() | Or():
            return " ".join(_clauses(condition))
        case _:
            assert_never(condition)


def formula_text(formula: Formula, rank: int = 0) -> str:
    """`rank` is how tightly the surroundings bind. Floats do not associate, so `a + (b + c)` stays so."""
    match formula:
        case Reference(name):
            return name_text(name)
        case Literal(value):
            return value_text(value)
        case Chance(name, label):
            return f"chance({name_text(name)}, {value_text(label)})"
        case Call(function, arguments):
            return f"{function}({', '.join(map(formula_text, arguments))})"
        case Negate(operand):
            text = formula_text(operand)
            return f"-{text}" if isinstance(operand, Reference | Chance | Call) else f"-({text})"
        case Arithmetic(op, left, right):
            text = f"{formula_text(left, _RANKS[op])} {op} {formula_text(right, _RANKS[op] + 1)}"
            return f"({text})" if _RANKS[op] < rank else text
        case _:
            assert_never(formula)


def outcome_text(rule: Rule) -> str:
    """What follows `then`: the label, formula or points, and any weight."""
    if isinstance(rule.outcome, Points):
        return ", ".join(f"{number_text(points)} for {value_text(label)}" for label, points in rule.awards)
    if not isinstance(rule.outcome, Label):
        return formula_text(rule.outcome)
    return value_text(rule.outcome) + ("" if rule.weight == 1 else f" weight {number_text(rule.weight)}")


def heading_text(decision: Decision) -> str:
    gives = (
        "number" if decision.policy.gives_number else decision.declared_labels and set_text(decision.labels)
    )
    policy = "" if decision.policy.is_ordered else f" by {decision.policy}"
    return f"decide {name_text(decision.name)}{f': {gives}' if gives else ''}{policy}"


def setting_lines(decision: Decision) -> Iterator[tuple[str, Place]]:
    """The lines between a decision's heading and its rules, but for `start`."""
    if scale := decision.scale:
        yield f"odds double every {number_text(scale.doubling)} points", scale.place
    if cutoff := decision.cutoff:
        yield f"cutoff {number_text(cutoff.total)}", cutoff.place
    if decision.monotone:
        yield _monotone_text(decision.monotone), decision.monotone.place


def term_text(term: Term) -> str:
    return f"term {name_text(term.name)} is {name_text(term.term)}: {', '.join(map(_ramp_text, term.ramps))}"


def counts_text(counts: Counts | OutcomeCounts) -> str:
    total = number_text(counts.total)
    if isinstance(counts, Counts):
        parts = [f"{number_text(counts.hits)} of {total}"]
    else:
        parts = [f"{total} row{'s' * (counts.total != 1)}"]
        if counts.mean is not None:
            parts += [f"mean {number_text(counts.mean)}", f"sd {value_text(counts.sd)}"]
    by_value = counts.others if isinstance(counts, Counts) else counts.rows
    return (
        f"[{', '.join([*parts, *(f'{value_text(value)} {number_text(rows)}' for value, rows in by_value)])}]"
    )


def counted_text(counted: Counted) -> str:
    target = "" if counted.target is None else f" against {name_text(counted.target)}"
    seal = "" if counted.seal is None else f" seal {value_text(counted.seal)}"
    return f"counted on {value_text(counted.table)}{target}{seal}"


def _monotone_text(monotone: Monotone) -> str:
    ways = ", ".join(f"{name_text(name)} {'up' if is_up else 'down'}" for name, is_up in monotone.directions)
    return f"monotone {ways}" + ("" if monotone.label is None else f" for {value_text(monotone.label)}")


def _ramp_text(ramp: Ramp) -> str:
    start, end = ("..".join(map(number_text, dict.fromkeys(ends))) for ends in (ramp.start, ramp.end))
    return f"{'rises' if ramp.rises else 'falls'} {start} to {end}"


def _clauses(condition: Condition) -> list[str]:
    """The parts of an `and` or an `or`, each after the first led by that word."""
    if not isinstance(condition, And | Or):
        return [condition_text(condition)]
    word = "and" if isinstance(condition, And) else "or"
    first, *rest = (
        f"({condition_text(part)})" if isinstance(part, And | Or) else condition_text(part)
        for part in condition.parts
    )
    return [first, *(f"{word} {text}" for text in rest)]


def _statement_lines(statement: Statement) -> Iterator[str]:
    match statement:
        case Input(name, kind, known, question):
            text = f"input {name_text(name)}: {'text' if statement.free_text else kind.word}"
            clauses = [f"{text} {set_text(known, statement.ordered)}" if known else text]
            clauses += ["exact"] * statement.exact + ["percent"] * statement.percent
            if statement.missing:
                clauses.append(f"missing {set_text(statement.missing)}")
            if question is not None:
                clauses.append(f"ask {value_text(question)}")
        case Let(name, formula):
            clauses = [f"let {name_text(name)} = {formula_text(formula)}"]
        case Term():
            clauses = [term_text(statement)]
        case Example(given, expected):
            before, after = (
                ", ".join(f"{name_text(name)} = {value_text(value)}" for name, value in settings)
                for settings in (given, expected)
            )
            clauses = [f"example {before}".rstrip(), f"gives {after}"]
        case Decision():
            yield from _decision_lines(statement)
            return
    yield from _lines(clauses, statement.place, "")


def _decision_lines(decision: Decision) -> Iterator[str]:
    default, is_additive = decision.default, decision.policy.is_additive
    yield from _lines([heading_text(decision)], decision.place, "")
    for text, place in setting_lines(decision):
        yield from _lines([text], place, "  ")
    if is_additive:
        yield from _lines(_outcome("start", default), default.place, "  ")
    for rule in decision.rules:
        first, *rest = _clauses(rule.condition)
        named = "" if rule.name is None else f"rule {name_text(rule.name)}: "
        yield from _lines([f"{named}if {first}", *rest, *_outcome("then", rule)], rule.place, "  ")
    if not is_additive:
        yield from _lines(_outcome("else", default), default.place, "  ")
    if decision.counted:
        yield from _lines([counted_text(decision.counted)], decision.counted.place, "  ")


def _outcome(word: str, rule: Rule) -> list[str]:
    clauses = [f"{word} {outcome_text(rule)}"]
    if rule.reason is not None:
        clauses.append(f"because {value_text(rule.reason)}")
    if counts := rule.any_counts:
        clauses[-1] += f"  {counts_text(counts)}"
    return clauses


def _lines(clauses: Sequence[str], place: Place, indent: str) -> Iterator[str]:
    """Fill lines with whole clauses, and break within a clause only if no line could hold it."""
    yield from (indent + comment if comment else "" for comment in place.above)
    hanging = indent + "    "
    line = ""
    for clause in clauses:
        for piece in [clause] if len(hanging + clause) <= WIDTH else _PIECE.findall(clause):
            if not line:
                line = indent + piece
            elif len(line) + 1 + len(piece) <= WIDTH:
                line += " " + piece
            else:
                yield line
                line = hanging + piece
    yield f"{line}  {place.beside}" if place.beside else line
