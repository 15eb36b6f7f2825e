"""Edits that add, change or remove one declaration or rule, and keep the text's comments and layout."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rulegen.language.edits import Edit, end_with_comment, rule_end
from rulegen.language.phrases import rule_text
from rulegen.language.writer import condition_text, outcome_text, term_text, write
from rulegen.model import And, Condition, Decision, Input, Or, Place, Program, Rule, Term, all_of, any_of

_AFTER_INPUTS = re.compile(r"^[ \t]*(let|term|decide|example)\b", re.MULTILINE)
_CODE_LINE = re.compile(r"^[ \t]*[^#\s].*\n", re.MULTILINE)
_COMMENT_LINES = re.compile(r"(^[ \t]*#.*\n)*\Z", re.MULTILINE)
_TOKEN = re.compile(r'#[^\r\n]*|"(?:[^"\\]|\\.)*+"|`(?:[^`]|``)*+`|\w+|\S')
_REST_OF_LINE = re.compile(r"[ \t]*(?P<comment>#[^\r\n]*)?(?P<newline>\r?\n|\Z)")
_INDENT = re.compile(r"[ \t]*")

Token = re.Match[str]


def input_text(declared: Input) -> str:
    return write(Program((replace(declared, place=Place()),))).rstrip()


def declaration_edit(text: str, inputs: Iterable[Input]) -> Edit:
    return below_inputs(text, "".join(f"{input_text(each)}\n" for each in inputs))


def below_inputs(text: str, lines: str) -> Edit:
    """Put whole lines after the inputs that open a text, which need not parse."""
    first = int(text.startswith("\ufeff"))
    other = _AFTER_INPUTS.search(text)
    start = other.start() if other else first
    if inputs := list(_CODE_LINE.finditer(text, 0, start)):
        return _inserted(text, inputs[-1].end(), lines)
    return _inserted(text, start, f"{lines}\n")


def terms_edit(text: str, program: Program, decision: Decision, terms: Iterable[Term]) -> Edit:
    """Declare terms for a decision: after the last statement above it, if that is a term too."""
    lines = [term_text(each) for each in terms]
    earlier = [each for each in program.statements if each.place.start < decision.place.start]
    if earlier and isinstance(earlier[-1], Term):
        return _below(text, earlier[-1].place, earlier[-1].place.end, lines)
    return _above(text, decision.place, earlier[-1].place.end if earlier else 0, [*lines, ""])


def insertion_edit(text: str, decision: Decision, at: int, rule: Rule) -> Edit:
    """Add a rule so that its index is `at`."""
    line = _rule_name(decision) + rule_text(rule)
    if at < len(decision.rules) or not decision.policy.is_additive:
        return _above(text, decision.branches[at].place, decision.place.end, [line])
    last = (decision.rules or decision.branches)[-1]
    return _below(text, last.place, rule_end(last), [line])


def removal_edit(text: str, rule: Rule) -> Edit:
    """Remove a rule with its counts. Comments stay, since they may be about more than this rule."""
    start, end = rule.place.start, rule_end(rule)
    line_start, rest = _line_start(text, start), _REST_OF_LINE.match(text, end)
    comments = _comments(text, start, end)
    if comments or not rest or text[line_start:start].strip():
        return start, end, comments
    return _line_removal(text, start, rest)


def counts_removal_edit(text: str, rule: Rule) -> Edit:
    start, end = rule.place.end, rule_end(rule)
    comments = _comments(text, start, end)
    return start, end, comments and f"  {comments}"


def outcome_edit(text: str, rule: Rule) -> Edit:
    """Write `rule.outcome` in the place of the one that the text has for this rule."""
    tokens = _tokens(text, rule.place)
    words = [token[0] for token in tokens]
    first = words.index("then") + 1 if "then" in words else 1
    start, end = tokens[first].start(), tokens[-1 if rule.reason is None else -3].end()
    return start, end, _comments(text, start, end) + outcome_text(rule)


def part_edit(text: str, rule: Rule, at: int, new: Condition | None) -> Edit:
    """Replace or remove one part of a rule's outermost `and` or `or`, or replace its only test."""
    tokens, whole = _tokens(text, rule.place), rule.condition
    words = [token[0] for token in tokens]
    tokens = tokens[words.index("if") + 1 : words.index("then")]
    parts: list[Condition] = list(whole.parts) if isinstance(whole, And | Or) else [whole]
    separators = [-1, *_separators(tokens, "or" if isinstance(whole, Or) else "and"), len(tokens)]
    if len(separators) != len(parts) + 1:  # the whole condition is in brackets
        parts[at : at + 1] = [new] if new else []
        new, separators, at = (any_of if isinstance(whole, Or) else all_of)(parts), [-1, len(tokens)], 0
    first, last = separators[at] + 1, separators[at + 1] - 1
    start, end = tokens[first].start(), tokens[last].end()
    if new is None and at:  # with the `and` before it
        start = tokens[first - 1].start()
        is_own_line = not text[_line_start(text, start) : start].strip()
        rest = _REST_OF_LINE.match(text, end)
        if is_own_line and rest and not _comments(text, start, end):
            return _line_removal(text, start, rest)
        if is_own_line and not rest:
            end = _INDENT.match(text, end).end()  # type: ignore[union-attr]
        elif not is_own_line:
            start = tokens[first - 2].end()
    elif new is None:  # with the `and` after it
        end = tokens[last + 2].start()
    comments = _comments(text, start, end)
    gap = " " if comments and not text[start - 1].isspace() else ""
    return start, end, gap + comments + (condition_text(new) if new else "")


def _line_removal(text: str, start: int, rest: re.Match[str]) -> Edit:
    """Remove the lines from `start` to the end of `rest`, but keep a comment in `rest`."""
    if rest["comment"]:
        return start, rest.start("comment"), ""
    return _line_start(text, start), rest.end(), ""


def _tokens(text: str, place: Place) -> list[Token]:
    return [token for token in _TOKEN.finditer(text, place.start, place.end) if token[0][0] != "#"]


def _separators(tokens: list[Token], word: str) -> Iterator[int]:
    depth = 0
    for at, token in enumerate(tokens):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == word and not depth:
            yield at


def _comments(text: str, start: int, end: int) -> str:
    """The comments in a stretch of text, each with its line break and the next line's indent."""
    kept = ""
    for token in _TOKEN.finditer(text, start, end):
        if token[0][0] == "#":
            gap = text[token.end() : end]
            kept += token[0] + gap[: len(gap) - len(gap.lstrip())]
    return kept


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _above(text: str, place: Place, floor: int, lines: list[str]) -> Edit:
    """Above a statement or a rule, and above its comments, which start no earlier than `floor`."""
    start = _line_start(text, place.start)
    if (indent := text[start : place.start]).strip():
        return place.start, place.start, "".join(f"{line} " for line in lines)
    comments = _COMMENT_LINES.search(text, floor, start)
    start = comments.start() if comments else start
    return _inserted(text, start, "".join(f"{indent}{line}\n" if line else "\n" for line in lines))


def _below(text: str, place: Place, end: int, lines: list[str]) -> Edit:
    """Below a statement or a rule that runs to `end`, and below the comment beside it."""
    before = text[_line_start(text, place.start) : place.start]
    indent = "  " if before.strip() else before
    end = end_with_comment(text, place, end)
    return _inserted(text, end, "".join(f"\n{indent}{line}" for line in lines))


def _inserted(text: str, at: int, lines: str) -> Edit:
    return at, at, lines.replace("\n", "\r\n") if "\r\n" in text else lines


def _rule_name(decision: Decision) -> str:
    """A name if the other rules have names, since a rule without one goes by its position."""
    if not any(rule.name for rule in decision.rules):
        return ""
    names = (f"r{number}" for number in range(len(decision.rules) + 1, 2 * len(decision.rules) + 2))
    return f"rule {next(name for name in names if name not in decision.branch_names)}: "
