"""Report where blanks end up: the inputs whose blank skips a rule, and an `else` that is never reached."""

from collections import defaultdict
from collections.abc import Iterable

from rulegen.check.decision_analysis import DecisionAnalysis
from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.language.spelling import name_text
from rulegen.language.writer import outcome_text
from rulegen.model import IsMissing, names_in
from rulegen.model.rewriting import passing_blanks
from rulegen.solver.domains import BLANK, bits_of
from rulegen.solver.search import Within, both, either, opposite
from rulegen.solver.witnesses import complete_witness
from rulegen.text import listed

# A sample row fills in every input, unless there are more than this.
FULL_ROW = 12
_QUESTION = "is ever reached, or takes blanks"


def report_default(analysis: DecisionAnalysis) -> None:
    with analysis.asking(_QUESTION, analysis.default):
        if analysis.decision.policy.is_ordered and analysis.index.blocking([], analysis.active) is not None:
            analysis.report("note", "unreached-else", analysis.default, "else is never reached")
        else:
            _blanks(analysis)


def _blanks(analysis: DecisionAnalysis) -> None:
    """List the inputs in which a blank can skip a rule, for an `else` that differs or for no points."""
    decision, is_additive = analysis.decision, analysis.decision.policy.is_additive
    testing = defaultdict[str, list[int]](list)
    skippable = analysis.active if is_additive else analysis.active & ~analysis.alike[analysis.default]
    for at in bits_of(skippable):
        for name in names_in(decision.rules[at].normal):
            testing[name].append(at)
    asked = {name for test in decision.tests if isinstance(test, IsMissing) for name in names_in(test)}
    rows: dict[str, Values | None] = {}
    for inputs, blanked in analysis.whole.blank_groups(decision):
        rules = dict.fromkeys(at for name in blanked for at in testing[name])
        if rules and not (is_additive and asked.intersection(blanked)):
            with analysis.asking(_QUESTION, analysis.default):
                if (row := _skipping(analysis, inputs[0], blanked, rules, not rows)) is not None:
                    rows |= dict.fromkeys(inputs, row or None)
    if rows:
        first, names = next(iter(rows)), sorted(rows, key=analysis.whole.places.__getitem__)
        end = (
            ", which then adds nothing"
            if is_additive
            else f" and fall through to else {outcome_text(decision.default)}"
        )
        message = f"a blank in {listed(map(name_text, names), 'or', len(names))} can skip a rule{end}"
        hint = f"if that is not meant, add a rule for: {name_text(first)} is missing"
        analysis.report("note", "blanks", analysis.default, message, hint, rows[first], tuple(names))


def _skipping(
    analysis: DecisionAnalysis, name: str, blanked: Iterable[str], rules: Iterable[int], is_sample: bool
) -> Values | None:
    """A row in which a blank input skips one of these rules, or an empty one if none need be shown."""
    is_additive, names = analysis.decision.policy.is_additive, set(blanked)
    lenient = {at: passing_blanks(analysis.decision.rules[at].normal, names) for at in rules}
    skipped = (both(analysis.whole.may(each), opposite(analysis.holding[at])) for at, each in lenient.items())
    goals, among = [Within(name, BLANK), either(*skipped)], 0 if is_additive else analysis.active

    def skips(case: Case) -> bool:
        if not is_additive and case.verdicts[analysis.decision.name].branch != analysis.default:
            return False
        return any(
            case.degree(x, True) and not case.degree(analysis.decision.rules[at].normal, True)
            for at, x in lenient.items()
        )

    is_sample &= analysis.whole.is_shallow(analysis.decision)
    if analysis.is_exact and not is_sample:
        return {} if analysis.index.blocking(goals, among) is None else None
    goals += (opposite(analysis.holding[at]) for at in bits_of(among))
    row = analysis.witness(goals, skips)
    if row is None or not is_sample:
        return row
    inputs = analysis.program.only(analysis.decision.name).inputs
    if len(inputs) > FULL_ROW:
        return row
    confirm = analysis.whole.confirmation(analysis.decision, skips, analysis.budget)
    return dict.fromkeys(inputs) | complete_witness(analysis.query, goals, confirm, row)
