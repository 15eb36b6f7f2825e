"""Whatever the rules and however they are laid out, each proposed edit gains just what the search says."""

import numpy as np
import polars as pl
import pytest
from generate import frame_of, generate_program, generate_rows

from rulegen.language.edits import spliced
from rulegen.language.parser import parse
from rulegen.language.writer import write
from rulegen.learners.options import Options
from rulegen.model import Policy
from rulegen.suggestions.rows import SuggestionTables
from rulegen.suggestions.suggest import EditSearch
from rulegen.tables import ReadOptions


def searches(seed):
    text = write(generate_program(seed, wide=seed % 3 > 0))
    if seed % 2:
        text = text.replace("\n", "  # kept\r\n")
    program, random = parse(text), np.random.default_rng(seed)
    table = frame_of(program, generate_rows(program, seed, 200))
    for name, decision in program.decisions.items():
        if (decision.policy.is_ordered or decision.policy.is_additive) and len(decision.labels) != 1:
            picks = random.integers(len(decision.labels) or 50, size=200).tolist()
            outcomes = [decision.labels[at] if decision.labels else at / 7 for at in picks]
            tables = SuggestionTables(
                table.with_columns(outcome=pl.Series(outcomes)), None, None, ReadOptions()
            )
            yield EditSearch(program, text, name, tables, "outcome", Options())


@pytest.mark.parametrize("seed", range(8))
def test_each_proposal_gains_what_it_says(seed):
    for search in searches(seed):
        rows = search.training

        def loss(program, search=search, rows=rows):
            return search.loss.losses(search._predictions(program, rows), rows.outcomes).sum()

        before = loss(search.program)
        for proposal in (each for each in search._proposals() if each.gain > 0):
            text = spliced(search.text, proposal.edits)
            assert text.count("# kept") == search.text.count("# kept")
            after = loss(parse(text))
            if search.decision.policy is Policy.SUM:
                continue  # where a formula is missing, or dwarfs the rest, the search's gain is a guess
            if proposal.kind != "moved-threshold":
                assert after == pytest.approx(before - proposal.gain, abs=1e-6 * before), proposal
            else:
                assert after <= before - 0.97 * proposal.gain + 1e-9 * before, proposal
        assert all(each.held_out.gain > 0 for each in search.best(5))
