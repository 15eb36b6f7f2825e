"""The one Jinja environment of the pages. Everything that it prints is escaped."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rulegen import __version__
from rulegen.language.phrases import branch_text
from rulegen.model import is_crisp
from rulegen.pages.markup import (
    breakable,
    cell,
    class_name,
    css,
    decimals,
    figure,
    isolated,
    joined,
    name_html,
    plain,
    signed,
    value_html,
)
from rulegen.text import amount, counted, percent


def render(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.html.j2").render(context)


def asset(name: str) -> Markup:
    """A style sheet or script of ours, as it stands."""
    environment = _environment()
    assert environment.loader is not None
    return Markup(environment.loader.get_source(environment, name)[0])


_FILTERS: tuple[Callable[..., str], ...] = (
    amount, branch_text, breakable, cell, class_name, counted, css, decimals, figure, isolated, joined,
    name_html, percent, plain, signed, value_html,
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
