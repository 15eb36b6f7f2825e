"""Give a percentage one meaning, whether it is the text 95% or a workbook's 0.95 that shows as 95%.

For an input declared `percent`, both are 95. Without that word the text is 95 and the workbook's cell 0.95,
so only one of them can be what the rules mean. The rules' thresholds tell which, and the other is refused.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.inputs import CellReader
from rulegen.language.spelling import name_text
from rulegen.model import Program, Reference, Type, values_in
from rulegen.tables.parsing import ColumnParser
from rulegen.tables.raw import Cells


class PercentReader:
    def __init__(self, program: Program, parser: ColumnParser) -> None:
        self.program, self.parser = program, parser
        self._checked: set[str] = set()

    def numbers(self, cells: Cells, name: str, read: CellReader) -> pl.Series:
        """A file's column, as the numbers that this input means."""
        assert cells.layout
        declared, is_fraction = read.declared, name in cells.layout.percent_columns
        if is_fraction and not declared.percent:
            cells = replace(
                cells, columns={**cells.columns, name: cells.series(name).str.replace("%$", "e-2")}
            )
        numbers = self.parser.declared(cells, name, Type.NUMBER, read.marks)
        is_text = self.parser.facts[name].percent
        may_be_fraction = cells.layout is not None and cells.layout.hides_percent and not is_text
        if name in self._checked or not (is_fraction or is_text or may_be_fraction) or not numbers.count():
            return numbers
        self._checked.add(name)
        sizes = numbers.drop_nulls().cast(pl.Float64).abs().to_numpy() * (1 if is_text else 100)
        in_percent = declared.percent or _is_in_percent(self._thresholds(declared.name), sizes)
        place, line = f"{cells.name}: column {name!r}", f"input {name_text(declared.name)}: number percent"
        if may_be_fraction:
            if in_percent and np.median(sizes) <= 150 and np.any(sizes % 100):
                raise TableError(
                    f"{place} has numbers such as {sizes[0] / 100:g}, which may be percentages. "
                    "Only an .xlsx file tells that, so save the workbook as one."
                )
        elif not declared.percent:
            found = "95% as the number 95" if is_text else "a cell that shows 95% as the number 0.95"
            cure = f"Write `{line}`, and the thresholds in per cent, to read every 95% as 95."
            if in_percent == (not is_text):
                raise TableError(
                    f"{place} gives {found}, but the rules' thresholds are on another scale. {cure}"
                )
            self.parser.note(f"Column {name!r} gives {found}. {cure}")
        return numbers

    def _thresholds(self, name: str) -> list[float]:
        tests = (test for decision in self.program.decisions.values() for test in decision.tests)
        values = [value for test in tests if test.subject == Reference(name) for value in values_in(test)]
        ramps = (ramp for term in self.program.terms.values() if term.name == name for ramp in term.ramps)
        values += [end for ramp in ramps for end in (*ramp.start, *ramp.end)]
        return [abs(value) for value in values if isinstance(value, int | float) and value]


def _is_in_percent(thresholds: list[float], percents: Array) -> bool | None:
    """Whether thresholds are like 80, and not like 0.8. Only near 1 do the cells have a say."""
    if not thresholds:
        return None
    if (largest := max(thresholds)) <= 1:
        return bool(percents.min() <= largest <= percents.max() < 10 * largest)
    return bool(largest > 3 or np.median(percents) < 10 * largest)
