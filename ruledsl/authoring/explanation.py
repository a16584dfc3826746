"""All that a rule set does with one sentence, as plain data."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from ruledsl.authoring.definitions import as_rules, calls, definition_names, places
from ruledsl.authoring.effects import Triple, effects
from ruledsl.authoring.history import EditStage, GraphText, RunHistory
from ruledsl.authoring.misses import Miss, MissFinder
from ruledsl.compiler import ir
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.definitions import relation
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.walks import View
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import LimitError


@dataclass(frozen=True)
class GraphNode:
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
class ExplainedStage:
    """The edits of one kind and priority: each rule's edits, and the graph that they leave.

    `refused` says which sentences get none of them, and why.
    """

    priority: int
    action: str
    edits: dict[str, list[Triple]]
    graph: list[GraphNode]
    refused: list[str]


@dataclass(frozen=True)
class ExplainedMatch:
    """`nodes` has each name's node, or None; a path's nodes are named 1, 2, ..."""

    nodes: dict[str, int | None]
    triples: list[Triple]
    overridden_by: list[str]


@dataclass(frozen=True)
class ExplainedRule:
    """One rule's matches, or its `miss`. It saw the graph after the first `stage` stages.

    A definition's clause has the `action` "def". `text` is the whole lines of either, up to the examples.
    """

    rule: str
    file: str
    line: int
    priority: int
    action: str
    stage: int
    matches: list[ExplainedMatch]
    rejected: list[Miss]
    miss: Miss | None
    text: str

    def __str__(self) -> str:
        if self.miss:
            return f"{self.rule} fails at `{self.miss.piece}`: {self.miss.reason}"
        return f"{self.rule} has {len(self.matches)} match{'es' * (len(self.matches) != 1)}"


@dataclass(frozen=True)
class ExplainedDefinition:
    """The nodes, or pairs, that a definition `holds` of after `stage` stages; None if they pass a limit.

    `caller` is the first rule that sees it so. A `complete` graph, for a negation or a phrase, also has the
    dropped and merged words. One that is asked for by name has no caller, and has its `clauses`.
    """

    name: str
    file: str
    line: int
    stage: int
    complete: bool
    holds: list[tuple[int, ...]] | None
    caller: str | None
    direct: bool  # whether a rule calls it, and not just another definition
    private: bool
    clauses: list[ExplainedRule] = field(default_factory=list)

    def __str__(self) -> str:
        count = len(self.holds or ())
        return f"{self.name} holds {count} time{'s' * (count != 1)}"


@dataclass(frozen=True)
class Explanation:
    sentence: str
    source: str
    sentence_id: str
    parser: str | None
    parse: list[GraphNode]
    stages: list[ExplainedStage]
    definitions: list[ExplainedDefinition]
    rules: list[ExplainedRule]
    triples: list[Triple]

    def __repr__(self) -> str:
        asked = (each for each in self.definitions if each.clauses)
        return "\n  ".join([self.sentence, *map(str, [*self.rules, *asked, *self.triples])])

    def __getitem__(self, rule: str) -> ExplainedRule:
        return {each.rule: each for each in self.rules}[rule]

    def graph_seen(self, reader: ExplainedRule | ExplainedDefinition) -> list[GraphNode]:
        return self.stages[reader.stage - 1].graph if reader.stage else self.parse

    def to_json(self) -> dict[str, object]:
        return asdict(self)


def explain_sentence(
    program: Program,
    ruleset: RuleSet,
    corpus: Corpus,
    chosen: Collection[ir.Rule | ir.Definition] | None = None,
) -> Explanation:
    """Run all rules on one sentence or document, and explain the chosen ones, in running order."""
    asked = [each for each in dict.fromkeys(chosen or ()) if isinstance(each, ir.Definition)]
    explainer = _Explainer(program, ruleset, corpus, asked)
    order = [
        i for stage in ruleset.stages for i in sorted(stage) if chosen is None or ruleset.rules[i] in chosen
    ]
    about = corpus.sentences.row(0, named=True)
    return Explanation(
        " ".join(corpus.sentences["sentence"]),
        about["source"],
        about["sentence_id"],
        corpus.parser,
        explainer.nodes(explainer.history.parse),
        list(map(explainer.stage, explainer.history.stages)),
        [*map(explainer.definition, asked), *explainer.called([ruleset.rules[i] for i in order], asked)],
        list(map(explainer.rule, order)),
        ruleset.extract(corpus).texts(),
    )


class _Explainer:
    def __init__(
        self, program: Program, ruleset: RuleSet, corpus: Corpus, asked: Sequence[ir.Definition]
    ) -> None:
        self.ruleset = ruleset
        # As a rule, a definition that no rule calls still gets the word-order edges that it may need.
        self.history = RunHistory(RuleSet([*as_rules(program, asked), *ruleset.rules]), corpus)
        self.outcomes = {outcome.rule.name.text: outcome for outcome in self.history.outcomes}
        self.names = definition_names(program)
        self.table = ir.Definitions(dict(program.definitions))
        symbols = program.names.symbols.values()
        self.private = {program.names.key(each) for each in symbols if each.private}

    def nodes(self, text: GraphText) -> list[GraphNode]:
        graph, node_of = text.graph, text.node_of
        tokens: dict[int, list[int]] = {node: [] for node in sorted(node_of)}
        for token, node in enumerate(node_of):
            tokens[node].append(token + 1)
        incoming: dict[int, dict[tuple[str, int], None]] = {node: {} for node in tokens}
        for head, label, dependent in [*self.history.arcs(graph.parse), *self.history.arcs(graph.added)]:
            if node_of[head] != node_of[dependent]:
                incoming[node_of[dependent]][label, node_of[head] + 1] = None
        nodes = []
        for node, members in tokens.items():
            above = int(graph.heads[node])
            head = 0 if above < 0 else node_of[above] + 1
            dep, lemma, pos, tag, feats, ent = (
                text.value(name, node) for name in ("dep", "lemma", "pos", "tag", "feats", "ent")
            )
            links = [link for link in incoming[node] if link != (dep, head)]
            form, dropped = text.texts[node], text.dropped(node)
            nodes.append(
                GraphNode(node + 1, form, members, head, dep, lemma, pos, tag, feats, ent, links, dropped)
            )
        return nodes

    def stage(self, stage: EditStage) -> ExplainedStage:
        first, outcomes = stage.rules[0], [self.outcomes[name] for name in stage.names]
        edits = {
            each.rule.name.text: effects(each.rule, each.graph, each.made()).texts() for each in outcomes
        }
        causes = [each.message for each in outcomes[0].refused]
        return ExplainedStage(first.priority, first.kind, edits, self.nodes(stage.after), causes)

    def rule(self, index: int) -> ExplainedRule:
        rule, graph, found, suppressed, _ = outcome = self.outcomes[self.ruleset.names[index]]
        matches = [
            ExplainedMatch(
                nodes,
                effects(rule, graph, outcome.made(found.take(np.array([row])))).texts(),
                [
                    self.history.outcomes[other].rule.name.text
                    for other, mask in suppressed.items()
                    if mask[row]
                ],
            )
            for row, nodes in _in_order(found)
        ]
        return self._explained(rule, rule.name.text, self.history.stages_before(rule), matches)

    def _explained(
        self, statement: ir.Rule | ir.Clause, name: str, stage: int, matches: list[ExplainedMatch]
    ) -> ExplainedRule:
        finder, span = MissFinder(self.history, stage, statement.premise, self.names), statement.span
        rule = statement if isinstance(statement, ir.Rule) else None
        end = (rule.action if rule else statement.premise).span.end
        return ExplainedRule(
            name,
            span.source.name,
            span.line,
            rule.priority if rule else 0,
            rule.kind if rule else "def",
            stage,
            matches,
            finder.rejections() if matches else [],
            None if matches else finder.miss(),
            span.source.text[span.start - span.column + 1 : end],
        )

    def definition(self, definition: ir.Definition) -> ExplainedDefinition:
        """A definition and each of its clauses, after all edits."""
        stage, clauses = len(self.history.stages), []
        for clause in definition.clauses:
            found = Matcher(clause.premise, definition.name)(self.history.after(stage).graph)
            matches = [ExplainedMatch(nodes, [], []) for _, nodes in _in_order(found)]
            clauses.append(self._explained(clause, self.names[definition], stage, matches))
        return replace(self._holding(definition, stage, False, None, True), clauses=clauses)

    def called(
        self, rules: Sequence[ir.Rule], asked: Sequence[ir.Definition]
    ) -> Iterator[ExplainedDefinition]:
        """The definitions that these call, directly or not, once for each different result."""
        last = len(self.history.stages)
        pending: list[tuple[ir.Rule | ir.Clause, int, bool, str, bool]] = [
            *((rule, self.history.stages_before(rule), False, rule.name.text, True) for rule in rules),
            *((clause, last, False, self.names[each], True) for each in asked for clause in each.clauses),
        ]
        seen = {(each, last, False) for each in asked}
        found: dict[ir.Definition, list[ExplainedDefinition]] = {}
        for statement, stage, within_complete, caller, direct in pending:
            hides = self.history.after(stage).graph.hides_tokens
            for predicate, complete in calls(statement, within_complete):
                if (key := (predicate.definition, stage, complete and hides)) not in seen:
                    seen.add(key)
                    pending += ((clause, stage, key[2], caller, False) for clause in key[0].clauses)
                    new, known = self._holding(*key, caller, direct), found.setdefault(key[0], [])
                    known += [new] * all(new.holds != old.holds for old in known)
        return (each for definition in self.names for each in found.get(definition, ()))

    def _holding(
        self, definition: ir.Definition, stage: int, complete: bool, caller: str | None, direct: bool
    ) -> ExplainedDefinition:
        graph, span = self.history.after(stage).graph, definition.clauses[0].span
        try:
            pairs = relation(
                ir.Predicate(definition.key, self.table), View.of(graph, complete)
            ).pairs.tolist()
            holds = [
                tuple(node + 1 for node in divmod(pair, graph.size))[: places(definition)] for pair in pairs
            ]
        except LimitError:  # The rules themselves never needed it.
            holds = None
        name, private = self.names[definition], definition.key in self.private
        return ExplainedDefinition(
            name, span.source.name, span.line, stage, complete, holds, caller, direct, private
        )


def _in_order(found: Matches) -> Iterator[tuple[int, dict[str, int | None]]]:
    """Each row, with its nodes by name."""
    names = found.names or [str(number) for number in range(1, len(found.columns) + 1)]
    for row in np.lexsort(found.columns[::-1]).tolist():
        nodes = {
            name: int(column[row]) + 1 or None for name, column in zip(names, found.columns, strict=True)
        }
        yield row, {name: node for name, node in nodes.items() if node or found.names}
