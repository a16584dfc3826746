"""Every triple that some subset of the rules extracts, and the subsets that extract it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from ruledsl.activity import Progress
from ruledsl.arrays import NO_INTS, Bits, Bools, Ints, changes, scramble, set_hashes
from ruledsl.compiler import ir
from ruledsl.compiler.ir import SLOTS
from ruledsl.corpus.batching import split
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.cells import render
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.ruleset import RuleSet
from ruledsl.engine.slots import fill_fields, fill_slots, sentences_of
from ruledsl.engine.subsets.conditions import Cubes, cube_hashes, literal_hashes
from ruledsl.engine.subsets.variants import WORDS_PER_GRAPH, Explorer, Variants
from ruledsl.engine.triples import FieldCells
from ruledsl.sharding import map_shards


@dataclass(frozen=True)
class Provenance:
    """A subset extracts row `triple[i]` of `triples` if it lies in `cubes[i]`, for any i.

    `triples` has `sentence_index`, the slots, `rule`, an index, and the fields that were asked for.
    Its rows need not be distinct.
    """

    triples: pl.DataFrame
    triple: Ints
    cubes: Cubes
    fired: Bools  # for each rule, whether it has a match in any variant of any sentence


def trace(
    ruleset: RuleSet,
    corpus: Corpus,
    subsets: Bools,
    progress: Progress | None = None,
    fields: Sequence[str] = (),
) -> Provenance:
    """Match once for all of `subsets`. The result says nothing of other combinations of edit rules."""
    explorer = Explorer(ruleset, subsets)
    shards = split(corpus, max(WORDS_PER_GRAPH >> explorer.doublings, 1), ruleset.spans_documents)
    parts = []
    for (first, shard), part in map_shards(partial(_trace_shard, explorer, fields), shards, "arrays"):
        parts.append(part)
        if progress:
            progress(first + len(shard), len(corpus))
    return _joined(parts)


def _trace_shard(explorer: Explorer, fields: Sequence[str], shard: tuple[int, Corpus]) -> Provenance:
    first, corpus = shard
    whole = _joined([_record(explorer, fields, variants) for variants in explorer.explore(corpus)])
    return replace(whole, triples=whole.triples.with_columns(whole.triples["sentence_index"] + first))


def _joined(parts: Sequence[Provenance]) -> Provenance:
    before = np.cumsum([0, *(len(part.triples) for part in parts)])
    return Provenance(
        pl.concat([part.triples for part in parts]),
        np.concatenate([part.triple + first for part, first in zip(parts, before, strict=False)]),
        np.concatenate([part.cubes for part in parts]),
        np.any([part.fired for part in parts], axis=0),
    )


def _record(explorer: Explorer, fields: Sequence[str], variants: Variants) -> Provenance:
    ruleset = explorer.ruleset
    corpus, variant_hashes = variants.graph.corpus, cube_hashes(variants.cubes)
    node_hashes = {graph: _node_hashes(graph) for graph in set(variants.seen.values())}
    tables, sentences, rules, triples, cubes = [], [NO_INTS], [NO_INTS], [NO_INTS], [variants.cubes[:0]]
    size, filled = 0, []
    for rule, graph in variants.seen.items():
        outcome = ruleset.outcome(rule, graph, variants.found)
        matches, action = outcome.matches, outcome.rule.action
        if not len(matches) or not isinstance(action, ir.Extract) or ruleset.names[rule] in ruleset.muted:
            continue
        signature = _signatures(action, graph, matches, node_hashes[graph])
        variant = graph.sentence.take(matches.columns[0])
        identity = signature.copy()
        for other, suppressed in outcome.suppressed.items():
            identity[suppressed] += scramble(np.array([other]))
        identity = scramble(identity) + variant_hashes.take(variant)
        rows, merged = _simplify(identity, variant, variants.cubes, explorer.branching)

        merged[:, rule] = 1
        possible = np.ones(len(rows), bool)
        for other, suppressed in outcome.suppressed.items():
            hit = suppressed.take(rows)
            possible &= ~hit | (merged[:, other] <= 0)
            merged[hit, other] = -1
        rows, merged = rows[possible], merged[possible]

        _, samples, triple = np.unique(signature.take(rows), return_index=True, return_inverse=True)
        chosen = matches.take(rows.take(samples))
        tables.append((len(chosen), fill_slots(action, graph, chosen)))
        filled.append((len(chosen), fill_fields(action, graph, chosen, fields)))
        sentences.append(sentences_of(action.slots, graph, chosen))
        rules.append(np.full(len(chosen), rule))
        triples.append(triple + size)
        cubes.append(merged)
        size += len(chosen)
    cells = render(corpus, tables)
    slots = {name: cells.series(3 * np.arange(size) + slot) for slot, name in enumerate(SLOTS)}
    frame = pl.DataFrame(
        {"sentence_index": np.concatenate(sentences), **slots, "rule": np.concatenate(rules)}
    )
    if fields:
        frame = frame.hstack(FieldCells(fields, render(corpus, filled, len(fields))).columns(np.arange(size)))
    return Provenance(frame, np.concatenate(triples), np.concatenate(cubes), explorer.fired)


def _node_hashes(graph: Graph) -> Bits:
    """A hash of each node's corpus tokens, and of which one heads it. The last entry is for empty names."""
    tokens = np.arange(graph.size)
    node = graph.node_of(tokens)
    return set_hashes(node, scramble(2 * graph.in_corpus(tokens) + (node == tokens)), graph.size + 1)


def _signatures(action: ir.Extract, graph: Graph, matches: Matches, node_hashes: Bits) -> Bits:
    """Hashes that are equal only for matches that give the same triple, whichever variants they are in."""
    signature = scramble(np.zeros(len(matches), np.intp) if matches.label is None else matches.label)
    for column in matches.columns:
        signature = scramble(signature + node_hashes.take(column))
    for column in matches.mentions.values():
        signature = scramble(signature + scramble(column))
    # The words of the nodes decide every slot, unless it follows links or reads what edits have changed.
    for capture in ir.find(action, ir.Capture) if "lemma" in graph.edited else ():
        nodes = matches[capture.variable.text]
        signature = scramble(signature + scramble(graph.codes("lemma", nodes) * (nodes >= 0) * capture.lemma))
    routed = tuple(phrase for phrase in ir.find(action, ir.Phrase) if phrase.route or "dep" in graph.edited)
    for row, token, _ in fill_slots(ir.Extract(action.span, (routed,)), graph, matches)[0] if routed else ():
        signature = scramble(signature + set_hashes(row, scramble(token), len(matches)))
    return signature


def _equal_pairs(first: Bits, second: Bits) -> tuple[Ints, Ints]:
    """The places of the values that both have. `np.intersect1d` sorts stably, which is much slower."""
    both = np.concatenate([first, second])
    order = both.argsort()
    later = (~changes(both.take(order))).nonzero()[0]
    one, other = order.take(later - 1), order.take(later)
    return np.minimum(one, other), np.maximum(one, other) - len(first)


def _simplify(identity: Bits, variant: Ints, cubes: Cubes, branching: Sequence[int]) -> tuple[Ints, Cubes]:
    """Unite pairs of rows that differ only in one rule being on or off.

    `identity` includes the hash of the row's cube. Returns the rows that are left, with their cubes.
    Most of a sentence's edits don't touch a given triple, so few are left.
    """
    rows = np.arange(len(identity))
    hashes = literal_hashes(np.arange(cubes.shape[1])[:, None], np.array([-1, 1], np.int8))
    freed = []
    for rule in reversed(branching):
        sign = cubes[:, rule].take(variant.take(rows))
        on, off = (sign > 0).nonzero()[0], (sign < 0).nonzero()[0]
        if not len(on) or not len(off):
            continue
        off_hash, on_hash = hashes[rule]
        rest = identity.take(on) - on_hash
        kept, gone = _equal_pairs(rest, identity.take(off) - off_hash)
        identity[on.take(kept)] = rest.take(kept)
        freed.append((rule, rows.take(on.take(kept))))
        rows, identity = np.delete(rows, off.take(gone)), np.delete(identity, off.take(gone))
    merged = cubes.take(variant.take(rows), axis=0)
    position = np.full(len(variant), -1)
    position[rows] = np.arange(len(rows))
    for rule, free in freed:
        left = position.take(free)
        merged[left[left >= 0], rule] = 0
    return rows, merged
