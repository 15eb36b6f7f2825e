"""Learn readable if-then rules from a table, edit them, run them, and export them as Python or SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulegen import forks  # noqa: F401  # it must see a fork that comes before the first table is read
from rulegen.errors import CountsError, ExportError, OptionError, RulegenError, RulesError, TableError

if TYPE_CHECKING:
    from rulegen.comparison.comparing import compare
    from rulegen.learning import estimate, learn
    from rulegen.remote.database import Database
    from rulegen.ruleset import RuleSet, import_rules, load, parse

__version__ = "0.1.0"
__all__ = [
    "CountsError",
    "Database",
    "ExportError",
    "OptionError",
    "RuleSet",
    "RulegenError",
    "RulesError",
    "TableError",
    "compare",
    "estimate",
    "import_rules",
    "learn",
    "load",
    "parse",
]

# Imported on first use, so that each command pays only for what it needs.
_HOMES = {
    "Database": "remote.database",
    "compare": "comparison.comparing",
    "estimate": "learning",
    "learn": "learning",
    "RuleSet": "ruleset",
    "import_rules": "ruleset",
    "load": "ruleset",
    "parse": "ruleset",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rulegen' has no attribute {name!r}")
    return getattr(import_module(f"rulegen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
