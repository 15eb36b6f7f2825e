"""What the tests of the learners share."""

from rulegen.learners.options import Options
from rulegen.learners.pipeline.preparation import prepare
from rulegen.tables import read_cells


def data_of(table, target, **options):
    return prepare(read_cells(table), target, Options(**options))


def problem_of(table, target, **options):
    """What a method is given for this table."""
    return data_of(table, target, **options).problem_for(options.get("goal", "accuracy"))
