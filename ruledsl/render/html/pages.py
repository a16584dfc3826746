"""The pages of `evaluate`, `significance` and `select`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from ruledsl.ablation.advice import Advice
from ruledsl.ablation.chi_square import THIN
from ruledsl.ablation.intervals import FEWEST_DIFFERING
from ruledsl.ablation.results import RuleTest, Significance
from ruledsl.ablation.selection import LoadedRules, ScoredSet, Selection
from ruledsl.evaluation.evaluation import Evaluation
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.files import StrPath
from ruledsl.render.html import charts
from ruledsl.render.html.evidence import (
    GROUP,
    TriplePool,
    TripleSample,
    by_credit,
    credited,
    gather,
    group_size,
    sample,
)
from ruledsl.render.html.templating import write_page
from ruledsl.render.text import advice, causes, effects
from ruledsl.render.text.prose import metric_name, p_value

# An evaluation has no seed of its own, and its examples are drawn with this one.
SEED = 0
# With more tests than this, only the significant ones get a histogram.
PANELS = 12


def write_evaluation(path: StrPath, result: Evaluation, rules: LoadedRules, golds: Sequence[Gold]) -> None:
    names = rules.ruleset.names
    modes, size = [each.match for each in result.corpora], group_size(rules)
    _write(
        path,
        "evaluation.html",
        _name(rules),
        golds,
        modes,
        SEED,
        result.corpora[0].part,
        result=result,
        evidence=gather(rules, golds, modes, names, size, SEED),
        size=size,
        causes=_causes(result, golds),
        groups=[],
    )


def write_extractions(
    path: StrPath, result: Evaluation, file: StrPath, parts: Sequence[tuple[pl.DataFrame, Gold]]
) -> None:
    """`parts` has each corpus's extractions and labels."""
    golds, pools = [gold for _, gold in parts], []
    for (rows, gold), score in zip(parts, result.corpora, strict=True):
        if score.ranking:
            rows = rows.filter(col("confidence") >= score.ranking.threshold)
        rows = rows.with_columns(rules=pl.lit([], pl.List(pl.String)))
        pools.append(TriplePool(gold, credited(rows, gold, score.match)))
    groups = [group for group in by_credit(pools, GROUP, SEED) if group.kind != "wrong"]
    modes, part = [each.match for each in result.corpora], result.corpora[0].part
    values = {"result": result, "causes": _causes(result, golds), "groups": groups}
    _write(path, "evaluation.html", Path(file).name, golds, modes, SEED, part, **values)


def write_significance(
    path: StrPath,
    result: Significance,
    rules: LoadedRules | None = None,
    golds: Sequence[Gold] = (),
    choice: Selection[Any] | None = None,
) -> None:
    """Without `rules`, the page of given counts or ratios."""
    tests = list({each.rules: each for test in result.tests for each in (test, *test.members)}.values())
    if result.corpora:
        tests.sort(key=lambda test: -sum(each.effect.delta for each in test.corpora if each.effect))
    singles = {test.rules[0]: test for test in tests if len(test.rules) == 1}
    modes, size = [str(each.match) for each in result.corpora], group_size(rules)
    seed = result.options.seed
    _write(
        path,
        "significance.html",
        _name(rules) if rules else "",
        golds,
        modes,
        seed,
        result.options.part,
        result=result,
        tests=tests,
        singles=singles,
        panels=[_panels(tests, corpus) for corpus in range(len(tests[0].corpora))],
        axis=charts.Axis.of(each.effect for test in tests for each in test.corpora if each.effect),
        choice=choice and result.advice and _advised(choice, result.advice),
        evidence=gather(rules, golds, modes, list(singles), size, seed) if rules else {},
        size=size,
    )


def _panels(tests: Sequence[RuleTest], corpus: int) -> tuple[list[list[RuleTest]], list[RuleTest]]:
    """The tests to draw, those with equal figures together, and the tests that are only listed."""
    drawn: dict[str, list[RuleTest]] = {}
    listed = []
    for test in tests:
        if (shift := test.corpora[corpus].shift).test.significant or len(tests) <= PANELS:
            drawn.setdefault(repr(shift), []).append(test)
        else:
            listed.append(test)
    return list(drawn.values()), listed


def _advised(choice: Selection[Any], given: Advice) -> Selection[Any]:
    """The front with the advised set marked, so that a page never recommends two."""
    chosen = ScoredSet(
        tuple(rule for rule in choice.everything.rules if rule not in given.remove), given.after
    )
    front = sorted(dict.fromkeys([*choice.front, chosen]), key=lambda each: each.size)
    return replace(choice, front=tuple(front), recommended=chosen, estimate=None)


def write_selection(path: StrPath, result: Selection[Any], golds: Sequence[Gold], part: str | None) -> None:
    names, kept = result.source.ruleset.names, result.recommended.rules
    size = group_size(result.source)
    left = [name for name in names if name not in kept]
    evidence = gather(result.rules, golds, result.matches, kept, size, result.seed)
    evidence |= gather(result.source, golds, result.matches, left, size, result.seed)
    _write(
        path,
        "selection.html",
        _name(result.source),
        golds,
        result.matches,
        result.seed,
        part,
        choice=result,
        left=left,
        evidence=evidence,
        size=size,
    )


def _causes(result: Evaluation, golds: Sequence[Gold]) -> list[tuple[causes.CauseGroup, TripleSample]]:
    found = []
    for group in causes.groups(result.errors):
        rows = group.rows.partition_by("corpus", as_dict=True)
        pools = [TriplePool(gold, rows[gold.name,]) for gold in golds if (gold.name,) in rows]
        found.append((group, sample(group.error, pools, GROUP, SEED)))
    return found


def _name(rules: LoadedRules) -> str:
    # The page is for sending to others, who have no use for the sender's folders.
    return Path(rules.program.files[-1].source.name).name


def _parsed(gold: Gold) -> bool:
    return bool(gold.corpus.head.max() >= 0)


def _model(gold: Gold) -> str:
    return gold.corpus.parser or ("none (came parsed)" if _parsed(gold) else "none (not parsed)")


def _write(
    path: StrPath,
    template: str,
    name: str,
    golds: Sequence[Gold],
    modes: Sequence[str],
    seed: int,
    part: str | None,
    **values: Any,
) -> None:
    shared = {
        "name": name,
        "golds": golds,
        "models": list(map(_model, golds)),
        "parsed": any(map(_parsed, golds)),
        "modes": modes,
        "seed": seed,
        "part": part,
        "evidence": {},
        "advice": advice,
        "charts": charts,
        "metric_name": metric_name,
        "name_of": effects.name_of,
        "p_value": p_value,
        "THIN": THIN,
        "FEWEST_DIFFERING": FEWEST_DIFFERING,
    }
    write_page(path, template, **shared | values)
