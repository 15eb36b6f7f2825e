"""Write the model as .rules text, in the one layout."""

import re
from collections.abc import Iterator, Sequence

from rulegen.language.spelling import name_text, set_text, value_text
from rulegen.model import (
    And,
    Arithmetic,
    Between,
    Chance,
    Compare,
    Condition,
    Counted,
    Counts,
    Decision,
    Example,
    Flag,
    Formula,
    Input,
    IsMissing,
    IsTerm,
    Let,
    Member,
    Negate,
    Not,
    Or,
    Place,
    Policy,
    Program,
    Ramp,
    Reference,
    Rule,
    Statement,
    Term,
    number_text,
)

WIDTH = 110
_RANKS = {"+": 1, "-": 1, "*": 2, "/": 2}
# Runs of text between which a line may break: after a comma, or before `and`, `or`, + or -. Never in quotes.
_PIECE = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|`[^`]*+`|(?<!,) (?!and |or |[+-] )|[^ "`])++')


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
        case Compare(name, op, value):
            return f"{name_text(name)} {op} {value_text(value)}"
        case Between(lower, upper):
            return f"{value_text(lower.value)} {lower.op.replace('>', '<')} {condition_text(upper)}"
        case Member(name, values, negated):
            return f"{name_text(name)} {'not in' if negated else 'in'} {set_text(values)}"
        case IsMissing(name, negated):
            return f"{name_text(name)} {'is not' if negated else 'is'} missing"
        case IsTerm(name, term, negated):
            return f"{name_text(name)} {'is not' if negated else 'is'} {name_text(term)}"
        case Flag(name):
            return name_text(name)
        case Not(part):
            return (
                f"not {condition_text(part)}" if isinstance(part, Flag) else f"not ({condition_text(part)})"
            )
        case And() | Or():
            return " ".join(_clauses(condition))


def formula_text(formula: Formula, rank: int = 0) -> str:
    """`rank` is how tightly the surroundings bind. Floats do not associate, so `a + (b + c)` stays so."""
    match formula:
        case Reference(name):
            return name_text(name)
        case Chance(name, label):
            return f"chance({name_text(name)}, {value_text(label)})"
        case Negate(operand):
            text = formula_text(operand)
            return f"-{text}" if isinstance(operand, Reference | Chance) else f"-({text})"
        case Arithmetic(op, left, right):
            text = f"{formula_text(left, _RANKS[op])} {op} {formula_text(right, _RANKS[op] + 1)}"
            return f"({text})" if _RANKS[op] < rank else text
        case _:
            return number_text(formula)


def term_text(term: Term) -> str:
    return f"term {name_text(term.name)} is {name_text(term.term)}: {', '.join(map(_ramp_text, term.ramps))}"


def counts_text(counts: Counts) -> str:
    others = "".join(f", {value_text(label)} {number_text(rows)}" for label, rows in counts.others)
    return f"[{number_text(counts.hits)} of {number_text(counts.total)}{others}]"


def counted_text(counted: Counted) -> str:
    seal = "" if counted.seal is None else f" seal {value_text(counted.seal)}"
    return f"counted on {value_text(counted.table)}{seal}"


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
            text = f"input {name_text(name)}: {kind.word}"
            clauses = [f"{text} {set_text(known)}" if known else text]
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
    heading = f"decide {name_text(decision.name)}"
    if decision.declared_labels:
        heading += f": {set_text(decision.declared_labels)}"
    if decision.policy is not Policy.FIRST:
        heading += f" by {decision.policy}"
    yield from _lines([heading], decision.place, "")
    for rule in decision.rules:
        first, *rest = _clauses(rule.condition)
        named = "" if rule.name is None else f"rule {name_text(rule.name)}: "
        yield from _lines([f"{named}if {first}", *rest, *_outcome("then", rule)], rule.place, "  ")
    yield from _lines(_outcome("else", decision.default), decision.default.place, "  ")
    if decision.counted:
        yield from _lines([counted_text(decision.counted)], decision.counted.place, "  ")


def _outcome(word: str, rule: Rule) -> list[str]:
    clauses = [f"{word} {value_text(rule.label)}"]
    if rule.weight != 1:
        clauses[0] += f" weight {number_text(rule.weight)}"
    if rule.reason is not None:
        clauses.append(f"because {value_text(rule.reason)}")
    if rule.counts:
        clauses[-1] += f"  {counts_text(rule.counts)}"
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
