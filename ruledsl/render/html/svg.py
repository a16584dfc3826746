"""Matplotlib figures as inline SVG, with the same bytes on every run."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO

from markupsafe import Markup
from matplotlib import style
from matplotlib.figure import Figure

# From Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
INK, GREY, FAINT = "#1d2430", "#667080", "#dde1e7"
_VARIABLES = {BLUE: "blue", ORANGE: "orange", GREEN: "green", INK: "ink", GREY: "grey", FAINT: "faint"}

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ruledsl",
    # A `$` in a name is a dollar sign.
    "text.parse_math": False,
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "grid.color": FAINT,
    "legend.frameon": False,
}


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """A figure of this many inches, whatever the user's matplotlibrc says. Call `inline` inside the block."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure((width, height), layout="constrained")


def inline(figure: Figure, description: str) -> Markup:
    """The figure as an `<svg>` element. `description` is what a screen reader says."""
    stream = StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(stream, format="svg", metadata=metadata, transparent=True)
    body = stream.getvalue().partition("</defs>")[2]  # The first <defs> is a style for every element.
    # Groups are numbered from 1 in each figure, so their ids would repeat in a page.
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    # The page's own colours take over, which follow a dark or a forced scheme.
    body = re.sub(r'style="[^"]*"', lambda style: re.sub(r"#\w{6}", _themed, style[0]), body)
    width, height = figure.get_size_inches() * 72
    opening = Markup('<svg class="chart" role="img" aria-label="{}" viewBox="0 0 {:g} {:g}" width="{:.0f}">')
    return opening.format(description, width, height, width * 4 / 3) + Markup(re.sub(r"\n\s*", " ", body))


def _themed(colour: re.Match[str]) -> str:
    return f"var(--{_VARIABLES[colour[0]]})" if colour[0] in _VARIABLES else colour[0]
