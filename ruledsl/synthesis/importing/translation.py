"""A set of named patterns as a rule file that `check` accepts."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from ruledsl.compiler.checker import blocking
from ruledsl.compiler.checks.values import check_values
from ruledsl.compiler.parts import Survey
from ruledsl.compiler.program import load_program
from ruledsl.syntax.formatter import format_source
from ruledsl.syntax.source import Source
from ruledsl.synthesis.importing.patterns import Node, read_pattern
from ruledsl.synthesis.importing.spelling import Names, Refusal, shown
from ruledsl.synthesis.importing.writing import Writer, comment, distinctness, remarks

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
    nodes: list[Node]
    distinct: str | None
    notes: list[str]


def translate(patterns: Mapping[str, object]) -> Translation:
    refused: list[str] = []
    kept = list(_read(patterns, refused))
    while True:
        writer = Writer()
        texts = [writer.rule(each.name, each.relation, each.nodes, each.notes) + "\n" for each in kept]
        program, ends = load_program(Source("<imported>", "".join(texts))), [*accumulate(map(len, texts))]
        # What is left to go wrong is past a limit, as a regex that is too large.
        faults = {bisect_right(ends, each.span.start): each.message for each in reversed(blocking(program))}
        if not faults:
            break
        refused += [f"{kept[index].place}: {faults[index]}" for index in sorted(faults)]
        kept = [each for index, each in enumerate(kept) if index not in faults]
    declared = sorted({each.span.text for each in check_values(Survey(program))})
    head = [comment(HEADER), *(comment(f"Left out: {each}") for each in refused)]
    labels = f"labels {{{', '.join(declared)}}}\n\n" if declared else ""
    text = format_source(Source("<imported>", "".join([*head, "\n", labels, *texts])))
    names = [each.name for each in kept]
    return Translation(text, names, refused, [each.name for each in kept if each.distinct], declared)


def _read(patterns: Mapping[str, object], refused: list[str]) -> Iterator[_Pattern]:
    names = Names("pattern")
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
