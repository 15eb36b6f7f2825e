"""The names and values that the editor offers to complete, spelled as a .rules file has them."""

from collections.abc import Iterable
from typing import Any

from rulegen.language.spelling import name_text, value_text
from rulegen.model import Program, Type, Value
from rulegen.pages.workbench.column_profiles import MAX_VALUES, ColumnProfiles

_MOST_PROFILED = 200  # in a wider table, further columns are offered by name alone

Words = dict[str, dict[str, Any]]


def program_words(program: Program) -> Words:
    words: Words = {}
    for name, kind in program.types.items():
        declared, decision = program.inputs.get(name), program.decisions.get(name)
        values = declared.known if declared else decision.labels if decision else ()
        words[name_text(name)] = _word("decision" if decision else kind.word, kind, values)
        words[name_text(name)] |= {"input": name if declared else None, "terms": []}
    for name, term in program.terms:
        words[name_text(name)]["terms"].append(name_text(term))
    return words


def table_words(profiles: ColumnProfiles) -> Words:
    words = {name_text(name): _word("column", Type.NUMBER, ()) for name in profiles.names}
    for name in profiles.names[:_MOST_PROFILED]:
        declared = profiles[name].declared
        values = () if declared.free_text else profiles[name].values[:MAX_VALUES]
        words[name_text(name)] = _word(
            "text" if declared.free_text else declared.type.word, declared.type, values
        )
    return words


def _word(description: str, kind: Type, values: Iterable[Value]) -> dict[str, Any]:
    return {
        "kind": description,
        "values": list(map(value_text, (True, False) if kind is Type.BOOLEAN else values)),
    }
