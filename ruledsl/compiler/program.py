"""A rule file with the files that it uses, compiled to the intermediate form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ruledsl.compiler import ir
from ruledsl.compiler.loading import (
    Loaded,
    Parser,
    Reader,
    Setting,
    is_bundled,
    load_files,
    parse_source,
    read_source,
)
from ruledsl.compiler.lowering import Lowering
from ruledsl.compiler.names import Names, Reference, duplicate
from ruledsl.compiler.resolution import Resolver
from ruledsl.compiler.strata import stratify
from ruledsl.syntax import ast
from ruledsl.syntax.parser import collector_paused, parse_premise
from ruledsl.syntax.source import Diagnostic, Source, Span

# A name that no rule in a file can have.
PREMISE = "<premise>"


@dataclass(frozen=True, eq=False)
class Program:
    """`diagnostics` are those of loading and lowering. `references` has every name that is used, by place."""

    loaded: Loaded
    appended: tuple[ast.File, ...]
    names: Names
    rules: tuple[ir.Rule, ...]
    definitions: Mapping[str, ir.Definition]
    slots: tuple[ir.NamedSlot, ...]
    references: Mapping[Span, Reference]
    diagnostics: tuple[Diagnostic, ...]

    @property
    def files(self) -> tuple[ast.File, ...]:
        """The files as written, each after those that it uses."""
        return (*self.loaded.files, *self.appended)

    @cached_property
    def declared_labels(self) -> frozenset[str]:
        lines = (each for file in self.files for each in file.statements if isinstance(each, ast.Labels))
        return frozenset(word.text for line in lines for word in line.labels)

    def is_library(self, span: Span) -> bool:
        """Whether something stands in a bundled file that is only used."""
        return is_bundled(span) and span.source.name != self.names.main

    def extended(self, file: ast.File) -> Program:
        """The program as if the main file went on with these statements, which may use all its names."""
        return compile_files(self.loaded, (*self.appended, file))

    def suited(self, setting: Setting) -> Program:
        """The program with the variants that suit a corpus. Files that it has already are not read again."""
        if not self.loaded.has_variants:
            return self
        trees = {file.source.name: file for file in self.loaded.files}
        loaded = load_files(
            self.loaded.files[-1].source,
            lambda name: trees[name].source if name in trees else read_source(name),
            lambda source: (trees[source.name], []) if source.name in trees else parse_source(source),
            setting,
        )
        return self if loaded.imports == self.loaded.imports else compile_files(loaded, self.appended)


def load_program(source: Source, read: Reader = read_source, parse: Parser = parse_source) -> Program:
    """Compile a file and all that it uses. Mistakes become diagnostics; nothing is raised.

    An editor passes a `read` that sees unsaved text, and a `parse` that remembers.
    """
    return compile_files(load_files(source, read, parse))


def compile_file(file: ast.File) -> Program:
    """Compile a syntax tree that uses no other file."""
    return compile_files(Loaded((file,), {}, ()))


def _entities(loaded: Loaded) -> ir.Entities:
    lines = [each for file in reversed(loaded.files) for each in file.statements]
    places = {each.type.text.lower(): each.type.span for each in lines if isinstance(each, ast.Entities)}
    return ir.Entities(set(), list(loaded.dictionaries), places, loaded.language)


@collector_paused()
def compile_files(loaded: Loaded, appended: Sequence[ast.File] = ()) -> Program:
    names = Names(loaded.files, loaded.imports, appended)
    resolver = Resolver(names, loaded.may_lack, _entities(loaded))
    lowering = Lowering(resolver)
    rules: dict[str, ir.Rule] = {}
    slots: list[ir.NamedSlot] = []
    errors = list(names.duplicates())
    repeated = {each.span for each in errors}
    for symbol in names.symbols.values():
        first = symbol.statements[0]
        if symbol.kind == "rule" and isinstance(first, ast.Rule) and first.name.span not in repeated:
            rule = lowering.rule(first, symbol)
            if (other := rules.setdefault(rule.name.text, rule)) is not rule:
                errors.append(duplicate("rule", rule.name.text, other.span, rule.name.span))
        elif isinstance(first, ast.Definition):
            clauses = (
                lowering.clause(each) for each in symbol.statements if isinstance(each, ast.Definition)
            )
            key = names.key(symbol)
            resolver.definitions.by_key[key] = ir.Definition(key, tuple(clauses))
        elif isinstance(first, ast.SlotDefinition):
            slots.append(lowering.named_slot(first))
    errors += (*resolver.diagnostics, *stratify(resolver.definitions))
    definitions, diagnostics = resolver.definitions.by_key, (*loaded.diagnostics, *errors)
    return Program(
        loaded,
        tuple(appended),
        names,
        tuple(rules.values()),
        definitions,
        tuple(slots),
        resolver.references,
        diagnostics,
    )


def premise_program(premise: str, base: Program | None = None) -> Program:
    """A program whose last rule, PREMISE, has this premise and runs after all the edits of `base`."""
    source = Source(PREMISE, premise)
    parsed = parse_premise(source)
    span = parsed.span
    slots = () if isinstance(parsed, ast.Path) else ((ast.Text(span, ""),),) * 3
    last = min((rule.priority for rule in base.rules), default=0) if base else 0
    file = ast.File(
        source,
        (ast.Rule(span, ast.Name(span, PREMISE), parsed, ast.Extract(span, slots), priority=last),),
        (),
    )
    return base.extended(file) if base else compile_file(file)
