"""The one Jinja environment of the pages. Everything that it prints is escaped."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rulegen import __version__
from rulegen.language.phrases import branch_text
from rulegen.language.writer import formula_text, term_text
from rulegen.pages.sentences import cell, plain, sentence
from rulegen.text import amount, counted, percent


def render(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.html.j2").render(context)


def asset(name: str) -> Markup:
    """A style rule_table or script of ours, as it stands."""
    environment = _environment()
    assert environment.loader is not None
    return Markup(environment.loader.get_source(environment, name)[0])


def decimals(number: float, digits: int = 2) -> str:
    return f"{number:.{digits}f}"


def css(share: float) -> str:
    """A share of the surrounding box, for CSS."""
    return f"{100 * share:.2f}%"


_FILTERS: tuple[Callable[..., str], ...] = (
    amount, branch_text, cell, counted, css, decimals, formula_text, percent, plain, sentence, term_text,
)  # fmt: skip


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
    environment.filters.update({each.__name__: each for each in _FILTERS})
    environment.globals.update(asset=asset, version=__version__)
    return environment
