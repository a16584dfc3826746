"""From labels by id to finished rules, each with its counts, its confidence and an example."""

from __future__ import annotations

import textwrap

import numpy as np
import polars as pl

from ruledsl.activity import Progress
from ruledsl.arrays import Bools, Ints
from ruledsl.compiler import ir
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.ruleset import RuleSet
from ruledsl.evaluation.evaluation import score
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.units import units_of
from ruledsl.syntax.printer import print_file
from ruledsl.synthesis.induction.entity_types import usable_mentions
from ruledsl.synthesis.induction.guards import EVIDENCE, NEGATION, guard_for
from ruledsl.synthesis.induction.search import FOLDS
from ruledsl.synthesis.induction.suggestions import Suggestion, Suggestions
from ruledsl.synthesis.induction.writing import rule_text
from ruledsl.synthesis.relations.covering import PairLabels
from ruledsl.synthesis.relations.features import feature_table
from ruledsl.synthesis.relations.learning import LearnedRule, ListedFeature, ListLearner
from ruledsl.synthesis.relations.pairs import MentionPairs, pairs_of
from ruledsl.synthesis.relations.writing import RelationAdditions

# Rules exclude each other if at most this share of the facts has another between the same two ids.
_SHARED = 0.1
_WIDTH = 98


def suggest_relations(
    program: Program, ruleset: RuleSet, gold: Gold, seed: int, floor: float, progress: Progress | None = None
) -> Suggestions:
    """A decision list for the facts that `ruleset` misses. `floor` is the least precision worth having."""
    corpus, found = gold.corpus, ruleset.frame(gold.corpus)
    before = score((), found, gold, "ids")
    pairs = pairs_of(gold, usable_mentions(program, corpus))
    labelled, guard = pairs.stated(gold.triples, corpus), guard_for(corpus, NEGATION)
    blocked = guard.blocked(Graph.of(corpus)).take(pairs.mentions.head)
    denied = blocked.take(pairs.subject) | blocked.take(pairs.object)
    guarded = not _overruled(denied, labelled.any(axis=1).take(pairs.group))
    fits = pairs.fitting() & ~(denied & guarded)[:, None]
    labels = PairLabels(pairs.group, fits, labelled, pairs.stated(found, corpus), _exclusive(pairs, labelled))
    learner = ListLearner(*feature_table(pairs, corpus), labels, pairs, _shuffled_units(corpus, seed))
    learned, validated = learner.learn(before, floor, progress)
    if not learned:
        return Suggestions("", (), before, before, validated)

    # The features are those of the parse, so the rules run before any edit.
    edits = [rule.priority + 1 for rule in ruleset.rules if not isinstance(rule.action, ir.Extract)]
    additions = RelationAdditions(program, corpus, pairs, guard, guarded)
    added = additions.add_all(learned, max([0, *edits]))
    after = score((), additions.after(ruleset).frame(corpus), gold, "ids")
    rules = tuple(
        Suggestion(
            rule.name.text,
            rule_text(_notes(own, pairs, corpus), rule, None),
            None,
            own.gain,
            own.extracted,
            own.correct,
        )
        for own, rule in zip(learned, added, strict=True)
    )
    lists = (test.words for rule in learned for test, _ in rule.tests if isinstance(test, ListedFeature))
    words = len(set[str]().union(*lists))
    title = (
        f"Suggested from {gold.name}, the best rule first. Rules: {len(rules):,}. Different words in their "
        f"lists: {words:,}. F1 is {validated:.3f} under {FOLDS}-fold cross-validation by document (seed "
        f"{seed}), which also gives the confidences. A rule's counts are what it adds to the rules above it, "
        "on the documents that it was fitted to."
    ) + " The rules have no guard: facts are labelled in negated sentences too." * (not guarded)
    texts = print_file(textwrap.wrap(title, _WIDTH)), *(each.text for each in rules), additions.shared_text()
    return Suggestions("\n".join(filter(None, texts)), rules, before, after, validated)


def _overruled(denied: Bools, related: Bools) -> bool:
    """Whether pairs under a negation are labelled at least half as often as the others."""
    count = related[denied].sum()
    return bool(count >= EVIDENCE and 2 * count >= related.mean() * denied.sum())


def _exclusive(pairs: MentionPairs, labelled: Bools) -> Ints | None:
    """Each group's reverse, if one fact between two ids speaks against any other."""
    reverse, count = pairs.reverses(), labelled.sum(axis=1)
    both = count + count.take(reverse) * (reverse != np.arange(len(reverse)))
    return reverse if count[both > 1].sum() <= _SHARED * count.sum() else None


def _shuffled_units(corpus: Corpus, seed: int) -> Ints:
    """A random number for each document. Copies share one, or they would vouch for each other."""
    (units,) = units_of([corpus.sentences["sentence"]], [pl.Series(corpus.document)])
    units = np.unique(np.maximum.reduceat(units, corpus.document_starts[:-1]), return_inverse=True)[1]
    return np.random.default_rng(seed).permutation(int(units.max()) + 1).take(units)


def _notes(rule: LearnedRule, pairs: MentionPairs, corpus: Corpus) -> list[str]:
    """The example is a comment, because a sentence alone lacks its document's mentions."""
    notes = [f"F1 {rule.gain:+.3f}: {rule.extracted:,} more facts, {rule.correct:,} correct."]
    if rule.correct:
        ends = np.stack([pairs.subject.take(rule.hits), pairs.object.take(rule.hits)])
        sentences = corpus.sentence.take(pairs.mentions.first.take(ends))
        best = np.diff(corpus.starts).take(sentences).sum(axis=0).argmin()
        text = " … ".join(corpus.sentences["sentence"].gather(np.unique(sentences[:, best])))
        s, o = corpus.texts(pairs.mentions.first.take(ends[:, best]), pairs.mentions.last.take(ends[:, best]))
        notes += textwrap.wrap(f"For example: {text}", _WIDTH, max_lines=3, placeholder=" …")
        notes.append(f"gives {s} | {pairs.relations[rule.relation]} | {o}")
    return notes
