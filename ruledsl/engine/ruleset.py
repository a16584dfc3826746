"""Compiled rules, and the order in which they run."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ruledsl.arrays import NO_INTS, Bools, Ints
from ruledsl.compiler import ir
from ruledsl.corpus import referents
from ruledsl.corpus.batching import BATCH_WORDS, split
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.skipping import Invalid
from ruledsl.engine.cells import render
from ruledsl.engine.dividing import in_parts
from ruledsl.engine.edits import apply_edits
from ruledsl.engine.matching.budget import claim
from ruledsl.engine.matching.entity_types import dictionaries
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.overrides import covered
from ruledsl.engine.rewrites import Refuse, RefusedEdit, sentence_starts
from ruledsl.engine.slots import fill_fields, fill_slots, only_node, sentences_of
from ruledsl.engine.triples import FieldCells, Triples, collect
from ruledsl.errors import RuledslWarning
from ruledsl.lazy import lazy
from ruledsl.syntax.ast import NEXT
from ruledsl.syntax.source import Span


class Outcome(NamedTuple):
    """What one rule matched in the graph that it saw. `suppressed` has a mask for each overriding rule.

    `refused` says which sentences get no edit of the rule's stage, and why.
    """

    rule: ir.Rule
    graph: Graph
    matches: Matches
    suppressed: dict[int, Bools]
    refused: Sequence[RefusedEdit] = ()

    def survivors(self) -> Matches:
        if not self.suppressed:
            return self.matches
        return self.matches.take((~np.logical_or.reduce(list(self.suppressed.values()))).nonzero()[0])

    def made(self, matches: Matches | None = None) -> Matches:
        """Those of some matches, by default the survivors, whose action is not refused."""
        matches = self.survivors() if matches is None else matches
        if not self.refused:
            return matches
        barred = np.concatenate([each.sentences for each in self.refused])
        own = sentence_starts(self.graph, matches.columns[0])
        return matches.take(np.isin(own, barred, invert=True).nonzero()[0])


class MutedRule(ir.Rule):
    """An `extract` rule below the least confidence asked for. It still overrides, but adds no triple."""


class RuleSet:
    """Rules that have no blocking error. A rule goes by its index in `rules`."""

    def __init__(self, rules: Sequence[ir.Rule]) -> None:
        self.rules = tuple(rules)
        self.names = tuple(rule.name.text for rule in rules)
        self.matchers = [Matcher(rule.premise, rule.name.text) for rule in rules]
        self.extracts = [isinstance(rule.action, ir.Extract) for rule in rules]
        self.muted = {rule.name.text for rule in rules if isinstance(rule, MutedRule)}
        index = {name: i for i, name in enumerate(self.names)}
        self.overriders: list[list[int]] = [[] for _ in rules]
        for i, rule in enumerate(rules):
            for name in {name.text for name in rule.overrides} & index.keys():
                self.overriders[index[name]].append(i)
        # Names break ties, so that the order of rules in a file shows nowhere in the output.
        order = sorted(range(len(rules)), key=lambda i: (rules[i].stage, self.names[i]))
        self.stages = [list(stage) for _, stage in groupby(order, lambda i: rules[i].stage)]
        self._refused: set[frozenset[Span]] = set()
        # Dictionaries are read now, so that a fault shows before any parsing, and workers get them.
        if self.entities:
            dictionaries(self.entities)

    @lazy
    def _parts(self) -> list[ir.Part]:
        return list(ir.reachable(*self.rules))

    @lazy
    def attributes(self) -> frozenset[str]:
        """The node attributes that the rules read."""
        tested = {name.text for part in self._parts for name in ir.attributes(part)}
        lemmas = any(isinstance(part, ir.Capture) and part.lemma for part in self._parts)
        tested.update(referents.ATTRIBUTES if self._has_referents else ())
        return frozenset([*tested, *["lemma"] * lemmas, *["ent"] * bool(self.entities)])

    @lazy
    def entities(self) -> ir.Entities | None:
        """The program's entity types and dictionaries, if any of these rules tests a type."""
        return next((part.entities for part in self._parts if isinstance(part, ir.Mention)), None)

    @lazy
    def crosses_sentences(self) -> bool:
        """Whether a match may have nodes in several sentences."""
        return any(isinstance(part, ir.Distance) and part.crosses_sentences for part in self._parts)

    @lazy
    def spans_documents(self) -> bool:
        """Whether a sentence's triples may depend on the rest of its document, as its mentions do."""
        slots = (slot for part in self._parts if isinstance(part, ir.Extract) for slot in part.slots)
        refers = any(isinstance(item, ir.Referent) for slot in slots for item in slot)
        return self.crosses_sentences or bool(self.entities) or refers

    @lazy
    def _has_referents(self) -> bool:
        return any(isinstance(part, ir.Referent) for part in self._parts)

    @property
    def reads_documents(self) -> bool:
        """As `spans_documents`, but the fields count too."""
        return self.spans_documents or self._has_referents

    @lazy
    def _word_order(self) -> bool:
        return any(isinstance(e, ir.Edge) and e.labels and NEXT in e.labels.values.words for e in self._parts)

    @lazy
    def _path_labels(self) -> list[str]:
        """The definitions that are steps of a `path`, which tells its edges apart by their labels."""
        paths = (rule.premise for rule in self.rules if rule.premise.simple_path)
        return sorted({call.predicate.key for path in paths for call in ir.find(path, ir.Call)})

    def context(self, corpus: Corpus, sentences: Ints) -> Ints:
        """These sentences, which are in order, with any others that their matches may depend on."""
        if not self.spans_documents:
            return sentences
        return np.isin(corpus.document, corpus.document.take(sentences)).nonzero()[0]

    def first_graph(self, corpus: Corpus) -> Graph:
        graph = Graph.of(corpus, self._word_order)
        return graph.link(NO_INTS, NO_INTS, NO_INTS, self._path_labels) if self._path_labels else graph

    def outcome(self, index: int, graph: Graph, found: Mapping[int, Matches]) -> Outcome:
        """A rule's matches among `found`, and what the other matches there suppress."""
        matches = found[index]
        suppressed = {
            other: covered(graph, matches, found[other], self.matchers[other])
            for other in self.overriders[index]
            if len(matches) and len(found[other])
        }
        return Outcome(self.rules[index], graph, matches, suppressed)

    def edit(
        self, stage: Sequence[int], graph: Graph, found: Mapping[int, Matches], refuse: Refuse = None
    ) -> tuple[Graph, list[Outcome]]:
        """The graph after a stage of edits, and its rules' outcomes.

        The edits that can't be made go to `refuse`, or get a warning.
        """
        outcomes, refused = [self.outcome(i, graph, found) for i in stage], list[RefusedEdit]()
        graph = apply_edits(
            graph, [(each.rule.action, each.survivors()) for each in outcomes], refused.append
        )
        for each in refused:
            (refuse or self._warn)(each)
        return graph, [each._replace(refused=refused) for each in outcomes]

    def _warn(self, refused: RefusedEdit) -> None:
        if refused.places not in self._refused:
            self._refused.add(refused.places)
            note = "such a sentence gets no edit of this kind and priority"
            warnings.warn(f"{refused}; {note}", RuledslWarning, stacklevel=1)

    def rewrite(self, corpus: Corpus, refuse: Refuse = None) -> Graph:
        """The graph after all the edits."""
        graph, found = self.first_graph(corpus), dict[int, Matches]()
        needed = {other for i, each in enumerate(self.overriders) if not self.extracts[i] for other in each}
        for stage in self.stages:
            found.update((i, self.matchers[i](graph)) for i in stage if i in needed or not self.extracts[i])
            if not self.extracts[stage[0]]:
                graph, _ = self.edit(stage, graph, found, refuse)
        return graph

    def run(self, corpus: Corpus, edits: bool = True) -> Iterator[Outcome]:
        """Every rule's outcome in running order, the `extract` rules last; without `edits`, only theirs."""
        graph = self.first_graph(corpus)
        found: dict[int, Matches] = {}
        waiting: list[tuple[int, Graph]] = []
        for stage in self.stages:
            found.update((i, self.matchers[i](graph)) for i in stage)
            if self.extracts[stage[0]]:
                # A rule of lower priority may yet override these.
                waiting += [(i, graph) for i in stage]
            else:
                graph, outcomes = self.edit(stage, graph, found)
                if edits:
                    yield from outcomes
                del outcomes  # They hold the old graph.
        yield from (self.outcome(i, seen, found) for i, seen in waiting)

    @lazy
    def field_names(self) -> tuple[str, ...]:
        """The further columns that the slots call for, then the rules' fields in the order written."""
        actions = [(rule.premise, rule.action) for rule in self.rules if isinstance(rule.action, ir.Extract)]
        typed = any(
            only_node(slot) in premise.mention_variables
            for premise, each in actions
            for slot in each.slots[::2]
        )
        about = [*["id", "type"] * typed, *["sentence_id"] * self.crosses_sentences]
        named = (name.text for _, action in actions for name, _ in action.fields)
        return (*(f"{slot}_{part}" for slot in ir.SLOTS[::2] for part in about), *dict.fromkeys(named))

    @lazy
    def confidences(self) -> dict[str, float]:
        return {rule.name.text: rule.confidence for rule in self.rules if rule.confidence is not None}

    def extract(self, corpus: Corpus) -> Triples:
        return self.triples(corpus, self.run(corpus, edits=False))

    def triples(self, corpus: Corpus, outcomes: Iterable[Outcome]) -> Triples:
        """The triples of some outcomes, which are in running order."""
        names, slots, fields, sentences = [], [], [], [NO_INTS]
        words = 0
        for outcome in outcomes:
            matches, action = outcome.survivors(), outcome.rule.action
            if len(matches) and isinstance(action, ir.Extract):
                names.append(outcome.rule.name.text)
                slots.append((len(matches), fill_slots(action, outcome.graph, matches)))
                fields.append((len(matches), fill_fields(action, outcome.graph, matches, self.field_names)))
                words += sum(len(item.row) for slot in (*slots[-1][1], *fields[-1][1]) for item in slot)
                claim(words)
                sentences.append(sentences_of(action.slots, outcome.graph, matches))
        rule, width = np.arange(len(names)).repeat([size for size, _ in slots]), len(self.field_names)
        named = FieldCells(self.field_names, render(corpus, fields, width)) if width else None
        triples = collect(corpus, render(corpus, slots), np.concatenate(sentences), rule, names, named)
        if self.muted:
            kept = np.array([not self.muted.issuperset(each) for each in triples.rule_sets], bool)
            at = kept.take(triples.rule_set)
            triples = replace(
                triples, sentence=triples.sentence[at], row=triples.row[at], rule_set=triples.rule_set[at]
            )
        if not (rated := self.confidences):
            return triples
        # Rules that agree have read the same parse, so they are no independent evidence.
        best = [max((rated[n] for n in each if n in rated), default=None) for each in triples.rule_sets]
        return replace(triples, confidences=best)

    def extract_all(self, corpora: Iterable[Corpus], invalid: Invalid | None = None) -> Iterator[Triples]:
        """The triples of each corpus, found by whichever workers there are. A large one comes in parts.

        A sentence that passes a limit by itself goes to `invalid`, or with None is an error.
        """
        for corpus, fields in in_parts(
            self._without_corpus, corpora, invalid, self.spans_documents, parallel=True
        ):
            yield Triples(corpus, **fields)

    def outcomes(self, name: str, corpora: Iterable[Corpus], invalid: Invalid) -> Iterator[Outcome]:
        """One `extract` rule's outcome in each corpus, divided as in `extract_all`."""

        def find(corpus: Corpus) -> Outcome:
            return next(each for each in self.run(corpus, edits=False) if each.rule.name.text == name)

        return (outcome for _, outcome in in_parts(find, corpora, invalid, self.spans_documents))

    def frame(self, corpus: Corpus) -> pl.DataFrame:
        """`extract(corpus).frame`, found by whichever workers there are."""
        frames, first = [], 0
        for triples in self.extract_all(part for _, part in split(corpus, BATCH_WORDS // 2)):
            frames.append(triples.frame.with_columns(triples.frame["sentence_index"] + first))
            first += len(triples.corpus)
        return pl.concat(frames)

    def _without_corpus(self, corpus: Corpus) -> dict[str, Any]:
        """What a worker sends back: the attributes of the triples, less their corpus."""
        return {name: value for name, value in vars(self.extract(corpus)).items() if name != "corpus"}
