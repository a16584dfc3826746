"""Filling a template and saving the page."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ruledsl import __version__
from ruledsl.files import StrPath, whole_file
from ruledsl.render.text.bidi import reads_from_right
from ruledsl.render.text.prose import counted

# HTML allows no control characters, and UTF-8 no surrogates, which stand for a file name's stray bytes.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def fill(template: str, /, **values: Any) -> str:
    """A template's text. Every value is escaped unless it is `Markup`."""
    return _UNWRITABLE.sub("\ufffd", _environment().get_template(template).render(values))


def write_page(path: StrPath, template: str, /, **values: Any) -> None:
    """Save a filled template that extends `base.html`."""
    page = fill(template, **values)
    with whole_file(path) as stream:
        stream.write(page.encode())


def figure(value: float | None, digits: int = 3) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


def signed(value: float) -> str:
    """
    >>> signed(0.25), signed(-0.25), signed(0), signed(-0.0004)
    ('+0.250', '−0.250', '0.000', '0.000')
    """
    return f"{value:+.3f}".replace("-", "−") if round(value, 3) else "0.000"


def count(value: float | None) -> str:
    """A whole number, or a sum of partial credit."""
    return "–" if value is None else f"{value:,.{int(isinstance(value, float))}f}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ruledsl.render.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, counted=counted)
    environment.filters.update(figure=figure, signed=signed, count=count)
    environment.tests.update(from_right=reads_from_right)
    return environment
