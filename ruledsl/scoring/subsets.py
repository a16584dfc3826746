"""The score of any subset of the rules, from one round of matching."""

from __future__ import annotations

import numpy as np

from ruledsl.arrays import Bools, Ints
from ruledsl.corpus.gold import Gold
from ruledsl.extraction.ruleset import RuleSet
from ruledsl.scoring.conditions import Formulas, unpack
from ruledsl.scoring.modes import judge
from ruledsl.scoring.provenance import Progress, trace
from ruledsl.scoring.tally import Tally


class SubsetScorer:
    """Subsets are rows of a table with a column for each rule.

    A subset can be scored if its choice of link, drop and merge rules, and of the rules that
    override those, is that of a row of `subsets`. The score equals a run of that subset alone.
    """

    def __init__(
        self, ruleset: RuleSet, gold: Gold, mode: str | None, subsets: Bools, progress: Progress | None = None
    ) -> None:
        self.provenance = trace(ruleset, gold.corpus, subsets, progress)
        self.judgement = judge(self.provenance.triples, gold, mode)
        key = self.judgement.key
        size = int(key.max(initial=-1)) + 1
        self.formulas = Formulas(key.take(self.provenance.triple), self.provenance.cubes, size)
        self._sentence, self._hit = np.zeros(size, np.intp), np.zeros(size, bool)
        self._sentence[key] = self.provenance.triples["sentence_index"].to_numpy()
        self._hit[key] = self.judgement.hit >= 0
        self._gold = np.bincount(gold.triples["sentence_index"].to_numpy(), minlength=len(gold.corpus))

    def totals(self, subsets: Bools, sentences: Bools | None = None) -> Tally:
        """A tally with an entry for each subset, over all sentences or the marked ones."""
        counted = np.ones(len(self._gold), np.intp) if sentences is None else sentences.astype(np.intp)
        weight = counted.take(self._sentence)
        extracted, correct = self.formulas.count(subsets, weight, weight * self._hit)
        return Tally(np.asarray(self._gold @ counted), extracted, correct, correct)

    def by_sentence(self, subsets: Bools) -> Tally:
        """A tally with a row for each subset and a column for each sentence."""
        bits = self.formulas.bits(subsets)
        keys = bits.any(axis=1).take(self.formulas.of_item).nonzero()[0]
        holds = unpack(bits.take(self.formulas.of_item.take(keys), axis=0), len(subsets)).T.astype(bool)
        sentence, hit = self._sentence.take(keys), self._hit.take(keys)

        def count(table: Bools) -> Ints:
            rows = [np.bincount(sentence[row], minlength=len(self._gold)) for row in table]
            return np.array(rows, np.intp).reshape(len(table), len(self._gold))

        correct = count(holds & hit)
        return Tally(self._gold, count(holds), correct, correct)
