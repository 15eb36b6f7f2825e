"""Report the inputs, lets and terms that no decision uses."""

from collections.abc import Iterator

from rulegen.check.findings import Finding
from rulegen.language.phrases import statement_name
from rulegen.model import Input, Let, Program, Term


def unused_findings(program: Program) -> Iterator[Finding]:
    used = set(map(id, program.needed_by(program.decisions.values()).statements))
    claims = (each.monotone.directions for each in program.decisions.values() if each.monotone)
    used |= {id(program.inputs[name]) for directions in claims for name, _ in directions}
    for each in program.statements:
        if isinstance(each, Input | Let | Term) and id(each) not in used:
            yield Finding("warning", "unused", each.place.line, f"no rule uses the {statement_name(each)}")
