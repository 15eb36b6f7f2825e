"""Read JSON Lines, or one JSON array of objects."""

import json
from collections.abc import Iterable
from typing import IO, Any

import polars as pl

from rulegen.errors import TableError
from rulegen.limits import MAX_INTEGER
from rulegen.read_options import ReadOptions
from rulegen.tables.raw import Cells, Layout

_EXPECTED = "Each row must be one JSON object, with null for a blank"


def read_json(name: str, stream: IO[bytes], options: ReadOptions) -> Iterable[Cells]:
    text = stream.read().decode(options.encoding).removeprefix("\ufeff")
    if not text.strip():
        raise TableError(f"{name} is empty.")
    if text.lstrip()[0] == "[":
        text = "\n".join(json.dumps(row, ensure_ascii=False) for row in _parsed(name, text, 1))
    content = text.encode()
    try:
        frame = pl.read_ndjson(content, infer_schema_length=None)
    except pl.exceptions.PolarsError as error:  # which names no line
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip() and not isinstance(_parsed(name, line, number), dict):
                raise TableError(f"{name}, line {number}: {_EXPECTED}.") from error
        raise TableError(f"{name}: {_EXPECTED}: {str(error).splitlines()[0]}.") from error
    columns = frame.to_dict()
    floats = (key for key, column in columns.items() if column.dtype.is_float())
    if rounded := [key for key in floats if (columns[key].alias("").abs() >= MAX_INTEGER).any()]:
        columns |= as_json_text(content, rounded)
    lines = pl.read_lines(content).to_series().str.strip_chars()
    layout = Layout(tuple(columns), is_json=True)
    return [Cells(name, columns, range(1, frame.height + 1), layout, lines.filter(lines != ""))]


def as_json_text(content: bytes, names: list[str]) -> dict[str, pl.Series]:
    """These columns as text, which keeps every digit and adds no key to an object."""
    return pl.read_ndjson(content, schema=dict.fromkeys(names, pl.String)).to_dict()


def _parsed(name: str, text: str, first_line: int) -> Any:
    def refuse(word: str) -> None:
        raise json.JSONDecodeError(f"{word} is not JSON", text, text.find(word))

    try:
        return json.loads(text, parse_constant=refuse)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise TableError(f"{name}, {place}: {error.msg}. {_EXPECTED}.") from error
    except (RecursionError, ValueError) as error:
        raise TableError(f"{name}, line {first_line}: a value is too long or nested too deeply.") from error
