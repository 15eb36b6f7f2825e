"""The functions that a document defines where PMML has none, or where its engines disagree.

Each is written in the syntax of a Python expression. A parameter named `text` is a string, and any other a
double. None of them takes a missing value.
"""

import ast
from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

from rulegen.exporters.helpers import Definition, with_dependencies
from rulegen.exporters.layout import Code
from rulegen.exporters.pmml.elements import apply, element, literal, typed
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.model import Type, type_of
from rulegen.model.functions import JUST_UNDER_HALF

# Each accented letter nests one call deeper, and JPMML's stack is small.
_MOST_ACCENTED = 100
_SPACES = r"[\s\p{Z}\x85]+"
_BLANK = f"^({'|'.join(sorted(BLANK_MARKS)).replace('?', '[?]')})$"
_DAY = (
    r"(?!0000)(\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    r"|(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)"
)
_CLOCK = r"([01]\d|2[0-3])(:[0-5]\d(:[0-5]\d)?)?([.,]\d+)?( ?(Z|[+-]([01]\d|2[0-3])(:?\d\d){0,2}))?"


def _digits(start: int, count: int = 2) -> str:
    """PMML4S works out both arms of an `if`, and its `substring` fails on text that is too short."""
    return f"toNumber(replace(text, '^.{{{start}}}(.{{{count}}}).*$', '$1'))"


# Each with its result's type, and after those that it calls.
_FUNCTIONS = {
    "stripped(text)": (Type.TEXT, f"trimBlanks(replace(text, {f'^{_SPACES}|{_SPACES}$'!r}, ' '))"),
    "isBlank(text)": (Type.BOOLEAN, f"matches(lowercase(text), {_BLANK!r})"),
    "caseFold(text)": (Type.TEXT, "replace(replace(lowercase(text), 'ß', 'ss'), 'ς', 'σ')"),
    # JPMML converts a result to the function's type, and PMML4S converts the operands of a sum.
    "asDouble(text)": (Type.NUMBER, "text"),
    "toNumber(text)": (Type.NUMBER, "asDouble(text) + 0"),
    "readPercent(text)": (Type.NUMBER, "toNumber(replace(text, '%$', ' '))"),
    "readBit(text)": (
        Type.NUMBER,
        "1 if lowercase(text) == 'true' else 0 if lowercase(text) == 'false' else toNumber(text) "
        "if isIn(toNumber(text), 0, 1) else toNumber(concat(text, ' is not true or false'))",
    ),
    # JPMML's own floor gives a 32-bit integer.
    "roundDown(x)": (Type.NUMBER, "rint(x) - 1 if rint(x) > x else rint(x)"),
    "roundHalfAway(x)": (
        Type.NUMBER,
        f"0 - roundDown({JUST_UNDER_HALF} - x) if x < 0 else roundDown(x + {JUST_UNDER_HALF})",
    ),
    "quotient(x, by)": (Type.NUMBER, "roundDown(x / by)"),
    "remainder(x, by)": (Type.NUMBER, "x - by * quotient(x, by)"),
    # The calendar counts days from 1970, in years that start in March, so that a leap day comes last.
    "firstOfMarch(y)": (
        Type.NUMBER,
        "365 * y + quotient(y, 4) - quotient(y, 100) + quotient(y, 400) - 719468",
    ),
    "daysBeforeMonth(m)": (Type.NUMBER, "quotient(153 * m + 2, 5)"),
    "dayNumber(y, m, d)": (
        Type.NUMBER,
        "firstOfMarch(y - 1 if m < 3 else y) + daysBeforeMonth(remainder(m + 9, 12)) + d - 1",
    ),
    "yearAtMost(y, days)": (Type.NUMBER, "y - 1 if firstOfMarch(y) > days else y"),
    "marchYear(days)": (Type.NUMBER, "yearAtMost(quotient(days + 719470, 365.2425), days)"),
    "sinceMarch(days)": (Type.NUMBER, "days - firstOfMarch(marchYear(days))"),
    "marchMonth(days)": (Type.NUMBER, "quotient(5 * days + 2, 153)"),
    "dayInMonth(days)": (Type.NUMBER, "days - daysBeforeMonth(marchMonth(days)) + 1"),
    "yearOf(s)": (Type.NUMBER, "marchYear(quotient(s, 86400) - 306) + 1"),
    "monthOf(s)": (Type.NUMBER, "remainder(marchMonth(sinceMarch(quotient(s, 86400))) + 2, 12) + 1"),
    "dayOf(s)": (Type.NUMBER, "dayInMonth(sinceMarch(quotient(s, 86400)))"),
    "weekdayOf(s)": (Type.NUMBER, "remainder(quotient(s, 86400) + 3, 7) + 1"),
    "hourOf(s)": (Type.NUMBER, "remainder(quotient(s, 3600), 24)"),
    "dateOf(s)": (Type.NUMBER, "quotient(s, 86400) * 86400"),
    "withinCalendar(s)": (Type.NUMBER, "s if s >= 0 - 62135596800 and s < 253402300800 else None"),
    "addDays(s, days)": (Type.NUMBER, "withinCalendar(s + days * 86400) if rint(days) == days else None"),
    "readDate(text)": (
        Type.NUMBER,
        f"86400 * dayNumber({_digits(0, 4)}, {_digits(5)}, "
        f"{_digits(8)}) if matches(text, {f'^{_DAY}(.{_CLOCK})?$'!r}) "
        "else toNumber(concat(text, ' is not a date such as 2024-01-31'))",
    ),
    "readDatetime(text)": (
        Type.NUMBER,
        f"readDate(text) + (3600 * {_digits(11)} if matches(text, '^.{{13}}') else 0)"
        f" + (60 * {_digits(14)} if matches(text, '^.{{13}}:') else 0)"
        f" + ({_digits(17)} if matches(text, '^.{{13}}:..:') else 0)",
    ),
    "readTime(text)": (
        Type.NUMBER,
        "readDatetime(concat('1970-01-01T0', text)) if matches(text, '^.:') "
        "else readDatetime(concat('1970-01-01T', text)) if matches(text, '^..:') "
        "else readDatetime(text) - readDate(text) if matches(text, ':') "
        "else toNumber(concat(text, ' is not a time such as 18:00'))",
    ),
}
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.And: "and", ast.Eq: "equal",
    ast.Lt: "lessThan", ast.Gt: "greaterThan", ast.GtE: "greaterOrEqual",
}  # fmt: skip


def defined_functions(wanted: Iterable[str]) -> list[Code]:
    """A DefineFunction for each of the wanted names that PMML lacks, and for all that those call."""
    definitions, code = _library()
    needed = with_dependencies(wanted, definitions)
    return [each for name, each in code.items() if name in needed]


def composing_function(texts: Iterable[str]) -> Code:
    """PMML cannot normalize Unicode, so this function composes the accented letters that the texts have."""
    letters = normalize("NFC", " ".join(texts))
    accented = sorted({x for x in letters.lower() + letters.upper() if len(normalize("NFD", x)) > 1})
    accented.sort(key=lambda letter: -len(normalize("NFD", letter)))
    code = element("FieldRef", field="text")
    for letter in accented[:_MOST_ACCENTED]:
        code = apply("replace", code, *(literal(x, Type.TEXT) for x in (normalize("NFD", letter), letter)))
    return _define_function("composed", ["text"], Type.TEXT, code)


def _define_function(name: str, parameters: Iterable[str], gives: Type, body: Code) -> Code:
    kinds = {each: Type.TEXT if each == "text" else Type.NUMBER for each in parameters}
    fields = (element("ParameterField", name=each, **typed(kind)) for each, kind in kinds.items())
    return element("DefineFunction", *fields, body, name=name, **typed(gives))


@cache
def _library() -> tuple[dict[str, Definition], dict[str, Code]]:
    definitions, code = dict[str, Definition](), dict[str, Code]()
    for heading, (gives, source) in _FUNCTIONS.items():
        name, _, parameters = heading.removesuffix(")").partition("(")
        tree = ast.parse(source, mode="eval").body
        reads = frozenset(each.id for each in ast.walk(tree) if isinstance(each, ast.Name))
        definitions[name] = Definition(source, reads, is_function=True)
        code[name] = _define_function(name, parameters.split(", "), gives, _expression(tree, gives))
    return definitions, code


def _expression(node: ast.expr, gives: Type) -> Code:
    def applied(function: str, *parts: ast.expr) -> Code:
        return apply(function, *(_expression(part, gives) for part in parts))

    match node:
        case ast.Name(name):
            return element("FieldRef", field=name)
        case ast.Constant(None):
            return literal(None, gives)
        case ast.Constant(str() | int() | float() as value):
            return literal(value, type_of(value))
        case ast.Call(ast.Name(function), arguments):
            return applied(function, *arguments)
        case ast.IfExp(test, then, otherwise):
            return applied("if", test, then, otherwise)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) | ast.BoolOp(op, [left, right]):
            return applied(_OPERATORS[type(op)], left, right)
    raise ValueError(f"{ast.unparse(node)} has no form in PMML")
