"""Some of a program's rules as one file that stands alone, in the authors' own text.

One file has one set of names. So a name that meant different things in different files gets its file's name
in front, as in `facts.topic`.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from ruledsl.compiler.loading import dictionary_file
from ruledsl.compiler.names import Declaration, Reference, Symbol
from ruledsl.compiler.program import Program
from ruledsl.syntax import ast
from ruledsl.syntax.builder import quote, written
from ruledsl.syntax.parser import tokenize
from ruledsl.syntax.source import Span

Cut = tuple[int, int]
Edit = tuple[int, int, str]


def excerpt(
    program: Program,
    kept: Collection[str],
    fixed: Collection[str] = (),
    copies: Mapping[str, str] | None = None,
) -> str:
    """The `kept` rules with all that they use, from every file. The `fixed` ones get that option.

    A dictionary goes by its path in `copies`, or else by its absolute one.
    """
    return _Excerpt(program, kept, fixed, copies or {}).text()


def dictionary_paths(program: Program, output: Path) -> dict[str, str]:
    """Paths to the dictionaries from a new rule file, so that a project can be moved as a whole.

    One that shares no folder with it is left out.
    """
    folder = output.parent.resolve()
    paths = {name: Path(name).resolve() for _, name in program.loaded.dictionaries}
    near = {name: path for name, path in paths.items() if path.parts[:2] == folder.parts[:2]}
    return {name: Path(os.path.relpath(path, folder)).as_posix() for name, path in near.items()}


class _Excerpt:
    def __init__(
        self, program: Program, kept: Collection[str], fixed: Collection[str], copies: Mapping[str, str]
    ) -> None:
        self.program, self.fixed, self.copies = program, fixed, copies
        self.rule_names = {rule.span: rule.name.text for rule in program.rules if rule.name.text in kept}
        rules = (each for file in program.files for each in file.statements if isinstance(each, ast.Rule))
        statements: list[Declaration] = [rule for rule in rules if rule.span in self.rule_names]
        # The symbol that each statement which stays declares, and the names that it uses.
        self.symbols: dict[Span, Symbol] = {}
        self.uses: dict[Span, list[Reference]] = {}
        for statement in statements:
            places = (part.span for part in ast.find(statement, ast.Syntax))
            found = (program.references[each] for each in dict.fromkeys(places) if each in program.references)
            self.uses[statement.span] = [each for each in found if not _names_rule(each)]
            for symbol in (symbol for each in self.uses[statement.span] for symbol in each.symbols):
                if symbol.kind != "link" and symbol.statements[0].span not in self.symbols:
                    self.symbols |= {each.span: symbol for each in symbol.statements}
                    statements += symbol.statements
        self.links = {
            rule.span: symbol
            for symbol in program.names.symbols.values()
            for rule in symbol.statements
            if symbol.kind == "link" and rule.span in self.rule_names
        }
        self.clashing = self._clashing()
        self._scopes: set[ast.Scope] = set()

    def _clashing(self) -> set[tuple[str, str]]:
        """The names that don't mean the same wherever they stand."""
        references = [each for uses in self.uses.values() for each in uses]
        declared: dict[tuple[str, str], set[Symbol]] = {}
        for symbol in (
            *self.symbols.values(),
            *self.links.values(),
            *(s for r in references for s in r.symbols),
        ):
            declared.setdefault(_namespace(symbol), set()).add(symbol)
        clashing = set()
        for each in references:
            name = _namespace(each.symbols[0]) if each.symbols else ("step", each.span.text.strip('"'))
            if declared.get(name, set()) != set(each.symbols):
                clashing.add(name)
        return clashing

    def _name(self, symbol: Symbol) -> str:
        if _namespace(symbol) not in self.clashing:
            return symbol.name
        sign = "$" * (symbol.kind == "let")
        return f"{sign}{self.program.names.stems[symbol.file]}.{symbol.name.removeprefix('$')}"

    def _spelled(self, symbol: Symbol) -> str:
        """A link's label may be any string."""
        name = self._name(symbol)
        return written(name) if symbol.kind == "link" and written(symbol.name) != symbol.name else name

    def text(self) -> str:
        parts = []
        # A label that only a removed `link` made would now be taken for a typo.
        symbols = (symbol for uses in self.uses.values() for each in uses for symbol in each.symbols)
        made = set(map(self._name, self.links.values()))
        if orphans := sorted({self._name(each) for each in symbols if each.kind == "link"} - made):
            parts.append(f"labels {{{', '.join(map(written, orphans))}}}  # made by rules that were left out")
        files = self.program.files
        for file in files:
            declarations = [each.span for each in file.statements if isinstance(each, Declaration)]
            labels = any(isinstance(each, ast.Labels | ast.Entities) for each in file.statements)
            if (
                declarations
                and not labels
                and file is not files[-1]
                and self.uses.keys().isdisjoint(declarations)
            ):
                continue
            if text := _edited(file.source.text, sorted(self._edits(file))):
                origin = " ".join(re.split(r"[/\\]", file.source.name)[-1].split())
                parts.append(f"# From {origin}\n\n{text}" if len(files) > 1 else text)
        return "\n\n".join(parts) + "\n"

    def _edits(self, file: ast.File) -> Iterator[Edit]:
        text = file.source.text
        comments = {comment.line: comment for comment in file.comments}
        tokens = [span for _, span in tokenize(file.source)]
        for statement in file.statements:
            span = statement.span
            if isinstance(statement, ast.Use) or (
                isinstance(statement, ast.Scope) and statement in self._scopes
            ):
                yield *_line(text, span.start, span.end), ""
            elif isinstance(statement, ast.Scope):
                self._scopes.add(statement)
            elif isinstance(statement, ast.Entities):
                place, path = statement.file.span, dictionary_file(statement)
                yield place.start, place.end, quote(self.copies.get(path) or Path(path).resolve().as_posix())
            elif isinstance(statement, Declaration) and span not in self.uses:
                yield *_line(text, *_with_comments(span, comments)), ""
            elif isinstance(statement, Declaration):
                if statement.private:
                    yield *_line(text, span.start, span.start + len("private")), ""
                yield from self._renamed_uses(statement)
                if isinstance(statement, ast.Rule):
                    yield from self._in_rule(statement, tokens)
                else:
                    yield from self._in_declaration(statement)

    def _renamed_uses(self, statement: Declaration) -> Iterator[Edit]:
        edges = (edge for edge in ast.find(statement, ast.Edge) if edge.labels)
        unbracketed = {
            edge.labels[0].span for edge in edges if edge.labels and edge.labels[0].span.end == edge.span.end
        }
        for span, symbols, plain in self.uses[statement.span]:
            names = list(dict.fromkeys([*[span.text] * plain, *map(self._spelled, symbols)]))
            choice = " | ".join(names)
            if symbols and choice != span.text:
                yield (
                    span.start,
                    span.end,
                    f"({choice})" if len(names) > 1 and span in unbracketed else choice,
                )

    def _in_declaration(self, statement: ast.Let | ast.Definition | ast.SlotDefinition) -> Iterator[Edit]:
        symbol, name = self.symbols[statement.span], statement.name
        yield name.span.start, name.span.end, self._name(symbol)
        # An example covers all that its name meant, of which this may now be a part.
        if (
            isinstance(statement, ast.Definition)
            and len(self.program.names.lookup(symbol.kind, name.text, name.span)) > 1
        ):
            for span in (each.span for each in statement.examples if _namespace(symbol) in self.clashing):
                yield *_line(span.source.text, span.start, span.end), ""

    def _in_rule(self, rule: ast.Rule, tokens: list[Span]) -> Iterator[Edit]:
        name, text = self.rule_names[rule.span], rule.span.source.text
        yield (
            rule.name.span.start,
            rule.name.span.end,
            name + " fixed" * (name in self.fixed and not rule.fixed),
        )
        link = self.links.get(rule.span)
        if link and isinstance(rule.action, ast.Link) and self._name(link) != link.name:
            yield rule.action.label.span.start, rule.action.label.span.end, self._spelled(link)
        targets = {
            each.span: self.program.references[each.span].symbols[0].statements[0].span
            for each in rule.overrides
        }
        staying = [span for span, target in targets.items() if target in self.rule_names]
        yield from ((span.start, span.end, self.rule_names[targets[span]]) for span in staying)
        for span in (span for span in targets if span not in staying):
            at = bisect_left(tokens, span.start, key=lambda token: token.start)
            # A name takes the comma or keyword before it, unless a later name needs that keyword.
            if staying and span.start < staying[0].start:
                yield from ((*_line(text, token.start, token.end), "") for token in tokens[at : at + 2])
            else:
                for before, token in pairwise(tokens[at - 2 : at + 1]):
                    gap = text[before.end : token.start]
                    yield token.start if gap.strip(" \t") else before.end, token.end, ""


def _names_rule(reference: Reference) -> bool:
    return any(symbol.kind == "rule" for symbol in reference.symbols)


def _namespace(symbol: Symbol) -> tuple[str, str]:
    """Links and two-place definitions are both written as labels."""
    return "step" if symbol.kind == "link" else symbol.kind, symbol.name


def _with_comments(span: Span, comments: dict[int, Span]) -> Cut:
    """A statement with the comment that ends its last line, and those on the lines just above it."""
    text, start, end = span.source.text, span.start, span.end
    after = comments.get(Span(span.source, end, end).line)
    if after and not text[end : after.start].strip():
        end = after.end
    line = span.line
    while _opens_line(span) and (above := comments.get(line - 1)) and _opens_line(above):
        if "ignore-file" in above.text:
            break
        line, start = line - 1, above.start
    # The comment that opens a file is about the file, even with no blank line under it.
    return start if text[:start].strip() else span.start, end


def _opens_line(span: Span) -> bool:
    return not span.source.text[span.start - span.column + 1 : span.start].strip()


def _line(text: str, start: int, end: int) -> Cut:
    """A cut with the spaces after it, and with its whole lines if nothing else is on them."""
    first = text.rfind("\n", 0, start) + 1
    end += len(re.split(r"[^ \t]", text[end : end + 200], maxsplit=1)[0])
    return (first, end + 1) if not text[first:start].strip() and text[end : end + 1] in "\n" else (start, end)


def _edited(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, new in edits:
        pieces += text[done:start], new
        done = end
    return re.sub(r"\n{3,}", "\n\n", "".join([*pieces, text[done:]])).strip()
