"""Writing confidences into rule text, with all else as its author left it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping
from pathlib import Path

from ruledsl.compiler import ir
from ruledsl.compiler.excerpt import dictionary_paths, excerpt
from ruledsl.compiler.loading import STD, read_source
from ruledsl.compiler.program import Program, load_program
from ruledsl.files import BOM
from ruledsl.syntax import ast
from ruledsl.syntax.parser import parse_file, tokenize
from ruledsl.syntax.source import Source, Span


def rated_text(program: Program, file: ast.File, confidences: Mapping[str, float], saved: str = "") -> str:
    """A file's text with these confidences. `saved` is that text with its own line endings and BOM."""
    text = saved or file.source.text
    starts = [int(text.startswith(BOM)), *(found.end() for found in re.finditer(r"\r\n?|\n", text))]
    values = {
        rule.span: confidences[name] for rule in program.rules if (name := rule.name.text) in confidences
    }
    tokens = tokenize(file.source)
    pieces: list[str] = []
    done = 0
    for rule in (each for each in file.statements if isinstance(each, ast.Rule) and each.span in values):
        at = bisect_left(tokens, rule.name.span.start, key=lambda token: token[1].start)
        while tokens[at][0] != "DECIMAL" and tokens[at + 1][1].text != ":":
            at += 1
        (kind, place), new = tokens[at], f"{values[rule.span]:g}"
        if kind != "DECIMAL":
            place, new = Span(file.source, place.end, place.end), f" confidence {new}"
        start = starts[place.line - 1] + place.column - 1
        pieces += text[done:start], new
        done = start + len(place.text)
    return "".join([*pieces, text[done:]])


def rated_program(program: Program, confidences: Mapping[str, float]) -> Program:
    """The program as if its files had these confidences."""
    sources = {
        file.source.name: Source(file.source.name, rated_text(program, file, confidences))
        for file in program.files
    }
    main = sources[program.files[-1].source.name]
    return load_program(main, lambda name: sources.get(name) or read_source(name), parse_file)


def rated_copy(rated: Program, path: Path) -> str:
    """The text of a program for another place: its main file if that will do, and else all in one."""
    main = rated.files[-1]
    extracts = [rule for rule in rated.rules if isinstance(rule.action, ir.Extract)]
    relative = any(
        isinstance(each, ast.Entities) or (isinstance(each, ast.Use) and not each.target.text.startswith(STD))
        for each in main.statements
    )
    moved = (
        main.source.name.startswith(STD) or Path(main.source.name).parent.resolve() != path.parent.resolve()
    )
    if all(rule.span.source == main.source for rule in extracts) and not (relative and moved):
        return main.source.text
    fixed = [
        r.name.text for r in rated.rules if rated.is_library(r.span) and not isinstance(r.action, ir.Extract)
    ]
    return excerpt(rated, {rule.name.text for rule in rated.rules}, fixed, dictionary_paths(rated, path))
