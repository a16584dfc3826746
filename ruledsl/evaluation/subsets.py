"""The score of any subset of the rules, from one round of matching."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from ruledsl.activity import Progress
from ruledsl.arrays import Bits, Bools, Ints
from ruledsl.engine.ruleset import RuleSet
from ruledsl.engine.subsets.conditions import Formulas, unpack
from ruledsl.engine.subsets.provenance import Provenance, trace
from ruledsl.evaluation.carb import Pairing
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.gold.ids import ID_SLOTS
from ruledsl.evaluation.modes import PARTIAL_MODES, judge, mode_for, numbered_triples
from ruledsl.evaluation.tally import Tally
from ruledsl.lazy import lazy


class SubsetScorer:
    """Scores subsets of the rules: the rows of a table with a column for each rule.

    Rules beyond the last column are always on. A subset can be scored if its choice of link, drop and merge
    rules, and of the rules that override those, is that of a row of `subsets`. The score equals a run of that
    subset alone.
    """

    def __init__(
        self, ruleset: RuleSet, gold: Gold, mode: str | None, subsets: Bools, progress: Progress | None = None
    ) -> None:
        self._rules, self._gold, self._mode = len(ruleset.rules), gold, mode_for(gold, mode)
        self._fields = [*(ID_SLOTS.values() if self._mode == "ids" else ()), *gold.fields]
        self.provenance = trace(ruleset, gold.corpus, widened(subsets, self._rules), progress, self._fields)
        self._scores = (
            _PartialCredit(self.provenance, gold)
            if self._mode == "carb"
            else _WholeCredit(self.provenance, gold, self._mode)
        )

    def totals(self, subsets: Bools, sentences: Bools | None = None) -> Tally:
        """A tally with an entry for each subset, over all sentences or the marked ones."""
        return self._scores.totals(widened(subsets, self._rules), sentences)

    def around(self, centres: Bools, sentences: Bools | None = None) -> Tally | None:
        """`totals` in [centre, 1 + rule], as in `Formulas.count_around`. None with partial credit."""
        if isinstance(self._scores, _PartialCredit):
            return None
        return self._scores.tally(partial(self._around, self._scores.formulas, centres), sentences)

    def _around(self, formulas: Formulas, centres: Bools, *weights: Ints) -> list[Ints]:
        counts = formulas.count_around(widened(centres, self._rules), *weights)
        return [each[:, : 1 + centres.shape[1]] for each in counts]

    def by_sentence(self, subsets: Bools) -> Tally:
        """A tally with a row for each subset and a column for each sentence."""
        return self._scores.by_sentence(widened(subsets, self._rules))

    @lazy
    def _texts(self) -> tuple[pl.DataFrame, Formulas]:
        return _by_text(self.provenance)

    @lazy
    def _rows(self) -> Formulas:
        return Formulas(self.provenance.triple, self.provenance.cubes, len(self.provenance.triples))

    def same_triples(self, subsets: Bools) -> Bools:
        """Which subsets give the triples of the first, word for word."""
        triples, formulas = self.provenance.triples, self._rows
        holds = unpack(formulas.bits(widened(subsets, self._rules)), len(subsets))
        # Comparing texts is slow, and only matters in sentences where the subsets give different rows.
        sentence = triples["sentence_index"].to_numpy()
        varying = sentence[(holds != holds[:, :1]).any(axis=1).take(formulas.of_item)]
        rows = (np.isin(sentence, varying) & holds.any(axis=1).take(formulas.of_item)).nonzero()[0]
        if not len(rows):
            return np.ones(len(subsets), bool)
        distinct = pl.struct(*LABELLED_SCHEMA, *self._fields).rank("dense")
        text = triples[rows].select(distinct).to_series().to_numpy()
        given = np.zeros((text.max() + 1, len(subsets)), np.uint8)
        np.bitwise_or.at(given, text, holds.take(formulas.of_item.take(rows), axis=0))
        same: Bools = (given == given[:, :1]).all(axis=0)
        return same

    def rewords(self, subsets: Bools) -> Bools:
        """Which subsets give a triple of the full set in other words that the match mode can't tell apart."""
        if self._mode not in PARTIAL_MODES:
            return np.zeros(len(subsets), bool)
        reworded = self._rewordings.astype(np.intp)
        return self._texts[1].count(widened(subsets, self._rules), reworded)[0] > 0

    def rewords_around(self, centres: Bools) -> Bools:
        """`rewords` in [centre, 1 + rule], as in `around`."""
        if self._mode not in PARTIAL_MODES:
            return np.zeros((len(centres), 1 + centres.shape[1]), bool)
        return self._around(self._texts[1], centres, self._rewordings.astype(np.intp))[0] > 0

    @lazy
    def _rewordings(self) -> Bools:
        triples, formulas = self._texts
        key = judge(triples, self._gold, self._mode).key
        in_full = formulas.bits(np.ones((1, self._rules), bool)).any(axis=1).take(formulas.of_item)
        reworded: Bools = np.isin(key, key[in_full]) & ~in_full
        return reworded


def widened(subsets: Bools, rules: int) -> Bools:
    """Subsets with further columns, up to `rules`, for rules that are in them all."""
    missing = rules - subsets.shape[1]
    return np.pad(subsets, ((0, 0), (0, missing)), constant_values=True) if missing else subsets


def _by_text(provenance: Provenance) -> tuple[pl.DataFrame, Formulas]:
    """The distinct triples, and the subsets that give each."""
    triples, item = numbered_triples(provenance.triples)
    return triples, Formulas(item.take(provenance.triple), provenance.cubes, len(triples))


class _WholeCredit:
    """The modes in which an extraction is right or wrong whatever else is extracted."""

    def __init__(self, provenance: Provenance, gold: Gold, mode: str) -> None:
        key, hit = judge(provenance.triples, gold, mode)
        size = int(key.max(initial=-1)) + 1
        self.formulas = Formulas(key.take(provenance.triple), provenance.cubes, size)
        self._sentence, self._hit = np.zeros(size, np.intp), np.zeros(size, bool)
        self._sentence[key] = provenance.triples["sentence_index"].to_numpy()
        if mode == "ids":
            # A fact counts where its label does, whichever sentences gave it.
            self._sentence = gold.corpus.document_starts.take(gold.corpus.document.take(self._sentence))
        self._hit[key] = hit >= 0
        self._gold = np.bincount(gold.triples["sentence_index"].to_numpy(), minlength=len(gold.corpus))

    def totals(self, subsets: Bools, sentences: Bools | None) -> Tally:
        return self.tally(partial(self.formulas.count, subsets), sentences)

    def tally(self, count: Callable[[Ints, Ints], list[Ints]], sentences: Bools | None) -> Tally:
        counted = np.ones(len(self._gold), np.intp) if sentences is None else sentences.astype(np.intp)
        weight = counted.take(self._sentence)
        extracted, correct = count(weight, weight * self._hit)
        return Tally(np.asarray(self._gold @ counted), extracted, correct, correct)

    def by_sentence(self, subsets: Bools) -> Tally:
        bits = self.formulas.bits(subsets)
        keys = bits.any(axis=1).take(self.formulas.of_item).nonzero()[0]
        holds = unpack(bits.take(self.formulas.of_item.take(keys), axis=0), len(subsets)).T.astype(bool)
        sentence, hit = self._sentence.take(keys), self._hit.take(keys)

        def count(table: Bools) -> Ints:
            rows = [np.bincount(sentence[row], minlength=len(self._gold)) for row in table]
            return np.array(rows, np.intp).reshape(len(table), len(self._gold))

        correct = count(holds & hit)
        return Tally(self._gold, count(holds), correct, correct)


class _PartialCredit:
    """CaRB's partial credit."""

    def __init__(self, provenance: Provenance, gold: Gold) -> None:
        triples, self.formulas = _by_text(provenance)
        self._pairing, self._sentences = Pairing(triples, gold), len(gold.corpus)

    def _present(self, subsets: Bools) -> Callable[[slice], Bits]:
        return lambda block: self.formulas.bits(subsets[block]).take(self.formulas.of_item, axis=0)

    def totals(self, subsets: Bools, sentences: Bools | None) -> Tally:
        return self._pairing.totals(len(subsets), self._present(subsets), sentences)

    def by_sentence(self, subsets: Bools) -> Tally:
        return self._pairing.tally(len(subsets), self._present(subsets), np.arange(self._sentences))
