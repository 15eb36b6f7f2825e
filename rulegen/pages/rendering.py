"""The one Jinja environment of the pages. Everything that it prints is escaped."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rulegen import __version__
from rulegen.language.writer import formula_text, term_text
from rulegen.pages.sentences import plain, sentence

_UNDEFINED = "–"


def render(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.html.j2").render(context)


def asset(name: str) -> Markup:
    """A style sheet or script of ours, as it stands."""
    environment = _environment()
    assert environment.loader is not None
    return Markup(environment.loader.get_source(environment, name)[0])


def amount(rows: float | None) -> str:
    """Weighted rows may be fractions."""
    return _UNDEFINED if rows is None else f"{rows:,.1f}".removesuffix(".0")


def counted(number: float, noun: str) -> str:
    return f"{amount(number)} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None, digits: int = 1) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return _UNDEFINED
    least = 10 ** -(digits + 2)
    if 0 < share < least / 2:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least / 2 <= share < 1 else f"{share:.{digits}%}"


def decimals(number: float | None, digits: int = 2) -> str:
    return _UNDEFINED if number is None else f"{number:.{digits}f}"


def css(share: float) -> str:
    """A share of the surrounding box, for CSS."""
    return f"{100 * share:.2f}%"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("rulegen.templates", "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters: list[Callable[..., str]] = [amount, counted, css, decimals, formula_text, percent, plain, sentence, term_text]
    environment.filters.update({each.__name__: each for each in filters})
    environment.globals.update(asset=asset, version=__version__)
    return environment
