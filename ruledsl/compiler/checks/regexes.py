"""Regexes that the engine's regex library refuses."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator

from ruledsl import limits
from ruledsl.compiler.survey import Survey
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic

# Words of the library's message, with what we say instead.
REASONS = {
    "look-around": (
        "look-around is not supported",
        "to leave values out, add a second test: `[form=/…/, form!=/…/]`",
    ),
    "backreferences": ("back-references are not supported", "list the alternatives instead"),
    "size limit": ("it is too large", "lower its repeat counts, or write `+`"),
    "missing expression": ("a repeat has nothing to repeat", "any text is `.*`, and a plain star is `\\*`"),
}
ADVICE = "the syntax is that of Rust's regex crate; put `\\` before a sign that stands for itself"
# What is costly to compile: a class may have all of Unicode, in both cases.
_CLASS = re.compile(r"\\[dpw]|\[|&&|--|~~", re.IGNORECASE)


def check_regexes(survey: Survey) -> Iterator[Diagnostic]:
    verdicts: dict[str, tuple[str, str] | None] = {}
    start = time.process_time()
    # The files as written have each regex once, however many rules use it through a `$name`.
    statements = (each for file in survey.program.files for each in file.statements if "/" in each.span.text)
    for regex in ast.find(tuple(statements), ast.Regex):
        if regex.pattern not in verdicts:
            if len(verdicts) == limits.REGEXES:
                message = f"rules may have at most {limits.REGEXES:,} different regexes"
                yield Diagnostic("too-complex", message, regex.span, "list plain words in a `let`")
                return
            if time.process_time() - start > limits.REGEX_SECONDS:
                message = f"the regexes take more than {limits.REGEX_SECONDS} seconds to compile"
                yield Diagnostic(
                    "too-complex", message, regex.span, "lower their repeat counts, or write `+`"
                )
                return
            # Alone as well, or `a)(b` would close the engine's brackets and open its own.
            alone = _fault(regex.pattern) if ")" in regex.pattern else None
            verdicts[regex.pattern] = alone or _fault(f"^(?:{regex.pattern})$")
        if fault := verdicts[regex.pattern]:
            yield Diagnostic("bad-regex", f"invalid regex: {fault[0]}", regex.span, fault[1])


def _fault(pattern: str) -> tuple[str, str] | None:
    import polars as pl

    if len(_CLASS.findall(pattern)) > limits.REGEX_CLASSES:
        return f"it has more than {limits.REGEX_CLASSES} character classes", "split it into several"
    try:
        pl.Series([""]).str.contains(pattern)
    except (pl.exceptions.ComputeError, UnicodeError) as error:
        lines = re.findall(r"^(?:regex )?error: (.*)", str(error), re.MULTILINE)
        reason = lines[-1] if lines else str(error).partition("\n")[0]
        if "(?P=" in pattern and "flag" in reason:
            reason = "backreferences"
        return next((ours for words, ours in REASONS.items() if words in reason), (reason, ADVICE))
    return None
