"""Matching in memory."""

import json
import statistics

import spacy
from harness import agree, show, timed
from patterns import SETS
from peers import udapi_loops
from timings import workloads
from timings.bench import output
from udapi.core.document import Document

import ruledsl
from ruledsl.corpus.batching import concatenate
from ruledsl.corpus.tokens import doc_batches

MILLION = 1_000_000


def compare(title, path, peer):
    """`peer` has each premise's count and seconds. A first search also builds the indexes of its labels."""
    firsts, rows = {premise: [] for premise in peer}, []
    for _ in range(3):
        corpus = ruledsl.read(path)
        # Loading, on both sides, includes the columns and knowing each word's head and children.
        for name in ("lemma", "pos", "dep", "feats", "misc"):
            _ = corpus.column(name).counts
        _ = corpus.sentence_field("other_rows").codes
        ruledsl.search("x[form=a] >_ y", corpus)
        for premise, times in firsts.items():
            times.append(timed(ruledsl.search, premise, corpus, runs=1)[0])
    for premise, (count, theirs) in peer.items():
        again, ours = timed(ruledsl.search, premise, corpus, runs=7)
        agree(premise, len(ours), count)
        rows.append((premise, count, statistics.median(firsts[premise]), again, theirs))
    rows.append(("all", *(sum(row[i] for row in rows) for i in range(1, 5))))
    lines = [
        (
            name,
            count,
            *(f"{s * 1000:.1f}" for s in (first, again, theirs)),
            f"{theirs / first:.0f}x",
            f"{theirs / again:.0f}x",
        )
        for name, count, first, again, theirs in rows
    ]
    show(title, [("premise", "matches", "first ms", "again ms", "peer ms", "first", "again"), *lines])


def against_udapi(bench):
    path = bench.treebank(MILLION)
    nodes = list(Document(str(path)).nodes)
    for title, loops in ("Paths", udapi_loops.PATHS), ("The twelve patterns", udapi_loops.TWELVE):
        runs = {premise: timed(loop, nodes) for premise, loop in loops.items()}
        peer = {premise: (len(found), seconds) for premise, (seconds, found) in runs.items()}
        compare(f"{title} on a million words, against udapi", path, peer)


def queries_against_udapi(bench):
    """What treebank queries and edits ask, on the same trees."""
    path = bench.treebank(MILLION)
    nodes = list(Document(str(path)).nodes)
    for node in nodes:
        _ = node.feats["Number"], node.misc["SpaceAfter"]  # udapi splits these on first use.
    runs = {premise: timed(loop, nodes) for premise, loop in udapi_loops.QUERIES.items()}
    peer = {premise: (len(found), seconds) for premise, (seconds, found) in runs.items()}
    compare("Treebank queries on a million words, against udapi", path, peer)
    rows = []
    for rule, loop in udapi_loops.EDITS.items():
        nodes, corpus = list(Document(str(path)).nodes), ruledsl.read(path)
        theirs = timed(loop, nodes, runs=1)[0]
        ours, graph = timed(ruledsl.loads(f"rule edit: {rule}").ruleset.rewrite, corpus, runs=7)
        heads = corpus.word_ids(graph.heads).tolist()
        edited = zip(heads, graph.column("dep").strings(), graph.column("Number").strings(), strict=True)
        wanted = ((node.parent.ord, node.deprel, node.feats["Number"]) for node in nodes)
        agree(f"words that differ after {rule}", sum(a != b for a, b in zip(edited, wanted, strict=True)), 0)
        rows.append((rule, f"{1000 * ours:.1f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.0f}x"))
    show("Edits on a million words, against udapi", [("rule", "ms", "peer ms", "speed"), *rows])


def against_treesearch(bench):
    if not bench.treesearch:
        return print("\nNo --treesearch was given, so it is not compared.")
    for name, path in ("twelve", bench.treebank(MILLION)), ("others", bench.prose(MILLION)):
        results = json.loads(output(*bench.peer("match", name, path)))
        peer = {premise: result for (premise, _, _), result in zip(SETS[name], results, strict=True)}
        compare(f"The {name} on {path.name}, against treesearch", path, peer)


def facts_against_parsing(bench):
    nlp, rules, lines = (
        spacy.load("en_core_web_sm"),
        ruledsl.load("std:facts"),
        workloads.sentences(bench.data),
    )
    parsing, docs = timed(lambda: list(nlp.pipe(lines)), runs=1)
    corpora = [concatenate(list(doc_batches(docs, "prose"))) for _ in range(3)]
    bulk = timed(lambda: rules.extract(corpora.pop()).to_polars())[0]
    few = lines[:: len(lines) // 300]
    parsing_each, docs = timed(lambda: [nlp(line) for line in few])
    each = timed(lambda: [rules.extract(doc).tuples() for doc in docs])[0]
    rows = [
        (f"{len(lines):,} sentences at once", bulk, parsing),
        ("one sentence, from its Doc", each / len(few), parsing_each / len(few)),
    ]
    lines = [
        (name, f"{ours * 1000:.1f}", f"{theirs * 1000:.1f}", f"{ours / theirs:.1%}")
        for name, ours, theirs in rows
    ]
    show("std:facts on parsed text", [("input", "rules ms", "spaCy ms", "share"), *lines])
