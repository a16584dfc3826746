"""The component: what spaCy calls, saves and pickles."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from traceback import walk_stack
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from spacy.util import minibatch, raise_error

from ruledsl.compiler.checker import blocking
from ruledsl.compiler.excerpt import excerpt
from ruledsl.compiler.loading import read_source
from ruledsl.compiler.program import Program, load_program
from ruledsl.component.dictionaries import copy_dictionaries
from ruledsl.component.triples import Stored, register, store
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath, decode, os_errors, whole_file
from ruledsl.syntax import ast
from ruledsl.syntax.source import RuleError, Source

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

    from ruledsl.component.engine import Batch

SAVED = "all.rules"
_RULE_TEXT = re.compile(r'\n|->|\A\s*use\s*"')
# The processes that were forked from one with Polars.
_FORKED: set[int] = set()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: _FORKED.add(os.getpid()) if "polars" in sys.modules else None)


class _Running(NamedTuple):
    process: int
    engine: Callable[[Batch], list[list[Stored]]]
    given: frozenset[str]


class Extractor:
    """Fills `doc._.triples`. `rules` is a path, a `std:` name or rule text."""

    def __init__(
        self, nlp: Language, name: str, rules: str | None, attribute: str, min_confidence: float
    ) -> None:
        self.name, self.attribute, self.min_confidence = name, attribute, min_confidence
        self._nlp, self._rules = nlp, rules
        self._saved: Source | None = None
        self._program: Program | None = None
        self._running: _Running | None = None
        self._on_error: Callable[..., Any] = raise_error
        register(attribute)
        # `spacy.load` makes the component from a config before it hands over the saved rules, and the
        # files may be gone by then. `add_pipe` is for rules that are there, so it reports mistakes at once.
        loading = any(frame.f_code.co_name == "from_config" for frame, _ in walk_stack(sys._getframe()))
        if rules is not None and not loading:
            program = self._checked()
            if min_confidence:
                from ruledsl.api.rules import Rules

                Rules(program).choose(min_confidence=min_confidence)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):  # type: ignore[no-untyped-call]
            try:
                for _, run in groupby(batch, lambda doc: id(doc.vocab)):
                    self._annotate(list(run))
            except RuledslError:
                yield from self._singly(batch)
            else:
                yield from batch

    def _singly(self, docs: Sequence[Doc]) -> Iterator[Doc]:
        """So that an error handler which skips a bad Doc loses no other."""
        for doc in docs:
            try:
                yield self(doc)
            except RuledslError as error:
                self._on_error(self.name, self, [doc], error)

    def get_error_handler(self) -> Callable[..., Any]:
        return self._on_error

    def set_error_handler(self, handler: Callable[..., Any]) -> None:
        self._on_error = handler

    def _annotate(self, docs: Sequence[Doc]) -> None:
        running = self._running if self._running and self._running.process == os.getpid() else self._start()
        from ruledsl.component.engine import Batch

        for doc, rows in zip(docs, running.engine(Batch.of(docs, running.given)), strict=True):
            store(doc, self.attribute, self.name, rows)

    def _start(self) -> _Running:
        from ruledsl.component.detached import DetachedEngine
        from ruledsl.component.engine import GIVEN, Engine

        program = self._program or self._load()
        statements = tuple(file.statements for file in program.files)
        labels = frozenset(label for labels in self._nlp.pipe_labels.values() for label in labels)
        parser = "{lang}_{name} {version}".format_map(self._nlp.meta)
        kind = DetachedEngine if os.getpid() in _FORKED else Engine
        engine = kind(program, labels, parser, self.min_confidence)
        tested = frozenset(test.attribute.text for test in ast.find(statements, ast.ValueTest, values=False))
        self._running = _Running(os.getpid(), engine, tested.intersection(GIVEN))
        return self._running

    def _load(self) -> Program:
        self._program = load_program(self._saved or self._configured())
        return self._program

    def _checked(self) -> Program:
        program = self._program or self._load()
        if errors := blocking(program):
            raise RuleError(errors)
        return program

    def _configured(self) -> Source:
        if not self._rules:
            hint = 'name them: nlp.add_pipe("ruledsl", config={"rules": "my.rules"})'
            raise RuledslError(f"the component `{self.name}` has no rules", hint=hint)
        return Source("<rules>", self._rules) if _RULE_TEXT.search(self._rules) else read_source(self._rules)

    @property
    def text(self) -> str:
        """The rules, with those of every file that they use."""
        return _one_file(self._checked())

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self.text.encode()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(Source(f"<{self.name}>", decode(data, self.name)))

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        program = self._checked()
        data = _one_file(program, copy_dictionaries(program, Path(path))).encode()
        with os_errors(path):
            Path(path).mkdir(parents=True, exist_ok=True)
        with whole_file(Path(path, SAVED)) as stream:
            stream.write(data)

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(read_source(Path(path, SAVED)))

    def _restore(self, saved: Source) -> Self:
        self._saved, self._program, self._running = saved, None, None
        return self

    def __getstate__(self) -> dict[str, Any]:
        if self._rules and not self._saved and not self._program:
            self._load()
        return {**vars(self), "_running": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        register(self.attribute)


def _one_file(program: Program, copies: Mapping[str, str] | None = None) -> str:
    """Rule text that needs no other file but its dictionaries."""
    if len(program.files) == 1 and not program.loaded.dictionaries:
        return program.files[0].source.text
    return excerpt(program, {rule.name.text for rule in program.rules}, copies=copies)
