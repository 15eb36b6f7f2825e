"""Declare each input as a DataField, and read its cells with the meaning that the language gives them."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from rulegen.exporters.layout import Break, Code, Group, joined
from rulegen.exporters.pmml.elements import apply, element, first_of, is_plain, joined_by, literal, typed
from rulegen.exporters.pmml.fields import PmmlField, PmmlFields
from rulegen.exporters.spellings import Meanings, lowered_spellings, spelling_tables
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.interpreter.inputs import CellReader
from rulegen.model import Type

_LOWERS = [str.lower]


def data_field(reader: CellReader) -> Code:
    """A plain number is a double. All else comes as text, since engines differ on booleans and dates."""
    values = (element("Value", value=each, property="missing") for each in listed_blanks(reader))
    kind = Type.NUMBER if _is_double(reader) else Type.TEXT
    listed = Group(*joined(values, Break("", fills=True)))
    return element("DataField", listed, name=reader.declared.name, **typed(kind))


def listed_blanks(reader: CellReader) -> list[str]:
    """The cells that the DataField itself makes missing. A double's other text is invalid."""
    if not _is_double(reader):
        return list(dict.fromkeys(["", *reader.marks * reader.declared.exact]))
    marks = (*sorted(BLANK_MARKS), "NaN", "Null", " ")
    blanks = [cased(mark) for mark in marks for cased in (str, str.upper)]
    blanks += (cased(mark) for mark in reader.marks for cased in (str, str.lower, str.upper, str.capitalize))
    return list(dict.fromkeys(blanks))


def is_unlisted_blank(reader: CellReader, cell: object) -> bool:
    """Such as " NA " for a number, on which JPMML stops."""
    if not _is_double(reader) or not isinstance(cell, str) or cell in listed_blanks(reader):
        return False
    with suppress(ValueError):
        float(cell)
        return False
    return reader(cell) is None


def read_input(reader: CellReader, fields: PmmlFields) -> PmmlField:
    """The field that has the input's value."""
    declared, cell = reader.declared, PmmlField(reader.declared.name)
    if _is_double(reader) or declared.exact:
        return cell
    stripped = _if_present(cell, fields.call("stripped", cell.reference))
    bare = fields.add([declared.name, "stripped"], Type.TEXT, stripped)
    if declared.type.as_operand is Type.TEXT:
        return fields.add(
            [declared.name, "value"], Type.TEXT, _if_present(cell, _text(reader, cell, bare, fields))
        )
    blank = [fields.call("isBlank", bare.reference)]
    if marks := [each for mark in reader.marks for each in lowered_spellings(mark.strip(), _LOWERS)]:
        blank.append(_among(apply("lowercase", bare.reference), marks))
    function = (
        "Percent" if declared.percent else "Bit" if declared.type is Type.BOOLEAN else declared.type.title()
    )
    read = fields.call(f"read{function}", bare.reference)
    code = _if_present(cell, apply("if", joined_by("or", blank), literal(None, Type.NUMBER), read))
    value = fields.add([declared.name, "value"], Type.NUMBER, code)
    code = _if_present(cell, _checked(cell, value, blank))
    value = fields.add([declared.name, "checked"], Type.NUMBER, code)
    if marked := _marked_values(reader):
        code = apply("if", apply("isNotIn", value.reference, *marked, mapMissingTo=False), value.reference)
        value = fields.add([declared.name, "unmarked"], Type.NUMBER, code)
    if declared.type is Type.BOOLEAN:
        code = _if_present(value, apply("equal", value.reference, literal(1.0, Type.NUMBER)))
        value = fields.add([declared.name, "holds"], Type.BOOLEAN, code)
    return value


def _checked(cell: PmmlField, value: PmmlField, blank: Iterable[Code]) -> Code:
    """The value, or an error if the cell is not blank and yet has none.

    Where a conversion fails, JPMML stops, but PMML4S gives a missing value. PMML has no function that raises
    an error, so the message is made into an invalid regular expression, which the engine quotes as it stops.
    """
    is_sound = joined_by("or", [apply("isNotMissing", value.reference), *blank])
    lead = literal(f"* Column {cell.name!r} has a cell of the wrong type: ", Type.TEXT)
    dot = literal(".", Type.TEXT)
    pattern = apply("if", is_sound, dot, apply("concat", lead, cell.reference))
    return apply("if", apply("matches", dot, pattern), value.reference)


def _is_double(reader: CellReader) -> bool:
    return reader.declared.type.as_operand is Type.NUMBER and not reader.declared.percent


def _marked_values(reader: CellReader) -> list[Code]:
    values = map(reader.marker_value, reader.marks)
    return [literal(float(x) if isinstance(x, bool) else x, Type.NUMBER) for x in values if x is not None]


def _text(reader: CellReader, cell: PmmlField, bare: PmmlField, fields: PmmlFields) -> Code:
    """The value that the cell spells, or else the cell."""
    tables = spelling_tables(reader, [*reader.named, *reader.marks, ""], _LOWERS)
    lowered, code = apply("lowercase", bare.reference), cell.reference
    listed = {key: x for key, x in tables.lowered.items() if x and is_plain(key) and is_plain(x)}
    if listed:
        key = fields.add([reader.declared.name, "lowered"], Type.TEXT, _if_present(cell, lowered))
        rows = (element("row", f"<from>{a}</from>", f"<to>{b}</to>") for a, b in listed.items())
        pair, table = element("FieldColumnPair", field=key.name, column="from"), element("InlineTable", *rows)
        looked_up = element("MapValues", pair, table, outputColumn="to", dataType="string")
        named = fields.add([reader.declared.name, "named"], Type.TEXT, looked_up).reference
        lowered, code = key.reference, apply("if", apply("isMissing", named), code, named)
    rest: Meanings = {key: value for key, value in tables.lowered.items() if key not in listed}
    for subject, meanings in [
        (lowered, rest),
        (bare.reference, tables.trimmed),
        (cell.reference, tables.exact),
    ]:
        by_value = defaultdict(list)
        for text, value in meanings.items():
            by_value[value].append(text)
        code = first_of(
            [(_among(subject, texts), literal(x, Type.TEXT)) for x, texts in by_value.items()], code
        )
    return code


def _among(subject: Code, texts: Iterable[str]) -> Code:
    """Engines differ on whether an empty constant is missing, so that one is a pattern."""
    distinct = dict.fromkeys(texts)
    tests = [apply("matches", subject, literal("^$", Type.TEXT))] if "" in distinct else []
    if others := [literal(text, Type.TEXT) for text in distinct if text]:
        tests.append(apply("isIn", subject, *others))
    return joined_by("or", tests)


def _if_present(field: PmmlField, code: Code) -> Code:
    return apply("if", apply("isNotMissing", field.reference), code)
