"""What each rule did, with a random sample of its triples or edits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from polars import col

from ruledsl.ablation.selection import LoadedRules
from ruledsl.authoring.effects import effects
from ruledsl.compiler import ir
from ruledsl.compiler.ir import SLOTS
from ruledsl.engine.triples import Triples
from ruledsl.evaluation.errors import credit_errors
from ruledsl.evaluation.evaluation import RuleScore, score
from ruledsl.evaluation.gold.gold import LABELLED_SCHEMA, Gold
from ruledsl.evaluation.modes import distinct_triples, judge
from ruledsl.render.html.sources import RuleSources
from ruledsl.render.html.trees import Drawing, DrawnWord, draw, locate, roles_of, words

# A page shows about this many examples, in groups of at most GROUP.
EXAMPLES = 150
GROUP = 4


class TriplePool(NamedTuple):
    """Triples of one corpus. With `triples`, the column `row` is their place in it."""

    gold: Gold
    rows: pl.DataFrame
    triples: Triples | None = None


@dataclass(frozen=True)
class SampledTriple:
    """A triple or an edit, with its sentence and its drawing."""

    corpus: str
    sentence_id: str
    slots: tuple[str, ...]
    words: list[DrawnWord]
    tree: Drawing | None
    credit: float | None  # CaRB's, where it is partial
    labelled: list[tuple[str, ...]]  # beside a wrong triple, the first labels of its sentence
    labels: int
    error: dict[str, Any]  # for a missed or wrong triple, its row of `Evaluation.errors`


@dataclass(frozen=True)
class TripleSample:
    """Some of `total` triples of one kind."""

    kind: str  # right, partial, wrong, missed, or the action of an edit
    total: int
    examples: list[SampledTriple]


@dataclass(frozen=True)
class RuleEvidence:
    """What a page shows of one rule."""

    name: str
    action: str
    source: str
    scores: list[RuleScore]  # this and `edits` have an entry for each corpus
    edits: list[int]
    groups: list[TripleSample]

    @property
    def noun(self) -> str:
        """What one of its edits is called."""
        return {"attach": "attachment", "set": "assignment"}.get(self.action, self.action)


def group_size(rules: LoadedRules | None) -> int:
    extracting = sum(rules.ruleset.extracts) if rules else 0
    return min(GROUP, max(1, EXAMPLES // (2 * extracting or 1)))


def gather(
    rules: LoadedRules,
    golds: Sequence[Gold],
    modes: Sequence[str],
    wanted: Sequence[str],
    size: int,
    seed: int,
) -> dict[str, RuleEvidence]:
    """Run `rules` together, and describe those that are `wanted`, in that order."""
    ruleset = rules.ruleset
    if not wanted:
        return {}
    extracted, scores = [], []
    edited: dict[str, list[TriplePool]] = {name: [] for name in wanted}
    for gold, mode in zip(golds, modes, strict=True):
        triples = ruleset.extract(gold.corpus)
        scores.append(score(ruleset.rules, triples.frame, gold, mode).rules)
        extracted.append(TriplePool(gold, triples.frame.with_row_index("row"), triples))
        for outcome in ruleset.run(gold.corpus) if not all(ruleset.extracts) else ():
            if isinstance(outcome.rule.action, ir.Extract):
                break
            if outcome.rule.name.text in edited:
                edits = effects(outcome.rule, outcome.graph, outcome.made())
                edited[outcome.rule.name.text].append(
                    TriplePool(gold, edits.frame.with_row_index("row"), edits)
                )
    found, sources = {}, RuleSources(rules.program)
    for name in wanted:
        rule = ruleset.rules[ruleset.names.index(name)]
        action = rule.kind
        if action == "extract":
            own = col("rules").list.contains(name)
            # As in the rule's score, its triples are credited as if no other rule had given any.
            pools = [
                pool._replace(rows=credited(pool.rows.filter(own), pool.gold, mode))
                for pool, mode in zip(extracted, modes, strict=True)
            ]
            groups = by_credit(pools, size, seed)
        else:
            # One edit shows what a rule does, and the reader has no say in a bundled file's.
            groups = [sample(action, edited[name], int(not rules.program.is_library(rule.span)), seed)]
        counts = [len(pool.rows) for pool in edited[name]]
        source = sources.of(rule)
        found[name] = RuleEvidence(name, action, source, [each[name] for each in scores], counts, groups)
    return found


def credited(triples: pl.DataFrame, gold: Gold, mode: str) -> pl.DataFrame:
    """Add each triple's `credit` towards precision, and a `key` that equal triples share."""
    if mode != "carb":
        key, hit = judge(triples, gold, mode)
        return triples.with_columns(key=key, credit=(hit >= 0).astype(float))
    names = LABELLED_SCHEMA.names()
    lacking = credit_errors(distinct_triples(triples), gold).filter(error="wrong").select(*names, "credit")
    joined = triples.join(lacking, on=names, how="left", maintain_order="left")
    return joined.with_columns(col("credit").fill_null(1), key=pl.struct(names))


def by_credit(pools: Sequence[TriplePool], size: int, seed: int) -> list[TripleSample]:
    """The right, the partly right and the wrong triples, where there are any. Equal ones count once."""
    credit = col("credit")
    kinds = {"right": credit == 1, "partial": credit.is_between(0, 1, "none"), "wrong": credit == 0}
    once = col("key").is_first_distinct()
    groups = (
        sample(kind, [pool._replace(rows=pool.rows.filter(test & once)) for pool in pools], size, seed)
        for kind, test in kinds.items()
    )
    return [group for group in groups if group.total]


def sample(kind: str, pools: Sequence[TriplePool], size: int, seed: int) -> TripleSample:
    """Up to `size` rows, every row of every corpus being as likely as any other."""
    starts = np.cumsum([0, *(len(pool.rows) for pool in pools)])
    total = int(starts[-1])
    drawn = np.sort(np.random.default_rng([seed, total]).choice(total, min(size, total), replace=False))
    homes = starts.searchsorted(drawn, "right") - 1
    examples = [
        _example(kind, pools[home], pools[home].rows.row(int(row - starts[home]), named=True))
        for home, row in zip(homes, drawn, strict=True)
    ]
    return TripleSample(kind, total, examples)


def _example(kind: str, pool: TriplePool, row: dict[str, Any]) -> SampledTriple:
    corpus, sentence = pool.gold.corpus, row["sentence_index"]
    slots = tuple(row[slot] for slot in SLOTS)
    if pool.triples:
        tokens = [pool.triples.tokens(row["row"], slot) for slot in range(3)]
    else:
        tokens = locate(corpus, sentence, slots)
    roles = roles_of(tokens)
    labelled = pool.gold.triples.filter(col("sentence_index") == sentence).select(SLOTS)
    return SampledTriple(
        pool.gold.name,
        corpus.sentences["sentence_id"][sentence],
        slots,
        words(corpus, sentence, roles),
        draw(corpus, sentence, roles, slots[1] if kind in ("link", "attach") else None),
        row["credit"] if 0 < row.get("credit", 0) < 1 else None,
        labelled.head(GROUP).rows(),
        len(labelled),
        row if "cause" in row else {},
    )
