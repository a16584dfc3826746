"""All that a rule set does with one sentence, as plain data."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np

from ruledsl.authoring.effects import Triple, effects
from ruledsl.authoring.history import Change, History, Picture, arcs
from ruledsl.authoring.misses import Inquiry, Miss
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.ruleset import RuleSet
from ruledsl.syntax import ast


@dataclass(frozen=True)
class Node:
    """A node goes by the number of its head token, from 1. `head` is 0 for a root.

    `links` are the (label, head) of its other incoming edges.
    """

    id: int
    text: str
    tokens: list[int]
    head: int
    dep: str
    lemma: str
    pos: str
    tag: str
    feats: str
    ent: str
    links: list[tuple[str, int]]
    dropped: bool


@dataclass(frozen=True)
class Stage:
    """The links, drops or merges of one priority: each rule's edits, and the graph that they leave."""

    priority: int
    action: str
    edits: dict[str, list[Triple]]
    graph: list[Node]


@dataclass(frozen=True)
class Match:
    """`nodes` has each name's node, or None; a path's nodes are named 1, 2, ..."""

    nodes: dict[str, int | None]
    triples: list[Triple]
    overridden_by: list[str]


@dataclass(frozen=True)
class Verdict:
    """One rule's matches, or its `miss`. It saw the graph after the first `stage` stages."""

    rule: str
    file: str
    line: int
    priority: int
    action: str
    stage: int
    matches: list[Match]
    rejected: list[Miss]
    miss: Miss | None

    def __str__(self) -> str:
        if self.miss:
            return f"{self.rule} fails at `{self.miss.piece}`: {self.miss.reason}"
        return f"{self.rule} has {len(self.matches)} match{'es' * (len(self.matches) != 1)}"


@dataclass(frozen=True)
class Explanation:
    sentence: str
    source: str
    sentence_id: str
    parser: str | None
    parse: list[Node]
    stages: list[Stage]
    rules: list[Verdict]
    triples: list[Triple]

    def __repr__(self) -> str:
        return "\n  ".join([self.sentence, *map(str, self.rules), *map(str, self.triples)])

    def __getitem__(self, rule: str) -> Verdict:
        return {verdict.rule: verdict for verdict in self.rules}[rule]

    def graph_seen(self, verdict: Verdict) -> list[Node]:
        return self.stages[verdict.stage - 1].graph if verdict.stage else self.parse

    def to_json(self) -> dict[str, object]:
        return asdict(self)


def explain_sentence(ruleset: RuleSet, corpus: Corpus, chosen: list[int] | None = None) -> Explanation:
    """Run all rules on a corpus of one sentence, and give a verdict on the chosen ones, in running order."""
    history = History(ruleset, corpus)
    order = [i for stage in ruleset.stages for i in sorted(stage) if chosen is None or i in chosen]
    about = corpus.sentences.row(0, named=True)
    return Explanation(
        about["sentence"],
        about["source"],
        about["sentence_id"],
        corpus.parser,
        _nodes(history.parse),
        [_stage(ruleset, history, change) for change in history.changes],
        [_verdict(ruleset, history, index) for index in order],
        ruleset.extract(corpus).texts(),
    )


def _action(rule: ast.Rule) -> str:
    return type(rule.action).__name__.lower()


def _nodes(picture: Picture) -> list[Node]:
    graph, node_of = picture.graph, picture.node_of
    tokens: dict[int, list[int]] = {node: [] for node in sorted(node_of)}
    for token, node in enumerate(node_of):
        tokens[node].append(token + 1)
    incoming: dict[int, dict[tuple[str, int], None]] = {node: {} for node in tokens}
    for head, label, dependent in [*arcs(graph.parse), *arcs(graph.added)]:
        if node_of[head] != node_of[dependent]:
            incoming[node_of[dependent]][label, node_of[head] + 1] = None
    nodes = []
    for node, members in tokens.items():
        above = int(graph.corpus.head[node])
        head = 0 if above < 0 else node_of[above] + 1
        dep, lemma, pos, tag, feats, ent = (
            picture.value(name, node) for name in ("dep", "lemma", "pos", "tag", "feats", "ent")
        )
        links = [link for link in incoming[node] if link != (dep, head)]
        text, dropped = picture.texts[node], picture.dropped(node)
        nodes.append(Node(node + 1, text, members, head, dep, lemma, pos, tag, feats, ent, links, dropped))
    return nodes


def _stage(ruleset: RuleSet, history: History, change: Change) -> Stage:
    outcomes = [history.outcomes[ruleset.names.index(name)] for name in change.names]
    edits = {
        each.rule.name.text: effects(each.rule, each.graph, each.survivors()).texts() for each in outcomes
    }
    return Stage(change.rules[0].priority, _action(change.rules[0]), edits, _nodes(change.after))


def _verdict(ruleset: RuleSet, history: History, index: int) -> Verdict:
    rule, graph, found, suppressed = history.outcomes[index]
    names = found.names or [str(number) for number in range(1, len(found.columns) + 1)]
    matches = []
    for row in np.lexsort(found.columns[::-1]):
        nodes = {
            name: int(column[row]) + 1 or None for name, column in zip(names, found.columns, strict=True)
        }
        matches.append(
            Match(
                {name: node for name, node in nodes.items() if node or found.names},
                effects(rule, graph, found.take(np.array([row]))).texts(),
                [ruleset.names[other] for other, mask in suppressed.items() if mask[row]],
            )
        )
    inquiry = Inquiry(history, rule, ruleset.matchers[index])
    return Verdict(
        rule.name.text,
        rule.span.source.name,
        rule.span.line,
        rule.priority,
        _action(rule),
        len(history.before(rule)),
        matches,
        list(inquiry.rejections()) if matches else [],
        None if matches else inquiry.miss(),
    )
