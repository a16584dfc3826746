"""The files that are open in the editor, each with its program and its diagnostics."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pygls.uris import to_fs_path

from ruledsl import limits
from ruledsl.compiler.checker import check_program
from ruledsl.compiler.loading import locate, parse_source, read_source
from ruledsl.compiler.names import Kind, Symbol
from ruledsl.compiler.program import Program, load_program
from ruledsl.errors import LimitError
from ruledsl.syntax import ast
from ruledsl.syntax.source import Diagnostic, Source, Span

TOO_LONG = f"a rule file may have at most {limits.RULE_FILE_BYTES:,} bytes"


def path_of(name: str) -> Path:
    return locate(name).resolve()


@dataclass
class OpenFile:
    """One version of an open file. `text` is as the editor sent it."""

    uri: str
    text: str
    version: int | None

    @cached_property
    def name(self) -> str:
        return to_fs_path(self.uri) or f"<{self.uri.replace('/', ' ')}>"

    @cached_property
    def path(self) -> Path:
        return path_of(self.name)

    @cached_property
    def too_long(self) -> bool:
        return len(self.text.encode(errors="surrogatepass")) > limits.RULE_FILE_BYTES

    @cached_property
    def source(self) -> Source:
        # A byte order mark becomes a space that is as long in every encoding, so no column moves.
        text = re.sub(r"\A\ufeff", "\u2002", "" if self.too_long else self.text)
        return Source(self.name, re.sub(r"\r\n?", "\n", text))


@dataclass
class Analysis:
    """An open file, compiled with the files that it uses."""

    document: OpenFile
    program: Program

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        if self.document.too_long:
            return [Diagnostic("too-complex", TOO_LONG, Span(self.document.source, 0, 0), "split the file")]
        return check_program(self.program)

    @cached_property
    def files(self) -> dict[Path, ast.File]:
        return {path_of(file.source.name): file for file in self.program.files}

    def statements(self, kind: type[ast.T]) -> Iterator[ast.T]:
        """Those of all the files, as written."""
        return (each for file in self.program.files for each in file.statements if isinstance(each, kind))

    def visible(self, kind: Kind) -> dict[str, tuple[Symbol, ...]]:
        """The names of one kind that this file may write, each with what it means."""
        names, here = self.program.names, Span(self.document.source, 0, 0)
        return {name: names.lookup(kind, name, here) for name in sorted(set(names.visible(kind, here)))}


class OpenFiles:
    """An open file's text stands in for what is on disk, wherever the file is used."""

    def __init__(self) -> None:
        self.open: dict[str, OpenFile] = {}
        self._analyses: dict[str, Analysis] = {}
        # The latest parse under each name.
        self._parses: dict[str, tuple[ast.File, list[Diagnostic]]] = {}

    def put(self, document: OpenFile) -> list[str]:
        """Take a new version. Returns the open files to check again, this one first."""
        self.open[document.uri] = document
        return list(dict.fromkeys([document.uri, *self._forget(document.path)]))

    def close(self, uri: str) -> list[str]:
        """Returns the open files to check again."""
        return self._forget(self.open.pop(uri).path) if uri in self.open else []

    def refresh(self) -> list[str]:
        """Forget what was read from disk. Returns the open files to check again."""
        self._analyses.clear()
        return list(self.open)

    def analysis(self, uri: str) -> Analysis:
        if uri not in self._analyses:
            document = self.open[uri]
            self._analyses[uri] = Analysis(document, load_program(document.source, self._read, self._parse))
        return self._analyses[uri]

    def uri(self, source: Source) -> str:
        """An open file keeps the editor's own spelling."""
        path = path_of(source.name)
        document = self._at(path)
        return document.uri if document else path.as_uri()

    def _forget(self, path: Path) -> list[str]:
        for uri, analysis in list(self._analyses.items()):
            lacks_file = any(each.code == "missing-import" for each in analysis.program.diagnostics)
            if lacks_file or path in analysis.files:
                del self._analyses[uri]
        return [uri for uri in self.open if uri not in self._analyses]

    def _at(self, path: Path) -> OpenFile | None:
        return next((each for each in self.open.values() if each.path == path), None)

    def _read(self, name: str) -> Source:
        document = self._at(path_of(name))
        if document and document.too_long:
            raise LimitError(TOO_LONG, name)
        return Source(name, document.source.text) if document else read_source(name)

    def _parse(self, source: Source) -> tuple[ast.File, list[Diagnostic]]:
        if source.name not in self._parses or self._parses[source.name][0].source != source:
            self._parses[source.name] = parse_source(source)
        return self._parses[source.name]
