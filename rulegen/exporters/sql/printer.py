"""Print lowered values as SQL, with a named step for each variable or else all in one expression."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import assert_never

from rulegen.exporters.layout import Code, Group
from rulegen.exporters.lowering.nodes import (
    ArgMax,
    Conditional,
    Constant,
    Lookup,
    Operation,
    Scalar,
    Variable,
    uses,
)
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.sql.checks import SqlChecks, is_direct
from rulegen.exporters.sql.dates import DateFunctions
from rulegen.exporters.sql.inputs import SqlInput
from rulegen.exporters.sql.operations import print_operation
from rulegen.exporters.sql.steps import Steps, Words
from rulegen.exporters.sql.stored import StoredColumn
from rulegen.exporters.sql.syntax import Arm, Syntax, case
from rulegen.exporters.sql.values import ATOM, SqlValues
from rulegen.language.phrases import branch_text
from rulegen.language.writer import outcome_text
from rulegen.model import Decision, Type

# Up to this many steps of single rules each get a name. Engines limit the columns of a SELECT.
_NAMED_RULES = 400
# Up to this many rules are looked up one by one, which reads the rule's name only once.
_LISTED_RULES = 100


class SqlPrinter(SqlValues):
    """Prints the `roots`, as `results` that read the names in `steps`. Whatever is missing is NULL."""

    def __init__(
        self,
        lowered: LoweredProgram,
        roots: Sequence[Scalar],
        syntax: Syntax,
        inline: bool,
        qualifier: str,
        stored: Mapping[str, StoredColumn],
    ) -> None:
        program = lowered.program
        super().__init__(syntax, Steps(inline, [*program.inputs, *(each.name for each in stored.values())]))
        inputs: dict[Scalar, SqlInput] = {
            lowered.variables[name]: SqlInput(program, name, syntax, self.steps, qualifier, stored.get(name))
            for name in program.inputs
        }
        self.dates = DateFunctions(self)
        self.checks, self._is_chain = SqlChecks(self, self.dates, inputs), len(program.decisions) > 1
        self._lists = {x.rule: x.decision for x in lowered.decisions.values() if x.decision.policy.is_ordered}
        self._readers: dict[Variable, list[object]] = defaultdict(list)
        for variable, reader in uses(roots):
            self._readers[variable].append(reader)
        self._names_rules = sum(each.is_per_rule for each in self._readers) <= _NAMED_RULES
        self._code: dict[Variable, tuple[Code, int]] = {}
        self._best: dict[tuple[str, Words], Code] = {}
        self.longest_case = 0  # its size, once an engine has copied its subject into each of its arms
        # Going in order keeps the recursion shallow, however long a chain is.
        for variable in sorted(self._readers, key=lambda each: each.position):
            self.bounds.of(variable)
            if not self._is_fused(variable):
                self._code[variable] = self._define(variable)
        self.results = [
            self.as_float(each) if each.type is Type.NUMBER else self.value(each) for each in roots
        ]

    def ranked(self, node: Scalar) -> tuple[Code, int]:
        match node:
            case Variable():
                return self._code[node]
            case Constant(value, kind):
                if isinstance(value, float) and self.bounds.of(node) is None:
                    return self.syntax.double(value), ATOM
                return self.syntax.null(kind) if value is None else self.syntax.value(value), ATOM
            case Operation():
                code, rank = print_operation(self, self.dates, node)
                if not self.steps.inline and self._is_deep(Group(code)):
                    return self.steps.named(("part",), node.type, code), ATOM
                return code, rank
            case Conditional(arms, otherwise):
                return self._case(node, self.alike([*(arm.result for arm in arms), otherwise])), ATOM
            case Lookup():
                return self._lookup(node), ATOM
            case ArgMax():
                return self._arg_max(node), ATOM
            case _:
                assert_never(node)

    def widened(self, node: Scalar) -> Code:
        if isinstance(node, Conditional):
            return self._case(node, map(self.widened, [*(arm.result for arm in node.arms), node.otherwise]))
        return super().widened(node)

    def _is_deep(self, code: Group) -> bool:
        return code.depth > self.dialect.max_depth // 2 or code.case_depth > self.dialect.max_case_depth // 2

    def _define(self, variable: Variable) -> tuple[Code, int]:
        readers, words = self._readers[variable], self._words(variable.owner, variable.words)
        if variable.value is None:
            checks = [each for each in readers if is_direct(each, variable)]
            reading = self.checks.inputs[variable].read(checks if len(checks) == len(readers) else None)
            reading = reading._replace(code=self.steps.shared(words, variable.type, reading.code))
            self.checks.readings[variable] = reading
            self.steps.keep_early(reading.code)
            return reading.code, ATOM
        if variable in self._lists and isinstance(variable.value, Conditional):
            code, rank = self._first_match(variable.value, self._lists[variable]), ATOM
        else:
            code, rank = self.ranked(variable.value)
        if self.steps.inline or readers == [None] or (variable.is_per_rule and not self._names_rules):
            if variable.is_per_rule:
                self.notes[variable] = ". ".join(filter(None, [str(variable.words[0]), variable.note]))
            return code, rank
        return self.steps.named(words, variable.type, code, variable.note), ATOM

    def _first_match(self, node: Conditional, decision: Decision) -> Code:
        """The name of the first rule that holds, with a note of its label."""
        titles = (f"gives {outcome_text(rule)}" if decision.labels else "" for rule in decision.branches)
        return self._case(node, map(self.syntax.value, decision.branch_names), _notes(titles, decision))

    def _words(self, owner: str | None, words: Words) -> Words:
        return (owner, *words) if owner and self._is_chain else words

    def _is_fused(self, rule: Variable) -> bool:
        """Whether the CASE of the conditions can give the looked-up result itself, not the rule's name."""
        readers = self._readers[rule]
        is_only_a_key = rule in self._lists and all(isinstance(each, Lookup) for each in readers)
        return (
            is_only_a_key and isinstance(rule.value, Conditional) and (self.steps.inline or len(readers) == 1)
        )

    def _case(self, node: Conditional, results: Iterable[Code], notes: Sequence[str] = ()) -> Code:
        tests = [*(self.checks.check(arm.test) for arm in node.arms), None]
        return case(list(map(Arm, tests, results, notes or [""] * len(tests))))

    def _lookup(self, node: Lookup) -> Code:
        distinct = list(dict.fromkeys(node.results.values()))
        printed = dict(zip(distinct, self.alike(distinct), strict=True))
        results = {name: printed[each] for name, each in node.results.items()}
        if isinstance(node.key.value, Conditional) and self._is_fused(node.key):
            titles = [*map(branch_text, list(results)[:-1]), ""]
            return self._case(node.key.value, results.values(), _notes(titles, self._lists[node.key]))
        groups: dict[Code, list[str]] = defaultdict(list)
        for name, result in results.items():
            groups[result].append(name)
        is_short = len(results) <= _LISTED_RULES
        otherwise = (
            list(results.values())[-1] if is_short else max(groups, key=lambda each: len(groups[each]))
        )
        del groups[otherwise]
        syntax, key, padded = self.syntax, self.value(node.key), not are_plain(list(results))
        if is_short and len(groups) > 1:
            arms = [
                Arm(syntax.compared(name, padded), each) for name, each in results.items() if each in groups
            ]
            fills = len(arms) > 12 and all(isinstance(each, Constant) for each in distinct)
            return case([*arms, Arm(None, otherwise)], syntax.unpadded(key) if padded else key, fills)
        arms = [Arm(syntax.among(key, names, padded=padded), each) for each, names in groups.items()]
        return case([*arms, Arm(None, otherwise)])

    def _arg_max(self, node: ArgMax) -> Code:
        """The first arm that matches settles a tie."""
        scores = [each.score for each in node.candidates]
        if (key := (node.owner, node.words)) not in self._best:
            best = self.extreme(not node.lowest, scores)
            self._best[key] = self.steps.shared(self._words(*key), Type.NUMBER, best)
        tests = [*map(self.plain, scores[:-1]), None]
        results = (self.value(each.result) for each in node.candidates)
        self.longest_case = max(self.longest_case, Group(self._best[key]).size * len(tests))
        return case(list(map(Arm, tests, results)), self._best[key])


def are_plain(names: Sequence[str]) -> bool:
    """Whether no collation takes one of these names for another."""
    are_words = all(name.isascii() and name.replace("_", "a").isalnum() for name in names)
    return are_words and len(set(map(str.lower, names))) == len(names)


def _notes(titles: Iterable[str], decision: Decision) -> list[str]:
    pairs = zip(titles, decision.branches, strict=True)
    return [": ".join(filter(None, [title, rule.reason])) for title, rule in pairs]
