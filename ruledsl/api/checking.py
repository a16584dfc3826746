"""Checking rule files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ruledsl.api.options import Reading, read_options
from ruledsl.compiler.checker import blocking, check_program
from ruledsl.compiler.loading import STD, locate, read_source
from ruledsl.compiler.program import Program, load_program
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, os_errors
from ruledsl.syntax.source import Diagnostic

if TYPE_CHECKING:
    from ruledsl.api.reading import Readable


def check(*paths: StrPath, corpus: Readable | None = None, **options: Unpack[Reading]) -> list[Diagnostic]:
    """The mistakes in rule files, `std:` names and folders of `.rules` files, and in the files they use.

    With `corpus`, which is anything that `read` takes with these options, the rules are also tried on it.
    """
    if corpus is not None:
        from ruledsl.api.reading import Inputs

        corpus = Inputs(corpus)
    return check_programs(load_programs(*paths), corpus, read_options(options))


def load_programs(*paths: StrPath) -> list[Program]:
    """A program for each file, however many times it is named."""
    sources = [read_source(name) for name in rule_files(*paths)]
    return [
        load_program(source) for source in {locate(each.name).resolve(): each for each in sources}.values()
    ]


def check_programs(
    programs: list[Program], corpus: Readable | None = None, options: ReadOptions | None = None
) -> list[Diagnostic]:
    """The diagnostics of several programs, with those of a file that they share given once."""
    options = options or ReadOptions()
    if corpus is None:
        results = [check_program(program, options.enhanced) for program in programs]
    else:
        results = _with_corpus(programs, corpus, options)
    found: dict[tuple[Path, int, str], list[Diagnostic]] = {}
    for program, diagnostics in zip(programs, results, strict=True):
        paths = {file.source.name: locate(file.source.name).resolve() for file in program.files}
        own: dict[tuple[Path, int, str], list[Diagnostic]] = {}
        for each in diagnostics:
            own.setdefault((paths[each.span.source.name], each.span.start, each.code), []).append(each)
        found |= {place: diagnostics for place, diagnostics in own.items() if place not in found}
    return [each for diagnostics in found.values() for each in diagnostics]


def _with_corpus(programs: list[Program], given: Readable, options: ReadOptions) -> list[list[Diagnostic]]:
    """Each program gives way in `programs` to its variant for the corpus."""
    # These bring NumPy and Polars, which a check without a corpus must not wait for.
    from ruledsl.api.reading import batches
    from ruledsl.authoring.fit.annotation import annotations_in, setting_of
    from ruledsl.authoring.fit.sampling import check_on_corpus
    from ruledsl.corpus.batching import collect

    corpus = collect(batches(given, options))
    if not len(corpus):
        raise RuledslError("the corpus has no sentences to try the rules on")
    enhanced = options.enhanced or bool(len(corpus.enhanced.head))
    programs[:] = (
        each.suited(setting_of(corpus, annotations_in(corpus, each.declared_labels))) for each in programs
    )
    results = [check_program(program, enhanced) for program in programs]
    return [
        static if blocking(program) else check_on_corpus(program, corpus, static)
        for program, static in zip(programs, results, strict=True)
    ]


def rule_files(*paths: StrPath) -> list[str]:
    """The files that paths name or, as folders, hold."""
    return list(dict.fromkeys(name for path in paths for name in _files_at(str(path))))


def _files_at(name: str) -> Iterator[str]:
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
