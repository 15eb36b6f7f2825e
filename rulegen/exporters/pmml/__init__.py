"""Export decisions as a PMML 4.4 document."""

from collections.abc import Iterable

from rulegen.exporters.pmml.document import PmmlDocument
from rulegen.garbage import collection_paused
from rulegen.model import Program


@collection_paused()
def to_pmml(
    program: Program, decision: str | Iterable[str] | None = None, reasons: int = 0, prefix: str = ""
) -> str:
    """A model whose output fields are the columns of `run`, with the probabilities if there are any.

    `prefix` goes before the name of each output field.
    """
    answers = program.chosen(decision)
    return PmmlDocument(program.needed_by(answers), answers, reasons, prefix).text()
