"""Candidate rules from the missed triples, with their matches and the triples that those would give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl

from ruledsl.arrays import Bools, Ints
from ruledsl.compiler.ir import SLOTS
from ruledsl.engine.cells import render
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.slots import fill_slots
from ruledsl.evaluation.benchie import wordings
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.evaluation.gold.openie import in_full
from ruledsl.evaluation.gold.wording import folded, trimmed
from ruledsl.syntax import ast
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.drafts import Draft, Slots, action_of, matcher_of, path_of
from ruledsl.synthesis.induction.seeds import Case, Item, Reach, Skeleton, seed_of
from ruledsl.synthesis.induction.sentences import Sentences
from ruledsl.synthesis.induction.shapes import PhraseShape, best_shape
from ruledsl.synthesis.induction.word_lists import WordLists, shortenings

LONGEST_PATH = 10
LONGEST_RULE = 6  # the edges that are left after transparent nouns and conjuncts
SUPPORT = 2  # the sentences that a path must be seen in, before it is tried on others
MOST_CANDIDATES = 1_000
# Labels that parsers confuse, or that join their words in the same way.
_POOLS = (
    ("compound", "nmod", "amod", "npadvmod", "advmod"),
    ("nsubj", "nsubjpass", "nsubj:pass"),
    ("prep", "agent"),
    ("acl", "relcl", "acl:relcl", "advcl"),
    ("dobj", "obj", "attr"),
    ("ccomp", "xcomp"),
)


@dataclass(eq=False)
class CandidatePath:
    """A path with its matches. `slots` has an entry for each training set: None with too few cases."""

    skeleton: Skeleton
    slots: list[Slots | None]
    matches: Matches
    first_row: dict[Slots, int]  # where the matches' triples start in the table of all


def cases_of(gold: Gold, mode: str, graphs: Mapping[int, Graph]) -> list[Case]:
    labels = wordings(gold)
    if "wordings" in gold.triples.columns:
        labels = labels.with_columns(pl.Series(s, list(map(in_full, labels[s])), pl.String) for s in SLOTS)
    literal = mode in ("carb", "benchie")
    folds = [labels.select(folded(pl.col(s)))[s] if literal else trimmed(labels[s]) for s in SLOTS]
    reach = Reach(LONGEST_PATH, (0, 0 if mode == "arguments" else 1, 0), articles=literal)
    texts = {priority: Sentences(graph) for priority, graph in graphs.items()}
    cases = []
    for (sentence, label, *slots), *fold in zip(
        labels.select("sentence_index", "fact", *SLOTS).rows(), *folds, strict=True
    ):
        places = [
            next(iter(texts.values())).places(sentence, *pair) for pair in zip(slots, fold, strict=True)
        ]
        for priority, text in texts.items():
            if seed := seed_of(text, priority, places, reach):
                cases.append(Case(seed, sentence, slots[1], label))
    return cases


def usable(cases: Sequence[Case], mode: str, lists: WordLists, nouns: list[str | None]) -> list[Case]:
    """The cases that a rule could get right, each on all the paths that lead to it."""
    # With partial credit, a slot that no shape gives exactly may still be near enough.
    lenient = mode in ("head", "carb")
    return [
        case._replace(seed=seed)
        for case in cases
        if lenient or (_single(case.seed.slots[0]) and _single(case.seed.slots[2]))
        for seed in shortenings(case.seed, lists, nouns)
        if seed.skeleton.length <= LONGEST_RULE
    ]


def _single(slot: Mapping[Item, object] | None) -> bool:
    return slot is not None and len(slot) == 1


def candidates_of(
    cases: Sequence[Case],
    graphs: Mapping[int, Graph],
    training: Bools,
    mode: str,
    lists: WordLists,
    barred: Sequence[Bools],
) -> tuple[list[CandidatePath], pl.DataFrame]:
    """The candidates and all their triples. `training` has a row of marked sentences for each set.

    `barred` marks the tokens that no set allows as subject, and as object.
    """
    marks = training.tolist()
    # A label counts once here, however many paths it has.
    once = {
        (c.seed.skeleton.priority, c.seed.nodes[0], c.seed.nodes[c.seed.skeleton.length]): c for c in cases
    }
    usual = {
        priority: [
            _argument_shapes(
                [case for key, case in once.items() if mark[case.sentence] and key[0] == priority], None
            )
            for mark in marks
        ]
        for priority in graphs
    }
    candidates, tables, sentences, size = [], [], [np.empty(0, np.intp)], 0
    for skeleton, own in _skeletons(cases, graphs):
        graph, slots = graphs[skeleton.priority], list[Slots | None]()
        for mark, shapes in zip(marks, usual[skeleton.priority], strict=True):
            seen = [case for case in own if mark[case.sentence]]
            enough = len({case.sentence for case in seen}) >= SUPPORT
            slots.append(_slots(skeleton, seen, shapes, mode) if enough else None)
        matches = matcher_of(path_of(skeleton, lists))(graph)
        matches = matches.take((~barred[0].take(matches["s"]) & ~barred[1].take(matches["o"])).nonzero()[0])
        candidates.append(CandidatePath(skeleton, slots, matches, {}))
        for each in filter(None, dict.fromkeys(slots)):
            candidates[-1].first_row[each] = size
            tables.append((len(matches), fill_slots(action_of(Draft(skeleton, each)), graph, matches)))
            sentences.append(graph.sentence.take(matches["s"]))
            size += len(matches)
    cells = render(next(iter(graphs.values())).corpus, tables)
    texts = {name: cells.series(3 * np.arange(size) + slot) for slot, name in enumerate(SLOTS)}
    index: Ints = np.concatenate(sentences)
    return candidates, pl.DataFrame({"sentence_index": index, **texts})


def _skeletons(cases: Sequence[Case], graphs: Mapping[int, Graph]) -> Iterator[tuple[Skeleton, list[Case]]]:
    """Each path as it was seen and with its labels pooled, the commonest first."""
    present = set(next(iter(graphs.values())).parse.labels.strings)
    pools = {label: [each for each in pool if each in present] for pool in _POOLS for label in pool}

    @cache
    def pooled(edge: ast.Edge) -> ast.Edge:
        [label] = trees.texts(edge.labels)
        return (
            replace(edge, labels=trees.words(pools[label])) if label in pools and label in present else edge
        )

    groups: dict[Skeleton, list[Case]] = {}
    for case in cases:
        skeleton = case.seed.skeleton
        for each in dict.fromkeys([skeleton, skeleton._replace(edges=tuple(map(pooled, skeleton.edges)))]):
            groups.setdefault(each, []).append(case)
    support = Counter({skeleton: len({case.sentence for case in own}) for skeleton, own in groups.items()})
    for skeleton, count in support.most_common(MOST_CANDIDATES):
        if count > SUPPORT:
            yield skeleton, groups[skeleton]


def _argument_shapes(cases: Sequence[Case], usual: Sequence[PhraseShape] | None) -> list[PhraseShape]:
    """The shapes of subject and object. One case is no reason to depart from the `usual` ones."""
    shapes = []
    for end, slot in enumerate((0, 2)):
        fits = [
            fit for case in cases if _single(own := case.seed.slots[slot]) and own for fit in own.values()
        ]
        starts = [PhraseShape(), PhraseShape(without=True)] if usual is None else [usual[end]]
        shapes.append(best_shape(fits, starts, margin=1 if usual is None else 2))
    return shapes


def _slots(skeleton: Skeleton, cases: Sequence[Case], usual: Sequence[PhraseShape], mode: str) -> Slots:
    subject, object_ = _argument_shapes(cases, usual)
    return ((Item(0), subject),), _relation(skeleton, cases, mode), ((Item(skeleton.length), object_),)


def _relation(skeleton: Skeleton, cases: Sequence[Case], mode: str) -> tuple[tuple[Item, PhraseShape], ...]:
    """The nodes that most labels take their relation from, or the text that most of them have."""
    worded = [slot for case in cases if (slot := case.seed.slots[1]) is not None]
    # A word that is its own lemma speaks for both forms.
    forms = Counter(tuple(item._replace(lemma=False) for item in slot) for slot in worded)
    items, count = forms.most_common(1)[0] if forms else ((), 0)
    text, repeats = Counter(case.relation for case in cases).most_common(1)[0]
    if mode == "arguments" and skeleton.length > 1 and 2 * repeats <= len(cases):
        # The relation is not scored and the labels don't agree on a text, so a word of the path says most.
        if not items or min(item.node for item in items) < 0:
            return ((Item(skeleton.length // 2), PhraseShape()),)
    elif repeats > count:
        return ((Item(-1, text=text), PhraseShape()),)
    alike = [list(slot.items()) for slot in worded if tuple(i._replace(lemma=False) for i in slot) == items]
    return tuple(
        (
            item._replace(lemma=4 * sum(slot[i][0].lemma for slot in alike) > len(alike)),
            best_shape((slot[i][1] for slot in alike), [PhraseShape()]),
        )
        for i, item in enumerate(items)
    )
