"""Which statements a name means in each file.

A file sees its own names and the public names of the files that it uses, so a user's names don't reach
into a library. The user's own files that plain `use` joins are one module. They also share their links,
and any name that a file lacks.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Literal, NamedTuple

from ruledsl.compiler.ir import qualified
from ruledsl.compiler.loading import STD, Import
from ruledsl.syntax import ast
from ruledsl.syntax.schemes import schemes_of
from ruledsl.syntax.source import Diagnostic, Span

# `test` and `step` are definitions with one place and with two.
Kind = Literal["let", "slot", "rule", "test", "step", "link"]
# A name of these kinds means one statement. Those of the other kinds unite.
SINGLE: tuple[Kind, ...] = ("let", "slot", "rule")
Declaration = ast.Let | ast.SlotDefinition | ast.Rule | ast.Definition


@dataclass(eq=False)
class Symbol:
    """A name of one kind, as one file declares it. A link's label is declared by the rules that make it."""

    kind: Kind
    name: str
    file: str
    statements: list[Declaration] = field(default_factory=list)

    @property
    def private(self) -> bool:
        return any(statement.private for statement in self.statements)


class Reference(NamedTuple):
    """A name where it is used. With `plain`, a label also means the graph's edges of that name."""

    span: Span
    symbols: tuple[Symbol, ...]
    plain: bool = False


class Names:
    """`files` end with the main one. `appended` is read as if it stood at the end of the main file."""

    def __init__(
        self,
        files: Sequence[ast.File],
        imports: Mapping[str, Sequence[Import]],
        appended: Sequence[ast.File] = (),
    ) -> None:
        self._files, self.main = files, files[-1].source.name
        self._imports = {file.source.name: imports.get(file.source.name, ()) for file in files}
        self.stems = _stems(list(self._imports))
        self._module = self._modules()
        self.symbols: dict[tuple[Kind, str, str], Symbol] = {}
        self._by_name: dict[tuple[Kind, str], list[Symbol]] = {}
        self._declared: set[tuple[str, str]] = set()
        self._exports: dict[tuple[str, Kind, str], tuple[Symbol, ...]] = {}
        self._labels: dict[tuple[str, str], tuple[tuple[Symbol, ...], bool]] = {}
        statements = [each for file in (*files, *appended) for each in file.statements]
        for line in (each for each in statements if isinstance(each, ast.Labels)):
            self._declared.update((self._module[self.file_of(line.span)], word.text) for word in line.labels)
        for statement in (each for each in statements if isinstance(each, Declaration)):
            self._declare(_kind(statement), statement.name.text, statement)
            action = statement.action if isinstance(statement, ast.Rule) else None
            if isinstance(action, ast.Link) and not self.is_corpus_label(action.label):
                self._declare("link", action.label.text, statement)

    def _declare(self, kind: Kind, name: str, statement: Declaration) -> None:
        key = kind, name, self.file_of(statement.span)
        if key not in self.symbols:
            self.symbols[key] = Symbol(*key)
            self._by_name.setdefault((kind, name), []).append(self.symbols[key])
        self.symbols[key].statements.append(statement)

    def _modules(self) -> dict[str, str]:
        """For each file, the one that stands for its module."""
        module = {file: file for file in self._imports}
        for user, imports in self._imports.items():
            joined = (each for each in imports if not (each.file.startswith(STD) or user.startswith(STD)))
            for used in (each.file for each in joined if not each.alias):
                old, new = module[used], module[user]
                module = {file: new if own == old else own for file, own in module.items()}
        return module

    def share_module(self, symbols: Sequence[Symbol]) -> bool:
        return len({self._module[each.file] for each in symbols}) == 1

    def file_of(self, span: Span) -> str:
        return span.source.name if span.source.name in self._imports else self.main

    def is_corpus_label(self, label: ast.Word) -> bool:
        """A link with such a label changes the graph for every module, as a merge does."""
        return (
            bool(schemes_of(label.text))
            or (self._module[self.file_of(label.span)], label.text) in self._declared
        )

    def lookup(self, kind: Kind, name: str, span: Span) -> tuple[Symbol, ...]:
        """What a name means where it is written. Several symbols of a SINGLE kind make it ambiguous."""
        file = self.file_of(span)
        if (kind, name) not in self._by_name:
            prefix, _, rest = name.removeprefix("$").partition(".")
            used = (each.file for each in self._imports[file] if rest and each.alias == prefix)
            rest = "$" * name.startswith("$") + rest
            return _united([self._exported(each, kind, rest) for each in used])
        own = self.symbols.get((kind, name, file))
        if own and (own.private or kind in SINGLE):
            return (own,)
        found = self._exported(file, kind, name)
        chosen = (each.file for each in self._imports[file] if each.variant and not each.alias)
        if inner := _united([self._exported(each, kind, name) for each in chosen]):
            found = inner if kind in SINGLE else _united([found, inner])
        if kind == "link" or not found:
            shared = (
                each for each in self._by_name[kind, name] if self._module[each.file] == self._module[file]
            )
            found = _united([found, tuple(each for each in shared if not each.private)])
        return found

    def _exported(self, file: str, kind: Kind, name: str) -> tuple[Symbol, ...]:
        if (file, kind, name) not in self._exports:
            own = self.symbols.get((kind, name, file))
            public = (own,) if own and not own.private else ()
            used = (self._exported(each, kind, name) for each in self._passed_on(file))
            found = public if public and kind in SINGLE else _united([public, *used])
            if kind in SINGLE and len(found) > 1:
                hidden = {other for each in found for other in self._used_by(each.file)}
                found = tuple(each for each in found if each.file not in hidden)
            self._exports[file, kind, name] = found
        return self._exports[file, kind, name]

    def _passed_on(self, file: str) -> Iterator[str]:
        """The files whose names a file passes on. A variant's own names serve only the file that chose it."""
        for each in self._imports[file]:
            if not each.alias:
                yield from self._passed_on(each.file) if each.variant else [each.file]

    def _used_by(self, file: str) -> set[str]:
        found = [file]
        for user in found:
            found += (each.file for each in self._imports[user] if not each.alias and each.file not in found)
        return set(found[1:])

    def label(self, word: ast.Word) -> Reference:
        """The links and two-place definitions that a label means."""
        if (key := (word.span.source.name, word.text)) not in self._labels:
            symbols = (*self.lookup("link", word.text, word.span), *self.lookup("step", word.text, word.span))
            symbols = tuple(each for each in symbols if each.private) or symbols
            self._labels[key] = symbols, not symbols or self.is_corpus_label(word)
        return Reference(word.span, *self._labels[key])

    def visible(self, kind: Kind, span: Span) -> Iterator[str]:
        """The names of one kind that may be written at a place."""
        prefixes = [f"{each.alias}." for each in self._imports[self.file_of(span)] if each.alias]
        for name in (name for own, name in self._by_name if own == kind):
            sign, bare = "$" * name.startswith("$"), name.removeprefix("$")
            spelled = (sign + prefix + bare for prefix in ("", *prefixes))
            yield from (each for each in spelled if self.lookup(kind, each, span))

    def hidden(self, kind: Kind, name: str) -> Symbol | None:
        """Some symbol of this name, for a message where none is in scope."""
        return next(
            iter(self._by_name.get((kind, "$" * name.startswith("$") + name.lstrip("$").split(".")[-1]), ())),
            None,
        )

    def key(self, symbol: Symbol) -> str:
        """A definition's key, or a link's label in the graph."""
        prefix, _, name = symbol.name.rpartition(".")
        if symbol.kind != "link" or symbol.private:
            return qualified(name, f"{self.stems[symbol.file]} {symbol.kind} {prefix}")
        module = self._module[symbol.file]
        if module == self._module[self.main] and not prefix and name not in self._library_labels:
            return name
        return qualified(name, f"{self.stems[module]} module {prefix}")

    @cached_property
    def _library_labels(self) -> set[str]:
        """The words that the user's other modules may take for labels of the corpus."""
        main = self._module[self.main]
        files = (
            f
            for f in self._files
            if self._module[f.source.name] != main and not f.source.name.startswith(STD)
        )
        words = (word for file in files for word in ast.find(file.statements, ast.Word))
        return {word.text for word in words if self.label(word).plain}

    def rule_names(self) -> dict[Symbol, str]:
        """Each rule's name in the output, with the prefix of its `as` or, in a clash, of its file."""
        prefixes, pending = {self.main: ""}, [self.main]
        for user in pending:
            for each in self._imports[user]:
                prefix = prefixes[user] + (f"{each.alias}." if each.alias else "")
                if each.file not in prefixes or prefix.count(".") < prefixes[each.file].count("."):
                    prefixes[each.file] = prefix
                    pending.append(each.file)
        rules = [each for each in self.symbols.values() if each.kind == "rule"]
        names = {each: prefixes.get(each.file, "") + each.name for each in rules}
        claims: dict[str, list[Symbol]] = {}
        for symbol, name in names.items():
            claims.setdefault(name, []).append(symbol)
        for rivals in (rivals for rivals in claims.values() if len(rivals) > 1):
            own = [each for each in rivals if self._module[each.file] == self._module[self.main]]
            keeper = max(own, key=lambda each: (each.file == self.main, not each.private), default=None)
            names |= {each: f"{self.stems[each.file]}.{each.name}" for each in rivals if each is not keeper}
        return names

    def duplicates(self) -> Iterator[Diagnostic]:
        """Names that must be unique in a file, and among the public names of a module."""
        for (kind, name), symbols in self._by_name.items():
            firsts: dict[str, Declaration] = {}
            for symbol in symbols if kind in SINGLE else ():
                scope = f"in {symbol.file}" if symbol.private else self._module[symbol.file]
                for statement in symbol.statements:
                    if (first := firsts.setdefault(scope, statement)) is not statement:
                        yield duplicate(kind, name, first.span, statement.name.span)


def duplicate(kind: Kind, name: str, first: Span, second: Span) -> Diagnostic:
    message = f"`{name}` is already defined at {first.source.name}:{first.line}"
    code = {"rule": "duplicate-rule", "let": "duplicate-let"}.get(kind, "bad-def")
    return Diagnostic(code, message, second, "rename or remove one of them")


def _kind(statement: Declaration) -> Kind:
    if isinstance(statement, ast.Definition):
        return "test" if len(statement.parameters) == 1 else "step"
    return "let" if isinstance(statement, ast.Let) else "rule" if isinstance(statement, ast.Rule) else "slot"


def _united(groups: Sequence[tuple[Symbol, ...]]) -> tuple[Symbol, ...]:
    return tuple(dict.fromkeys(symbol for group in groups for symbol in group))


def _stems(files: Sequence[str]) -> dict[str, str]:
    """A short, unique name for each file, fit to stand before a dot."""
    seen: Counter[str] = Counter()
    stems = {}
    for file in files:
        stem = "".join(c if c.isalnum() else "_" for c in PurePath(file.removeprefix(STD)).stem.strip("<>"))
        stem = stem if stem[:1].isalpha() else f"_{stem}"
        seen[stem] += 1
        stems[file] = stem if seen[stem] == 1 else f"{stem}-{seen[stem]}"
    return stems
