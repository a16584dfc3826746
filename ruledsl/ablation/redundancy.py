"""Why rules add nothing: they never fire, others shadow them, or others do their work."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from ruledsl.ablation.datasets import Dataset, Redundancy, stacked, without
from ruledsl.ablation.design import Tested
from ruledsl.ablation.firing import Firing, sentences_of
from ruledsl.arrays import NO_INTS, Bits, Bools, Floats, scramble
from ruledsl.compiler import ir
from ruledsl.engine.rewrites import edit_keys
from ruledsl.engine.ruleset import Outcome, RuleSet
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.modes import judge
from ruledsl.syntax.labels import spellings


class RuleRedundancy:
    """The redundancy test of extraction rules, from their matches. See `Firing` for the arguments."""

    def __init__(self, ruleset: RuleSet, gold: Gold, mode: str, fired: Bools, subsets: Bools) -> None:
        self.ruleset, self.gold, self.mode = ruleset, gold, mode
        self.firing = Firing(ruleset, gold.corpus, fired, subsets)

    def redundancy(self, tested: Tested, unchanged: bool) -> Redundancy | None:
        active = [rule for rule in tested if rule not in self.firing.idle]
        if not active:
            shadows = [found for rule in tested if (found := self.firing.idle[rule]) is not None]
            if not shadows:
                return Redundancy("never fires")
            return Redundancy("shadowed", tuple(sorted(set().union(*shadows) - set(tested))))
        if not unchanged:
            return None
        covers = [self._covers(rule, tested) for rule in active]
        because_of = set().union(*covers) if all(covers) else set()
        if not all(map(self._only_extracts, tested)):
            rerun = self._rerun(tested)
            if rerun is None:
                return None
            because_of = because_of or rerun
        sentences = np.unique(np.concatenate([sentences_of(self.firing.outcomes[rule]) for rule in active]))
        return Redundancy("redundant", tuple(sorted(because_of)), sentences) if because_of else None

    def _only_extracts(self, rule: int) -> bool:
        return self.ruleset.extracts[rule] and not self.ruleset.rules[rule].overrides

    def _covers(self, rule: int, absent: Sequence[int]) -> list[int]:
        """The rules that each do all of this one's work, or else those that share it out, if any do."""
        if self.ruleset.extracts[rule]:
            own, works = self._triples.get(rule, NO_INTS), self._triples
            others = {other: work for other, work in works.items() if other not in absent}
        else:
            # A rule of lower priority may only find this work to do once this rule is gone.
            outcome = self.firing.outcomes[rule]
            edits = [i for i in self.firing.branching if i not in absent]
            others = {
                other: edits_of(found)
                for other, found in self.firing.run(edits, self.gold.corpus).items()
                if type(found.rule.action) is type(outcome.rule.action)
            }
            own = edits_of(outcome)
        done = {other: np.isin(own, work) for other, work in others.items()}
        if not len(own) or not np.any(list(done.values()), axis=0).all():
            return []
        return [other for other, part in done.items() if part.all()] or [
            other for other, part in done.items() if part.any()
        ]

    @cached_property
    def _frame(self) -> pl.DataFrame:
        return self.ruleset.extract(self.gold.corpus).frame

    @cached_property
    def _triples(self) -> dict[int, Bits]:
        """Each rule's triples in the full set, as keys that are equal where the match mode says so."""
        keys = self._keys(self._frame)
        rows = self._frame.select("rules", key=keys).explode("rules").group_by("rules").agg("key")
        return {self.ruleset.names.index(name): np.array(keys, np.uint64) for name, keys in rows.iter_rows()}

    def _keys(self, triples: pl.DataFrame) -> pl.Series:
        if self.mode == "carb":
            return triples.select(LABELLED_SCHEMA.names()).hash_rows()
        return pl.Series(judge(triples, self.gold, self.mode).key)

    def _rerun(self, absent: Sequence[int]) -> set[int] | None:
        """None if the triples differ without these rules; else who still gives those that lose a source."""
        rest = RuleSet([rule for i, rule in enumerate(self.ruleset.rules) if i not in absent])
        # A sentence in which none of these rules matches is not affected by them.
        sentences = np.unique(np.concatenate([sentences_of(self.firing.outcomes[rule]) for rule in absent]))
        sentences = self.ruleset.context(self.gold.corpus, sentences)
        before = self._frame.filter(np.isin(self._frame["sentence_index"].to_numpy(), sentences))
        after = rest.extract(self.gold.corpus.take(sentences)).frame
        after = after.with_columns(sentence_index=sentences.take(after["sentence_index"].to_numpy()))
        both = pl.concat([before, after], how="diagonal_relaxed")
        both = both.select("rules", key=self._keys(both))
        before, after = both[: len(before)].explode("rules"), both[len(before) :].explode("rules")
        if not before["key"].unique().sort().equals(after["key"].unique().sort()):
            return None
        weakened = before.join(after, on=["key", "rules"], how="anti")
        return set(
            map(self.ruleset.names.index, after.join(weakened, on="key", how="semi")["rules"].unique())
        )


def edits_of(outcome: Outcome) -> Bits:
    """A key for each edge that a rule adds, each value that it sets, or each node that it drops or merges."""
    action, matches = outcome.rule.action, outcome.made()
    if isinstance(action, ir.Set | ir.Attach):
        return edit_keys(outcome.graph, action, matches)
    if isinstance(action, ir.Link):
        head, dependent = matches[action.head.text], matches[action.dependent.text]
        label = int.from_bytes(min(spellings(action.label)).encode()) % (2**61 - 1)
        keys = scramble(scramble(head + label) + dependent.astype(np.uint64))
        return keys.compress((head >= 0) & (dependent >= 0))
    names = (action.variable,) if isinstance(action, ir.Drop) else getattr(action, "variables", ())
    nodes = np.concatenate([matches[name.text] for name in names] or matches.columns)
    return nodes.compress(nodes >= 0).astype(np.uint64)


class ScoreRedundancy:
    """The redundancy test of rules that are known only by their scores.

    A set never fires if it changes no count by itself, beside any one rule or beside all. It is redundant if
    it changes some count by itself, but none beside all the others.
    """

    def __init__(self, dataset: Dataset, rules: int) -> None:
        self.dataset, self.rules = dataset, rules

    def _counts(self, subsets: Bools) -> Floats:
        return stacked(self.dataset.scorer(subsets, lambda done, total: None).by_sentence(subsets)).round(9)

    def redundancy(self, tested: Tested, unchanged: bool) -> Redundancy | None:
        if not unchanged:
            return None
        others = [rule for rule in range(self.rules) if rule not in tested]
        contexts: list[Iterable[int]] = [(), *((rule,) for rule in others)]
        absent = ~without(self.rules, contexts)
        counts = self._counts(np.concatenate([absent | ~without(self.rules, [tested]), absent]))
        changed = (counts[: len(absent)] != counts[len(absent) :]).any(axis=2)
        if not changed.any():
            return Redundancy("never fires")
        if not changed[0].any():
            return None
        settled = dict(zip(others, ~changed[1:, changed[0]], strict=True))
        covers = [rule for rule, part in settled.items() if part.all()]
        covers = covers or [rule for rule, part in settled.items() if part.any()]
        return Redundancy("redundant", tuple(covers), changed[0].nonzero()[0])
