"""The keyword options of every function that reads a corpus."""

from __future__ import annotations

from dataclasses import replace
from typing import TypedDict

from ruledsl.corpus.options import ReadOptions
from ruledsl.syntax.spelling import nearest


class Reading(TypedDict, total=False):
    """The flags of the command line, and `attributes`: the only node attributes that a parse must have."""

    model: str
    lines: bool
    pretokenized: bool
    enhanced: bool
    encoding: str | None
    skip_invalid: bool
    attributes: frozenset[str] | None


_DEFAULTS = ReadOptions()


def read_options(given: Reading, base: ReadOptions | None = None) -> ReadOptions:
    """
    >>> read_options({"pretokenised": True})
    Traceback (most recent call last):
    TypeError: unknown option `pretokenised`; did you mean `pretokenized`?
    """
    for name, value in given.items():
        if name not in vars(_DEFAULTS):
            known = Reading.__annotations__
            close = nearest(name, known)
            advice = f"did you mean `{close}`?" if close else f"the reading options are {', '.join(known)}"
            raise TypeError(f"unknown option `{name}`; {advice}")
        if isinstance(getattr(_DEFAULTS, name), bool) and value not in (True, False):
            raise TypeError(f"`{name}` is True or False, not {value!r}")
        if name == "model" and not isinstance(value, str):
            raise TypeError(
                f"`model` is a model's name or folder as a str, not {type(value).__name__}; "
                "to use a loaded pipeline, pass its Docs: nlp.pipe(texts)"
            )
    return replace(base or _DEFAULTS, **given) if given else base or _DEFAULTS
