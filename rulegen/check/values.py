"""Check the values that a file names: unknown ones, names in quotes, and two spellings of one value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from rulegen.check.findings import Finding
from rulegen.explain.written_form import written_form
from rulegen.interpreter.cells import spelling_key
from rulegen.interpreter.inputs import cell_readers
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Compare, Example, Program, Reference, Type, Value, tests_in, values_in
from rulegen.text import listed, nearest


def value_findings(program: Program) -> Iterator[Finding]:
    known: dict[str, set[Value]] = {
        name: set(each.known) for name, each in program.inputs.items() if each.known
    }
    known |= {name: set(each.labels) for name, each in program.decisions.items() if each.labels}
    yield from _tested_values(program, known)
    for example in program.examples:
        yield from _example_values(program, example, known)
    yield from _spellings(program)


def _tested_values(program: Program, known: Mapping[str, set[Value]]) -> Iterator[Finding]:
    texts = {name for name, kind in program.types.items() if kind.as_operand is Type.TEXT}
    for decision in program.decisions.values() if known or texts else ():
        for rule_name, rule in zip(decision.branch_names, decision.rules, strict=False):
            finding = partial(Finding, line=rule.place.line, decision=decision.name, rule=rule_name)
            for test in dict.fromkeys(tests_in(written_form(rule))):
                name = test.subject.name if isinstance(test.subject, Reference) else ""
                is_order = isinstance(test, Compare) and test.op not in ("=", "!=")
                for value in () if is_order else values_in(test):
                    quoted = str(value) if value in texts and value != name else None
                    hint = quoted and f"to compare with it, leave out the quotes: {name_text(quoted)}"
                    if name in known and value not in known[name]:
                        message, nearest_value = _unknown_value(program, name, value)
                        yield finding("error", "unknown-value", message=message, hint=hint or nearest_value)
                    elif hint and not any(
                        value in known.get(each, ()) for each in (name, *program.text_inputs(test.subject))
                    ):
                        message = f"{value_text(value)} is in quotes, so it is text and not a name"
                        yield finding("warning", "quoted-name", message=message, hint=hint)


def _example_values(program: Program, example: Example, known: Mapping[str, set[Value]]) -> Iterator[Finding]:
    """Only a warning, as an example may well be there to show what an unseen value gets."""
    for name, cell in example.given:
        if (
            name in known
            and (value := cell_readers(program)[name](cell)) is not None
            and value not in known[name]
        ):
            yield Finding(
                "warning", "unknown-value", example.place.line, *_unknown_value(program, name, value)
            )


def _unknown_value(program: Program, name: str, value: Value) -> tuple[str, str]:
    is_input = name in program.inputs
    known: Iterable[Value] = program.inputs[name].known if is_input else program.decisions[name].labels
    spelled = {str(each): value_text(each) for each in known}
    match = nearest(value, spelled) if isinstance(value, str) else None
    hint = f"it has {listed(spelled.values())}" if match is None else f"did you mean {spelled[match]}?"
    what = "a known value" if is_input else "a label"
    return f"{value_text(value)} is not {what} of {name_text(name)}", hint


def _spellings(program: Program) -> Iterator[Finding]:
    for name, values in program.named_values.items():
        declared, alike = program.inputs[name], defaultdict[str, list[str]](list)
        # A test that misspells a known value has its own finding.
        for value in () if declared.exact else map(str, declared.known) if declared.known else values:
            alike[spelling_key(value)].append(value_text(value))
        for first, *others in (each for each in alike.values() if each[1:]):
            message = (
                f"{listed([first, *others])} of {name_text(name)} differ only in letter case or spacing, "
                f"so they are two values, and any other spelling is read as {first}"
            )
            hint = f"spell them alike or, if they do differ, declare {name_text(name)} exact"
            yield Finding("warning", "similar-values", declared.place.line, message, hint)
