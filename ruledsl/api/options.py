"""Making a function's keywords into one options object."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, TypeVar

from ruledsl.corpus.options import Reading, ReadOptions
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.options import keywords_of
from ruledsl.syntax.spelling import nearest

__all__ = ["Reading", "options_of", "read_options", "takes"]

Options = TypeVar("Options", bound=EvaluateOptions)
P = ParamSpec("P")
T = TypeVar("T")

READING = {field.name: field.default for field in fields(ReadOptions)}
# A run sets these itself, so no message or signature offers them.
_UNLISTED = {"resumable", "prefilter"}


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    """The reading options that these keywords set.

    >>> read_options({"pretokenised": True})
    Traceback (most recent call last):
    TypeError: unknown option `pretokenised`; did you mean `pretokenized`?
    """
    _refuse_unknown(
        given.keys() - _UNLISTED, [name for name in READING if name not in _UNLISTED], "reading options"
    )
    for name, value in given.items():
        if isinstance(READING[name], bool) and value not in (True, False):
            raise TypeError(f"`{name}` is True or False, not {value!r}")
        if name == "model" and not isinstance(value, str):
            raise TypeError(
                f"`model` is a model's name or folder as a str, not {type(value).__name__}; "
                "to use a loaded pipeline, pass its Docs: nlp.pipe(texts)"
            )
    return ReadOptions(**given)


def options_of(kind: type[Options], keywords: Mapping[str, Any], **positional: Any) -> Options:
    """The options that a call sets by name, or else those that it passes whole as `options`."""
    given = {**keywords, **{name: value for name, value in positional.items() if value is not None}}
    if "options" in given:
        if not isinstance(whole := given.pop("options"), kind) or given:
            raise TypeError(f"`options` takes a {kind.__name__}, and no other option can go with it")
        return whole
    reading = read_options({name: given.pop(name) for name in READING if name in given})
    return kind(**given, reading=reading)


def takes(
    kind: type, only: Collection[str] | None = None, without: Collection[str] = ()
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Say which options a function's `**keywords` are, so that `help` lists them and others are refused."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        declared = signature(function)
        *own, _ = declared.parameters.values()
        added = (
            each.replace(annotation=each.empty)
            for each in keywords_of(kind)
            if (only is None or each.name in only)
            and each.name not in (*without, *_UNLISTED, *declared.parameters)
        )
        public = declared.replace(parameters=[*own, *added])

        @wraps(function)
        def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
            _refuse_unknown(keywords.keys() - {"options"}, public.parameters, "keywords")
            return function(*arguments, **keywords)

        checked.__signature__ = public  # type: ignore[attr-defined]
        return checked

    return decorate


def _refuse_unknown(given: Collection[str], known: Collection[str], what: str) -> None:
    for name in given:
        if name not in known:
            close = nearest(name, known)
            advice = f"did you mean `{close}`?" if close else f"the {what} are {', '.join(known)}"
            raise TypeError(f"unknown option `{name}`; {advice}")
