"""The result of `explain`, as text."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rich.cells import cell_len

from ruledsl.authoring.explanation import (
    ExplainedDefinition,
    ExplainedMatch,
    ExplainedRule,
    ExplainedStage,
    Explanation,
    GraphNode,
)
from ruledsl.authoring.misses import Miss
from ruledsl.errors import abridged
from ruledsl.render.text.bidi import isolated_runs, lead, painted_apart
from ruledsl.render.text.prose import counted, line_width
from ruledsl.render.text.styles import BOLD, DIM, GREEN, RED, YELLOW, as_written, paint, safe
from ruledsl.render.text.tree import tree_lines

# How much an overview shows of a large rule set.
GRAPHS, MATCHES, MISSES, HELD = 3, 5, 10, 8
PIECE_WIDTH = 60
# For each kind of edit, its heading and how one is written.
EDITS = {
    "set": ("Values set", '"{}".{} = "{}"'),
    "attach": ("Attachments", '"{}" >{} "{}"'),
    "link": ("Links", '"{}" >{} "{}"'),
    "drop": ("Drops", '"{}"'),
    "merge": ("Merges", '"{}"'),
}


def overview(explanation: Explanation, everything: bool, features: bool) -> Iterator[str]:
    """The parse, the edits, the rules that matched, and the others, the nearest first."""
    return map(isolated_runs, _overview(explanation, everything, features))


def detail(explanation: Explanation, everything: bool, features: bool) -> Iterator[str]:
    """For each rule or clause: the graph that it saw, its text with the failed piece marked, its matches."""
    return map(isolated_runs, _detail(explanation, everything, features))


def _overview(explanation: Explanation, everything: bool, features: bool) -> Iterator[str]:
    yield from _parse(explanation, features)
    stages = explanation.stages
    # Links leave the tree as it is, so a run of them is drawn once.
    drawn = [stage for stage, later in pairwise(stages) if not stage.action == later.action == "link"]
    drawn = stages if everything else [*(drawn if len(drawn) < GRAPHS else []), *stages[-1:]]
    for stage in stages:
        yield from _edits(stage)
        if stage in drawn:
            yield from ("", *tree_lines(stage.graph, _changed(explanation, stage.graph)))
    yield from _definitions(explanation, everything)
    # The stages above have told what the edits did, unless something held them back.
    matched = [
        rule
        for rule in explanation.rules
        if rule.matches
        and (everything or rule.action == "extract" or any(m.overridden_by for m in rule.matches))
    ]
    if matched:
        yield from _heading("Matches")
    for rule in matched:
        yield f"  {_title(rule)}"
        yield from _matches(explanation, rule, brief=not everything)
    yield from _misses([(each, each.miss) for each in explanation.rules if each.miss], everything)
    yield from _heading(counted(len(explanation.triples), "triple"))
    yield from (f"  {paint(as_written(triple), GREEN)}" for triple in explanation.triples)


def _detail(explanation: Explanation, everything: bool, features: bool) -> Iterator[str]:
    yield from _parse(explanation, features)
    told = 0
    for rule in [*explanation.rules, *(each for asked in explanation.definitions for each in asked.clauses)]:
        for stage in explanation.stages[told : rule.stage]:
            yield from _edits(stage)
        if rule.stage > told:
            yield from _heading(f"The graph that {rule.rule} sees")
            yield from tree_lines(graph := explanation.graph_seen(rule), _changed(explanation, graph))
        told = rule.stage
        yield from ("", _title(rule), *_source(rule), "")
        if rule.miss:
            yield from _miss("  ", "No match", ": it fails at", rule.miss, brief=False)
        else:
            yield f"  {counted(len(rule.matches), 'match', 'es')}"
            yield from _matches(explanation, rule, brief=False)
    yield from _definitions(explanation, everything)


def _heading(text: str) -> tuple[str, str]:
    return "", paint(text, BOLD)


def _title(rule: ExplainedRule) -> str:
    return f"{paint(rule.rule, BOLD)}  {paint(f'{rule.file}:{rule.line}', DIM)}"


def _parse(explanation: Explanation, features: bool) -> Iterator[str]:
    yield from (lead(explanation.sentence) + painted_apart(explanation.sentence, BOLD), "")
    yield from tree_lines(explanation.parse, ["lemma", "pos", "tag", "ent", *["feats"] * features])


def _changed(explanation: Explanation, graph: list[GraphNode]) -> list[str]:
    """The attributes in which a graph differs from the parse."""
    pairs = [(vars(node), vars(explanation.parse[node.id - 1])) for node in graph]
    return [name for name in ("lemma", "pos", "tag", "feats") if any(a[name] != b[name] for a, b in pairs)]


def _edits(stage: ExplainedStage) -> Iterator[str]:
    title, form = EDITS[stage.action]
    yield from _heading(f"{title} at priority {stage.priority}")
    for rule, edits in stage.edits.items():
        texts = (form.format(*edit).replace('"" >', "_ >") for edit in edits)
        yield from _wrapped(f"{rule}: {', '.join(texts) or 'no change'}", "  ")
    for cause in stage.refused:
        yield from (paint(line, YELLOW) for line in _wrapped(f"Refused: {cause}", "  "))


def _definitions(explanation: Explanation, everything: bool) -> Iterator[str]:
    """What definitions hold of. A short list leaves out the private ones that no rule calls itself."""
    shown = [
        each
        for each in explanation.definitions
        if each.clauses or (each.holds != [] and (everything or each.direct or not each.private))
    ]
    if shown:
        yield from _heading("Definitions")
    for each in shown:
        namesakes = [other for other in shown if other.name == each.name]
        title = each.name + f" of {each.file}" * any(other.file != each.file for other in namesakes)
        if each.caller and sum((other.file, other.line) == (each.file, each.line) for other in namesakes) > 1:
            title += f" for {each.caller}" + ", with hidden words" * each.complete
        most = None if everything or each.clauses else HELD
        yield from _wrapped(f"{title}: {_held(explanation, each, most)}", "  ")


def _held(explanation: Explanation, definition: ExplainedDefinition, most: int | None) -> str:
    if not definition.holds:
        return "nothing" if definition.holds == [] else "too many partial matches to list"
    texts = {node.id: node.text for node in (*explanation.parse, *explanation.graph_seen(definition))}
    repeated = Counter(node.text for node in explanation.graph_seen(definition))

    def name(node: int) -> str:
        return f'"{texts[node]}"' + f"#{node}" * (repeated[texts[node]] > 1)

    def joined(items: list[str], joint: str = ", ") -> str:
        return joint.join(abridged(items, most) if most and len(items) > most + 1 else items)

    if len(definition.holds[0]) == 1:
        return joined([name(node) for (node,) in definition.holds])
    steps: dict[int, list[str]] = {}
    for first, second in (pair for pair in definition.holds if pair[0] != pair[1]):
        steps.setdefault(first, []).append(name(second))
    parts = [joined([f"{name(first)} > {joined(ends)}" for first, ends in steps.items()], "; ")] * bool(steps)
    if stays := [name(first) for first, second in definition.holds if first == second]:
        parts.append(f"stays at {'any node' if len(stays) >= repeated.total() else joined(stays)}")
    return "; ".join(parts)


def _matches(explanation: Explanation, rule: ExplainedRule, brief: bool) -> Iterator[str]:
    most = MATCHES if brief else None
    texts = {node.id: node.text for node in explanation.graph_seen(rule)}

    def nodes(match: ExplainedMatch) -> str:
        named = {name: f'"{texts[node]}"' if node else "(empty)" for name, node in match.nodes.items()}
        is_path = list(named) == [str(number) for number in range(1, len(named) + 1)]
        return " - ".join(named.values()) if is_path else " ".join(f"{k}={v}" for k, v in named.items())

    for match in rule.matches[:most]:
        yield f"    {safe(nodes(match))}"
        for triple in map(as_written, match.triples):
            if match.overridden_by:
                overriders = paint(f"overridden by {', '.join(match.overridden_by)}", YELLOW)
                yield f"      {paint(triple, DIM)} {overriders}"
            else:
                yield f"      {paint(triple, GREEN)}"
    if most and len(rule.matches) > most:
        yield paint(f"    and {len(rule.matches) - most:,} more; see --rule {rule.rule}", DIM)
    for miss in rule.rejected:
        yield from _miss("    ", "", "others are rejected by", miss, brief)


def _piece(miss: Miss) -> str:
    return f"`{miss.piece if len(miss.piece) <= PIECE_WIDTH else miss.piece[: PIECE_WIDTH - 3] + '...'}`"


def _wrapped(text: str, indent: str, *styles: str) -> Iterator[str]:
    lines = textwrap.wrap(
        safe(text), line_width() - len(indent), subsequent_indent="  ", break_on_hyphens=False
    )
    return (indent + paint(line, *styles) for line in lines)


def _miss(indent: str, title: str, verb: str, miss: Miss, brief: bool) -> Iterator[str]:
    """A miss and the clauses under it. In brief, just the nearest at each depth."""
    piece = "" if miss.kind == "held" else f" {_piece(miss)}"
    head = f"{indent}{paint(title, BOLD)}{verb}{paint(piece, RED) if piece else ''}"
    joint = ": " if piece else " "
    if brief and piece and miss.clauses:
        yield head  # The clause below says why.
    elif len(f"{indent}{title}{verb}{piece}{joint}{miss.reason}") <= line_width():
        yield f"{head}{joint}{safe(miss.reason)}"
    else:
        yield head
        yield from _wrapped(miss.reason, f"{indent}  ")
    for note in miss.notes:
        yield from _wrapped(note, f"{indent}  ", YELLOW)
    for clause in miss.clauses[:1] if brief else miss.clauses:
        verb = f" at {safe(clause.file)}:{clause.line} {'holds' if clause.kind == 'held' else 'fails at'}"
        yield from _miss(f"{indent}  ", clause.definition, verb, clause, brief)
    if miss.more_clauses and not brief:
        yield paint(f"{indent}  and {counted(miss.more_clauses, 'more clause')}, no nearer", DIM)


def _misses(misses: Sequence[tuple[ExplainedRule, Miss]], everything: bool) -> Iterator[str]:
    if misses:
        yield from _heading("No match")
    # Rules that fail alike share an entry.
    alike: dict[tuple[str, ...], tuple[Miss, list[str]]] = {}
    for rule, miss in sorted(misses, key=_nearness):
        alike.setdefault((miss.piece, miss.reason, *miss.notes), (miss, []))[1].append(rule.rule)
    entries = list(alike.values())
    most = len(entries) if everything or len(entries) <= MISSES + 2 else MISSES
    for miss, names in entries[:most]:
        yield from _miss(
            "  ", ", ".join(names), " fail at" if names[1:] else " fails at", miss, not everything
        )
    if rest := [name for _, names in entries[most:] for name in names]:
        text = f"and {len(rest)} more, which --rule NAME or --all explains: {', '.join(rest)}"
        yield from _wrapped(text, "  ", DIM)


def _nearness(missed: tuple[ExplainedRule, Miss]) -> tuple[bool, int, bool]:
    rule, miss = missed
    return rule.action != "extract", -miss.passed, not miss.notes


def _source(rule: ExplainedRule) -> Iterator[str]:
    """The rule up to its examples, with carets under the piece that failed."""
    lines, miss = rule.text.replace("\t", " ").split("\n"), rule.miss
    width = len(str(rule.line + len(lines) - 1))
    for number, line in enumerate(lines, rule.line):
        yield f"  {paint(f'{number:>{width}} |', DIM)} {safe(line)}"
        if miss and miss.line == number:
            indent = " " * cell_len(safe(line[: miss.column - 1]))
            carets = "^" * cell_len(safe(line[miss.column - 1 :][: miss.length]))
            yield f"  {paint(' ' * width + ' |', DIM)} {indent}{paint(carets, BOLD, RED)}"
