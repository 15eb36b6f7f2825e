"""The one Jinja environment of the pages. Everything that it prints is escaped."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rulegen import __version__
from rulegen.language.phrases import branch_text
from rulegen.model import is_crisp
from rulegen.pages.markup import breakable, cell, isolated, joined, name_html, plain, value_html
from rulegen.text import amount, counted, percent, significant


def render(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.html.j2").render(context)


def asset(name: str) -> Markup:
    """A style sheet or script of ours, as it stands."""
    environment = _environment()
    assert environment.loader is not None
    return Markup(environment.loader.get_source(environment, name)[0])


def decimals(number: float, digits: int = 2) -> str:
    return f"{number:.{digits}f}"


def figure(number: float | None) -> str:
    return significant(None if number is None else number + 0.0).replace("-", "–" if number is None else "−")


def signed(number: float | None) -> str:
    return "+" * bool(number and number > 0) + figure(number)


def css(share: float) -> str:
    """A share of the surrounding box, for CSS."""
    return f"{100 * share:.2f}%"


_FILTERS: tuple[Callable[..., str], ...] = (
    amount, branch_text, breakable, cell, counted, css, decimals, figure, isolated, joined, name_html,
    percent, plain, signed, value_html,
)  # fmt: skip


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("rulegen.templates", "pages"),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({each.__name__: each for each in _FILTERS})
    environment.tests.update(crisp=is_crisp)
    environment.globals.update(asset=asset, version=__version__, zip=zip)
    return environment
