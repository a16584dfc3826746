"""The twin's own reading of what a name means in a file. It looks only at the syntax trees."""

from dataclasses import replace
from functools import cache

from ruledsl.compiler.loading import locate, used_name
from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.schemes import schemes_of


def kinds_and_names(statement):
    if isinstance(statement, ast.Definition):
        return [("test" if len(statement.parameters) == 1 else "step", statement.name.text)]
    if isinstance(statement, ast.Rule) and isinstance(statement.action, ast.Link):
        return [("rule", statement.name.text), ("link", statement.action.label.text)]
    kind = {ast.Rule: "rule", ast.Let: "let", ast.SlotDefinition: "slot"}.get(type(statement))
    return [(kind, statement.name.text)] if kind else []


class Names:
    """A symbol is (kind, name, file)."""

    def __init__(self, files):
        self.files = {file.source.name: file for file in files}
        by_path = {locate(name).resolve(): name for name in self.files}
        self.uses = {
            name: [
                (use.alias and use.alias.text, by_path[locate(used_name(use)).resolve()])
                for use in file.statements
                if isinstance(use, ast.Use)
            ]
            for name, file in self.files.items()
        }
        self.statements = {}
        for name, file in self.files.items():
            for statement in file.statements:
                for key in kinds_and_names(statement):
                    self.statements.setdefault((*key, name), []).append(statement)
        self.find, self.module, self.meanings = cache(self.find), cache(self.module), cache(self.meanings)

    def is_private(self, symbol):
        return any(statement.private for statement in self.statements[symbol])

    def used(self, file):
        """A file and those that it uses with no prefix, each before those that it uses."""
        return [file, *(far for alias, near in self.uses[file] if not alias for far in self.used(near))]

    def module(self, file):
        joins = [
            {user, used}
            for user, uses in self.uses.items()
            for alias, used in uses
            if not alias and not used.startswith("std:")
        ]
        found = {file}
        for join in joins * len(joins):
            found |= join if join & found else set()
        return frozenset(found)

    def public(self, kind, name, files):
        symbols = dict.fromkeys((kind, name, file) for file in files)
        return [each for each in symbols if each in self.statements and not self.is_private(each)]

    def find(self, kind, name, file):
        prefix, dot, rest = name.removeprefix("$").partition(".")
        if dot and not any(symbol[:2] == (kind, name) for symbol in self.statements):
            files = [far for alias, near in self.uses[file] if alias == prefix for far in self.used(near)]
            return self.public(kind, "$" * (kind == "let") + rest, files)
        if (kind, name, file) in self.statements and self.is_private((kind, name, file)):
            return [(kind, name, file)]
        found = self.public(kind, name, self.used(file))
        return [*found, *self.public(kind, name, self.module(file))] if kind == "link" or not found else found

    def one(self, kind, name, span):
        return self.statements[self.find(kind, name, span.source.name)[0]][0]

    def values(self, choice):
        """A choice with its `$names` filled in."""
        return [
            value
            for item in choice
            for value in (
                self.values(self.one("let", item.name, item.span).values)
                if isinstance(item, ast.Ref)
                else [item]
            )
        ]

    def link_label(self, text, file):
        """The label of an edge in the twin's graph: a string, or for one kept apart a pair with its owner."""
        if schemes_of(text):
            return text
        if self.is_private(("link", text, file)):
            return text, file
        return text, self.module(file)

    def meanings(self, text, file):
        """The edge labels and the definitions that a word stands for."""
        if schemes_of(text):
            return {*spellings(text)}, self.find("step", text, file)
        symbols = [*self.find("link", text, file), *self.find("step", text, file)]
        symbols = [each for each in symbols if self.is_private(each)] or symbols
        labels = {self.link_label(name, owner) for kind, name, owner in symbols if kind == "link"}
        return labels if symbols else {text}, [each for each in symbols if each[0] == "step"]

    def called(self, symbol):
        """The definitions that a definition names."""
        patterns = tuple(each.pattern for each in self.statements[symbol])
        file = symbol[2]
        tests = (
            self.find("test", name.text, file) for test in ast.find(patterns, ast.Is) for name in test.names
        )
        words = (word for edge in ast.find(patterns, ast.Edge) for word in self.values(edge.labels or ()))
        steps = (self.meanings(w.text, w.span.source.name)[1] for w in words if isinstance(w, ast.Word))
        return {other for found in (*tests, *steps) for other in found}

    def needs(self, symbol):
        found = [*self.called(symbol)]
        for other in found:
            found += self.called(other).difference(found)
        return set(found)

    def slot(self, slot, arguments=None):
        """A slot with its named slots written out."""

        def node(name):
            return arguments[name] if arguments else name

        for item in slot:
            if isinstance(item, ast.SlotCall):
                named = self.one("slot", item.name.text, item.span)
                yield from self.slot(
                    named.slot, dict(zip(named.parameters, map(node, item.arguments), strict=True))
                )
            elif isinstance(item, ast.Phrase):
                yield replace(item, name=node(item.name), cut=tuple(map(node, item.cut)))
            else:
                yield replace(item, name=node(item.name)) if isinstance(item, ast.Capture) else item
