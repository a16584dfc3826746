"""Names to what they stand for: `$names` to values, and labels to edges, links and definitions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ruledsl import limits
from ruledsl.compiler import ir
from ruledsl.compiler.names import Kind, Names, Reference, Symbol
from ruledsl.compiler.strata import components
from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic, Span
from ruledsl.syntax.spelling import unknown

Items = tuple[ast.Word | ast.Regex, ...]
# For a name of each kind that nothing defines: the code, what it is called, and the advice.
_UNKNOWN: dict[Kind, tuple[str, str, str]] = {
    "let": ("unknown-let", "name", "define it: let {} = word | word"),
    "rule": ("unknown-rule", "rule", "name a rule of this file, or of one that it uses"),
    "test": (
        "unknown-def",
        "definition",
        "define it: def {}(x): x >label _; an entity type starts with a capital",
    ),
    "slot": ("unknown-def", "named slot", "define it: def {}(x) = phrase(x)"),
}


class _Labels(NamedTuple):
    """A choice of labels, sorted by what each one means."""

    items: Items  # held so that their identity stays unique
    edges: ir.Choice
    anything: bool
    parse: bool
    predicates: tuple[ir.Predicate, ...]


class Resolver:
    """`may_lack` says whether a name may be missing only because of a mistake already reported."""

    def __init__(self, names: Names, may_lack: Callable[[str], bool], entities: ir.Entities) -> None:
        self.names, self._may_lack, self.entities = names, may_lack, entities
        self.rule_names = names.rule_names()
        self.definitions = ir.Definitions()
        self.references: dict[Span, Reference] = {}
        self.diagnostics: dict[Diagnostic, None] = {}
        # Whether named slots have passed a limit, after which none is filled in.
        self.overgrown = False
        self._budget, self._typos = limits.RULE_VALUES, 0
        self._lets: dict[Symbol, Items] = {}
        # By the identity of the values, which all the uses of a `$name` share.
        self._choices: dict[tuple[int, bool], ir.Choice] = {}
        self._labels: dict[int, _Labels] = {}
        self._expand_lets()

    def report(self, diagnostic: Diagnostic) -> None:
        self.diagnostics[diagnostic] = None

    def _all(self, kind: Kind, name: str, span: Span) -> tuple[Symbol, ...]:
        """What a name means, with an error if that is nothing."""
        if symbols := self.names.lookup(kind, name, span):
            self.references[span] = Reference(span, symbols)
        elif not self._may_lack(name):
            code, what, advice = _UNKNOWN[kind]
            self._typos += 1
            known = self.names.visible(kind, span) if self._typos <= limits.DIAGNOSTICS else ()
            error = unknown(code, what, name, span, known, advice.format(name))
            if (other := self.names.hidden(kind, name)) and other.private:
                error = Diagnostic(code, error.message, span, f"it is private to {other.file}")
            elif kind == "test" and self.names.lookup("step", name, span):
                message = f"`{name}` has two places, so it is a step"
                error = Diagnostic(code, message, span, f"write `has >{name}`")
            self.report(error)
        return symbols

    def one(self, kind: Kind, name: ast.Name) -> Symbol | None:
        symbols = self._all(kind, name.text, name.span)
        if len(symbols) > 1 and not self.names.share_module(symbols):
            message = f"`{name.text}` is defined in both {symbols[0].file} and {symbols[1].file}"
            hint = 'give one of them a prefix, as in `use "…" as x`, and write that before the name'
            self.report(Diagnostic("ambiguous-name", message, name.span, hint))
        return symbols[0] if symbols else None

    def is_entity_type(self, name: ast.Name) -> bool:
        """A name that no definition has is a type if it has a dictionary, or starts with a capital."""
        text, names = name.text, self.names
        if names.lookup("test", text, name.span):
            return False
        if any(text.lower() == own.lower() for own, _ in self.entities.dictionaries):
            return True
        return text[0].isupper() and not (names.hidden("test", text) or names.hidden("step", text))

    def tests(self, name: ast.Name) -> list[ir.Predicate]:
        return list(map(self.predicate, self._all("test", name.text, name.span)))

    def predicate(self, symbol: Symbol) -> ir.Predicate:
        return ir.Predicate(self.names.key(symbol), self.definitions)

    def link_label(self, label: ast.Word) -> str:
        own = self.names.symbols.get(("link", label.text, self.names.file_of(label.span)))
        return self.names.key(own) if own else label.text

    # Choices

    def _expand_lets(self) -> None:
        def values(symbol: Symbol) -> ast.Choice:
            return statement.values if isinstance(statement := symbol.statements[0], ast.Let) else ()

        def needs(symbol: Symbol) -> list[Symbol]:
            refs = (value for value in values(symbol) if isinstance(value, ast.Ref))
            return [each for ref in refs for each in self.names.lookup("let", ref.name, ref.span)[:1]]

        graph = {each: needs(each) for each in self.names.symbols.values() if each.kind == "let"}
        for ring in components(graph):
            if len(ring) > 1 or ring[0] in graph[ring[0]]:
                message = (
                    f"names are defined by each other: {' -> '.join(each.name for each in [*ring, ring[0]])}"
                )
                place = ring[0].statements[0].name.span
                self.report(Diagnostic("let-cycle", message, place, "list the words instead"))
            for symbol in ring:
                self._lets[symbol] = self._expanded(values(symbol))

    def _expanded(self, choice: ast.Choice) -> Items:
        if len(choice) == 1 and not isinstance(choice[0], ast.Ref):
            return (choice[0],)
        values: list[ast.Word | ast.Regex] = []
        for value in choice:
            if not isinstance(value, ast.Ref):
                values.append(value)
            elif (symbol := self.one("let", ast.Name(value.span, value.name))) and self._budget >= 0:
                words = self._lets.get(symbol, ())
                self._budget -= len(words)
                if self._budget < 0:
                    message = f"`$names` stand for more than {limits.RULE_VALUES:,} values in all"
                    hint = "use the longest lists in fewer places"
                    self.report(Diagnostic("too-complex", message, value.span, hint))
                elif len(choice) == 1:
                    return words
                values += words
        # The same label may mean other links and definitions in another file.
        return tuple({(each.span.source.name, each): each for each in reversed(values)}.values())[::-1]

    def choice(self, choice: ast.Choice, labels: bool) -> ir.Choice:
        """The values of a node test. `labels` are those of the parse, in every spelling."""
        items = self._expanded(choice)
        if (id(items), labels) not in self._choices:
            words = (each.text for each in items if isinstance(each, ast.Word))
            spelled = (each for word in words for each in spellings(word)) if labels else words
            self._choices[id(items), labels] = ir.Choice(
                ir.Values(frozenset(spelled), _regexes(items)), items
            )
        return self._choices[id(items), labels]

    def steps(self, choice: ast.Choice, direction: ast.Direction, span: Span) -> ir.Route:
        """A choice of labels, as the kinds of step that it stands for."""
        items = self._expanded(choice)
        if id(items) not in self._labels:
            self._labels[id(items)] = self._sorted_out(items)
        _, labels, anything, parse, predicates = self._labels[id(items)]
        steps: list[ir.Edge | ir.Call] = [ir.Edge(span, direction, None)] * anything
        if labels.items or not (anything or parse or predicates):
            steps.append(ir.Edge(span, direction, labels))
        steps += [ir.Edge(span, direction, None, parse_only=True)] * (parse and not anything)
        return (*steps, *(ir.Call(span, direction, predicate) for predicate in predicates))

    def _sorted_out(self, items: Items) -> _Labels:
        words: set[str] = set()
        edges: list[ast.Word | ast.Regex] = []
        predicates: dict[ir.Predicate, None] = {}
        for item in items:
            if isinstance(item, ast.Regex):
                edges += [item] * (item.pattern != ast.ANYTHING)
            elif item.text != ast.DEP:
                reference = self.references[item.span] = self.names.label(item)
                links = [self.names.key(each) for each in reference.symbols if each.kind == "link"]
                words.update(links, spellings(item.text) if reference.plain else ())
                edges += [item] * bool(links or reference.plain)
                predicates |= {
                    self.predicate(each): None for each in reference.symbols if each.kind == "step"
                }
        return _Labels(
            items,
            ir.Choice(
                ir.Values(frozenset(words), _regexes(edges)),
                items if len(edges) == len(items) else tuple(edges),
            ),
            ast.ANYTHING in _regexes(items),
            any(isinstance(item, ast.Word) and item.text == ast.DEP for item in items),
            tuple(predicates),
        )


def _regexes(items: Iterable[ast.Word | ast.Regex]) -> tuple[str, ...]:
    return tuple(sorted({item.pattern for item in items if isinstance(item, ast.Regex)}))
