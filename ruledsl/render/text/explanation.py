"""The result of `explain`, as text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from rich.cells import cell_len

from ruledsl.authoring.explanation import Explanation, Match, Stage, Verdict
from ruledsl.authoring.misses import Miss
from ruledsl.render.text.prose import counted, line_width
from ruledsl.render.text.styles import BOLD, DIM, GREEN, RED, YELLOW, as_written, paint, safe
from ruledsl.render.text.tree import tree_lines
from ruledsl.syntax import ast

# How much an overview shows of a large rule set.
GRAPHS, MATCHES, MISSES = 3, 5, 10
PIECE_WIDTH = 60


def overview(explanation: Explanation, everything: bool, features: bool) -> Iterator[str]:
    """The parse, the edits, the rules that matched, and the others, the nearest first."""
    yield from _parse(explanation, features)
    stages = explanation.stages
    # Links leave the tree as it is, so a run of them is drawn once.
    drawn = [stage for stage, later in pairwise(stages) if not stage.action == later.action == "link"]
    drawn = stages if everything else [*(drawn if len(drawn) < GRAPHS else []), *stages[-1:]]
    for stage in stages:
        yield from _edits(stage)
        if stage in drawn:
            yield from ("", *tree_lines(stage.graph))
    # The stages above have told what the edits did, unless something held them back.
    matched = [
        verdict
        for verdict in explanation.rules
        if verdict.matches
        and (everything or verdict.action == "extract" or any(m.overridden_by for m in verdict.matches))
    ]
    if matched:
        yield from _heading("Matches")
    for verdict in matched:
        yield f"  {_title(verdict)}"
        yield from _matches(explanation, verdict, None if everything else MATCHES)
    yield from _misses([(each, each.miss) for each in explanation.rules if each.miss], everything)
    yield from _heading(counted(len(explanation.triples), "triple"))
    yield from (f"  {paint(as_written(triple), GREEN)}" for triple in explanation.triples)


def detail(explanation: Explanation, rules: Mapping[str, ast.Rule], features: bool) -> Iterator[str]:
    """For each rule: the graph that it saw, its text with the failed piece marked, and all its matches."""
    yield from _parse(explanation, features)
    told = 0
    for verdict in explanation.rules:
        for stage in explanation.stages[told : verdict.stage]:
            yield from _edits(stage)
        if verdict.stage > told:
            yield from _heading(f"The graph that {verdict.rule} sees")
            yield from tree_lines(explanation.graph_seen(verdict))
        told = verdict.stage
        yield from ("", _title(verdict))
        yield from _source(rules[verdict.rule], verdict.miss)
        yield ""
        if verdict.miss:
            yield from _miss("  ", "No match", ": it fails at", verdict.miss)
        else:
            yield f"  {counted(len(verdict.matches), 'match', 'es')}"
            yield from _matches(explanation, verdict, None)


def _heading(text: str) -> tuple[str, str]:
    return "", paint(text, BOLD)


def _title(verdict: Verdict) -> str:
    return f"{paint(verdict.rule, BOLD)}  {paint(f'{verdict.file}:{verdict.line}', DIM)}"


def _parse(explanation: Explanation, features: bool) -> Iterator[str]:
    yield from (paint(explanation.sentence, BOLD), "")
    yield from tree_lines(explanation.parse, ["lemma", "pos", "tag", "ent", *["feats"] * features])


def _edits(stage: Stage) -> Iterator[str]:
    yield from _heading(f"{stage.action.capitalize()}s at priority {stage.priority}")
    for rule, edits in stage.edits.items():
        texts = (f'"{a}" >{label} "{b}"' if stage.action == "link" else f'"{a}"' for a, label, b in edits)
        yield from _wrapped(f"{rule}: {', '.join(texts) or 'no change'}", "  ")


def _matches(explanation: Explanation, verdict: Verdict, most: int | None) -> Iterator[str]:
    texts = {node.id: node.text for node in explanation.graph_seen(verdict)}

    def nodes(match: Match) -> str:
        named = {name: f'"{texts[node]}"' if node else "(empty)" for name, node in match.nodes.items()}
        is_path = list(named) == [str(number) for number in range(1, len(named) + 1)]
        return " - ".join(named.values()) if is_path else " ".join(f"{k}={v}" for k, v in named.items())

    for match in verdict.matches[:most]:
        yield f"    {safe(nodes(match))}"
        for triple in map(as_written, match.triples):
            if match.overridden_by:
                overriders = paint(f"overridden by {', '.join(match.overridden_by)}", YELLOW)
                yield f"      {paint(triple, DIM)} {overriders}"
            else:
                yield f"      {paint(triple, GREEN)}"
    if most and len(verdict.matches) > most:
        yield paint(f"    and {len(verdict.matches) - most:,} more; see --rule {verdict.rule}", DIM)
    for miss in verdict.rejected:
        yield from _miss("    ", "", "others are rejected by", miss)


def _piece(miss: Miss) -> str:
    return f"`{miss.piece if len(miss.piece) <= PIECE_WIDTH else miss.piece[: PIECE_WIDTH - 3] + '...'}`"


def _wrapped(text: str, indent: str, *styles: str) -> Iterator[str]:
    lines = textwrap.wrap(
        safe(text), line_width() - len(indent), subsequent_indent="  ", break_on_hyphens=False
    )
    return (indent + paint(line, *styles) for line in lines)


def _miss(indent: str, title: str, verb: str, miss: Miss) -> Iterator[str]:
    head = f"{indent}{paint(title, BOLD)}{verb} {paint(_piece(miss), RED)}"
    if len(f"{indent}{title}{verb} {_piece(miss)}: {miss.reason}") <= line_width():
        yield f"{head}: {safe(miss.reason)}"
    else:
        yield head
        yield from _wrapped(miss.reason, f"{indent}  ")
    for note in miss.notes:
        yield from _wrapped(note, f"{indent}  ", YELLOW)


def _misses(misses: Sequence[tuple[Verdict, Miss]], everything: bool) -> Iterator[str]:
    if misses:
        yield from _heading("No match")
    # Rules that fail alike share an entry.
    alike: dict[tuple[str, ...], tuple[Miss, list[str]]] = {}
    for verdict, miss in sorted(misses, key=_nearness):
        alike.setdefault((miss.piece, miss.reason, *miss.notes), (miss, []))[1].append(verdict.rule)
    entries = list(alike.values())
    most = len(entries) if everything or len(entries) <= MISSES + 2 else MISSES
    for miss, names in entries[:most]:
        yield from _miss("  ", ", ".join(names), " fail at" if names[1:] else " fails at", miss)
    if rest := [name for _, names in entries[most:] for name in names]:
        text = f"and {len(rest)} more, which --rule NAME or --all explains: {', '.join(rest)}"
        yield from _wrapped(text, "  ", DIM)


def _nearness(missed: tuple[Verdict, Miss]) -> tuple[bool, int, bool]:
    verdict, miss = missed
    return verdict.action != "extract", -miss.passed, not miss.notes


def _source(rule: ast.Rule, miss: Miss | None) -> Iterator[str]:
    """The rule up to its examples, with carets under the piece that failed."""
    span = rule.span
    lines = (
        span.source.text[span.start - span.column + 1 : rule.action.span.end].replace("\t", " ").split("\n")
    )
    width = len(str(span.line + len(lines) - 1))
    for number, line in enumerate(lines, span.line):
        yield f"  {paint(f'{number:>{width}} |', DIM)} {safe(line)}"
        if miss and miss.line == number:
            indent = " " * cell_len(safe(line[: miss.column - 1]))
            carets = "^" * cell_len(safe(line[miss.column - 1 :][: miss.length]))
            yield f"  {paint(' ' * width + ' |', DIM)} {indent}{paint(carets, BOLD, RED)}"
