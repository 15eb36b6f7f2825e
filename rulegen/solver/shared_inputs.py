"""The variables for the inputs of two programs, which may each read the same cell in their own way."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

from rulegen.interpreter.cells import spelling_key
from rulegen.interpreter.inputs import CellReader, cell_readers
from rulegen.model import Input, Program, Type
from rulegen.model.rewriting import operands
from rulegen.solver.definitions import CellValue, Free, marked_numbers
from rulegen.solver.search import Undecided
from rulegen.solver.variables import VariableTable

_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def shared_inputs(table: VariableTable, old: Program, new: Program) -> tuple[dict[str, str], dict[str, str]]:
    """For each program, the variables of the inputs that both have."""
    found: tuple[dict[str, str], dict[str, str]] = {}, {}
    for name in filter(new.inputs.__contains__, old.inputs):
        readers = cell_readers(old)[name], cell_readers(new)[name]
        kind, *others = {reader.declared.type.as_operand for reader in readers}
        if others:
            raise Undecided
        is_told_apart = kind is Type.TEXT and any(_is_tested_exactly(program, name) for program in (old, new))
        cell, is_alike = _text_cell(*readers, is_told_apart) if kind is Type.TEXT else _other_cell(*readers)
        table.add(cell, name)
        for variables, reader in zip(found, readers, strict=True):
            marks = () if kind is Type.TEXT else tuple(marked_numbers(reader))
            variables[name] = name if is_alike else table.add(CellValue(name, reader, marks))
    return found


def copied_input(table: VariableTable, program: Program, name: str) -> str:
    """A second variable for an input, so that two runs of a program may see different values in it."""
    reader = cell_readers(program)[name]
    return table.add(Free(CellReader(reader.declared, reader.named)), f"{name}\n")


def _other_cell(old: CellReader, new: CellReader) -> tuple[Free, bool]:
    """The variable for a cell, and whether that is also the value that both programs read."""
    is_alike = set(marked_numbers(old)) == set(marked_numbers(new))
    declared = old.declared if is_alike else replace(old.declared, missing=())
    if old.declared.type is not new.declared.type:
        return Free(CellReader(replace(declared, type=Type.NUMBER, known=()))), is_alike
    known = tuple(dict.fromkeys(declared.known + new.declared.known))
    return Free(CellReader(replace(declared, known=known))), is_alike


def _text_cell(old: CellReader, new: CellReader, is_told_apart: bool) -> tuple[Free, bool]:
    named = list(dict.fromkeys([*old.named, *new.named]))
    known = tuple(dict.fromkeys(old.declared.known + new.declared.known))
    joint = CellReader(replace(old.declared, type=Type.TEXT, known=known), named)
    if (old.named, old.marks, old.declared.exact) == (new.named, new.marks, new.declared.exact):
        return Free(joint), True
    written = dict.fromkeys([*named, *old.marks, *new.marks, ""])
    spellings = [spelling for text in written for spelling in _other_spellings(text, written)]

    def is_read_alike(cell: str) -> bool:
        """A value that only one program names is unnamed text to the other, however it is spelled."""
        values = joint(cell), old(cell), new(cell)
        return all(
            own == values[0] or {own, values[0]}.isdisjoint({None, *each.named})
            for each, own in zip((old, new), values[1:], strict=True)
        )

    if (
        old.declared.exact == new.declared.exact
        and not is_told_apart
        and all(map(is_read_alike, [*written, *spellings]))
    ):
        return Free(joint), True
    raw = Input(old.declared.name, Type.TEXT, (*(known or named), *old.marks, *new.marks), exact=True)
    return Free(CellReader(raw, [*written, *spellings]), frozenset(spellings)), False


def _other_spellings(text: str, written: dict[str, None]) -> Iterator[str]:
    """One with other outer spaces, and one with other letters, which a reader may tell apart."""
    yield next(padded for spaces in count(1) if (padded := text + " " * spaces) not in written)
    bare = text.strip()
    others = bare.lower(), bare.upper(), bare.title(), bare.swapcase(), bare.translate(_FULL_WIDTH)
    unwritten = (each for each in others if each not in written and spelling_key(each) == spelling_key(text))
    yield from islice(unwritten, 1)


def _is_tested_exactly(program: Program, name: str) -> bool:
    """Whether a test goes by the very spelling of an input that is not `exact`, since another in it is."""
    if program.inputs[name].exact or not any(each.exact for each in program.inputs.values()):
        return False
    tests = (operands(test) for decision in program.decisions.values() for test in decision.tests)
    texts = (sides for sides in tests if program.type_of(sides[0]).as_operand is Type.TEXT)
    return any(
        program.is_exact(*sides) and any(name in program.text_inputs(x) for x in sides) for sides in texts
    )
