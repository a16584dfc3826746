"""A set of named patterns as a rule file that `check` accepts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from textwrap import wrap
from typing import Any, NamedTuple

from ruledsl.compiler.checker import blocking
from ruledsl.compiler.checks.values import check_values
from ruledsl.compiler.loading import Loaded
from ruledsl.compiler.program import compile_files
from ruledsl.compiler.survey import Survey
from ruledsl.syntax import ast
from ruledsl.syntax.builder import quote, unquote
from ruledsl.syntax.printer import print_choice, print_file, print_statement
from ruledsl.syntax.source import Source, Span
from ruledsl.synthesis import trees
from ruledsl.synthesis.importing.naming import FreshNames, Refusal, shown
from ruledsl.synthesis.importing.patterns import PatternNode, read_pattern
from ruledsl.synthesis.importing.writing import RuleBuilder, distinctness, remarks

HEADER = "Imported from spaCy's DependencyMatcher. Each `extract` is a first guess at the triple."


class Translation(NamedTuple):
    text: str
    rules: list[str]
    refused: list[str]  # a message for each pattern that is left out
    narrower: list[str]  # the rules in which distinct nodes can make a difference
    declared: list[str]  # labels and tags that no known scheme has


class _Pattern(NamedTuple):
    place: str
    name: str
    relation: str
    nodes: list[PatternNode]
    distinct: str | None
    notes: list[str]


def translate(patterns: Mapping[str, object]) -> Translation:
    refused: list[str] = []
    kept = list(_read(patterns, refused))
    while True:
        builder = RuleBuilder()
        built = [builder.build(each.name, each.relation, each.nodes) for each in kept]
        files = [_file(str(index), [*lets, rule]) for index, (lets, rule) in enumerate(built)]
        program = compile_files(Loaded((trees.file(()),), {}, ()), files)
        # Only a limit can be passed now, as by a regex that is too large.
        faults = {int(each.span.source.name): each.message for each in reversed(blocking(program))}
        if not faults:
            break
        refused += [f"{kept[index].place}: {faults[index]}" for index in sorted(faults)]
        kept = [each for index, each in enumerate(kept) if index not in faults]
    declared = sorted({unquote(each.span.text) for each in check_values(Survey(program))}, key=_written)
    parts: list[ast.Statement | str] = [*_wrapped(HEADER, *(f"Left out: {each}" for each in refused))]
    if declared:
        parts += "", ast.Labels(trees.BUILT, trees.words(declared))
    for pattern, (lets, rule) in zip(kept, built, strict=True):
        for let, about in lets.items():
            parts += "", *_wrapped(about or ""), let
        parts += "", *_wrapped(*pattern.notes), rule
    names = [each.name for each in kept]
    return Translation(
        print_file(parts),
        names,
        refused,
        [each.name for each in kept if each.distinct],
        [*map(_written, declared)],
    )


def _written(word: str) -> str:
    return print_choice(trees.words([word]))


def _wrapped(*comments: str) -> Iterator[str]:
    for comment in comments:
        yield from wrap(comment, 98, break_long_words=False, break_on_hyphens=False)


def _file(name: str, statements: Sequence[ast.Statement]) -> ast.File:
    """Statements with spans, which the checks need. Each has the text of its word, or of its statement."""

    def whole(text: str) -> Span:
        return Span(Source(name, text), 0, len(text))

    def placed(tree: Any, span: Span) -> Any:
        if isinstance(tree, ast.Word):
            return ast.Word(whole(quote(tree.text)), tree.text)
        if isinstance(tree, ast.Syntax):
            return replace(
                tree, **{key: placed(each, span) for key, each in vars(tree).items()} | {"span": span}
            )
        return tuple(placed(each, span) for each in tree) if isinstance(tree, tuple) else tree

    return ast.File(Source(name, ""), tuple(placed(s, whole(print_statement(s))) for s in statements), ())


def _read(patterns: Mapping[str, object], refused: list[str]) -> Iterator[_Pattern]:
    names = FreshNames("pattern")
    # First, so that a second pattern's `name_2` takes no name that the user gave.
    legal = {key: names.add(key) for key in patterns}
    for key, group in patterns.items():
        # One pattern often stands where a list of them should.
        listed = isinstance(group, list | tuple) and not (group and isinstance(group[0], Mapping))
        several = list(group) if listed and isinstance(group, list | tuple) else [group]
        for number, pattern in enumerate(several, 1):
            place = f"pattern {number} of {shown(key)}" if len(several) > 1 else f"pattern {shown(key)}"
            name = names.add(legal[key]) if number > 1 else legal[key]
            try:
                nodes = read_pattern(pattern)
            except Refusal as refusal:
                refused.append(f"{place}: {refusal.message}")
                continue
            distinct = distinctness(nodes)
            notes = [f"From {place}." if legal[key] != key else None, distinct, *remarks(nodes)]
            yield _Pattern(place, name, legal[key], nodes, distinct, [*filter(None, dict.fromkeys(notes))])
