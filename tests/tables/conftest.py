import io

import pytest
import xlsxwriter


@pytest.fixture(scope="session")
def workbook():
    return _workbook


def _workbook(rows, change=lambda sheet, style: None):
    """A cell may be a value with its number format."""
    book = xlsxwriter.Workbook(content := io.BytesIO())
    sheet = book.add_worksheet()

    def style(code):
        return book.add_format({"num_format": code})

    for number, row in enumerate(rows):
        for at, cell in enumerate(row):
            sheet.write(number, at, *((cell[0], style(cell[1])) if isinstance(cell, tuple) else [cell]))
    change(sheet, style)
    book.close()
    return content.getvalue()
