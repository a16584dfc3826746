"""Checking rule files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ruledsl.checking.checker import check_program
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, os_errors
from ruledsl.language.program import STD, Program, load_program, locate, read_source
from ruledsl.language.source import Diagnostic


def check(*paths: StrPath) -> list[Diagnostic]:
    """The mistakes in rule files, `std:` names and folders of `.rules` files, and in the files they use."""
    return check_programs(load_programs(*paths))


def load_programs(*paths: StrPath) -> list[Program]:
    """A program for each file, however many times it is named."""
    sources = [read_source(name) for path in paths for name in _rule_files(str(path))]
    return [
        load_program(source) for source in {locate(each.name).resolve(): each for each in sources}.values()
    ]


def check_programs(programs: list[Program]) -> list[Diagnostic]:
    """The diagnostics of several programs, with those of a file that they share given once."""
    found: dict[tuple[Path, int, str], list[Diagnostic]] = {}
    for program in programs:
        paths = {file.source.name: locate(file.source.name).resolve() for file in program.files}
        own: dict[tuple[Path, int, str], list[Diagnostic]] = {}
        for each in check_program(program):
            own.setdefault((paths[each.span.source.name], each.span.start, each.code), []).append(each)
        found |= {place: diagnostics for place, diagnostics in own.items() if place not in found}
    return [each for diagnostics in found.values() for each in diagnostics]


def _rule_files(name: str) -> Iterator[str]:
    with os_errors(name):
        if name.startswith(STD) or not Path(name).is_dir():
            yield name
            return
        inside = sorted(
            path
            for path in Path(name).rglob("*.rules")
            if path.is_file() and not any(part.startswith(".") for part in path.relative_to(name).parts)
        )
    if not inside:
        raise RuledslError("this folder has no .rules files", name)
    yield from map(str, inside)
