"""Each command's page: what its template is given."""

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
from ruledsl.ablation.results import Significance
from ruledsl.ablation.selection import Candidate
from ruledsl.api.rules import Rules
from ruledsl.api.selection import Selection
from ruledsl.evaluation.evaluation import Evaluation
from ruledsl.evaluation.gold.extractions import place, read_extractions
from ruledsl.evaluation.gold.gold import Gold, rows_in
from ruledsl.files import StrPath
from ruledsl.render.html import charts
from ruledsl.render.html.evidence import GROUP, Group, Pool, by_credit, credited, gather, group_size, sample
from ruledsl.render.html.page import render
from ruledsl.render.text import advice, effects
from ruledsl.render.text.prose import counted, metric_name, p_value

# An evaluation has no seed of its own, and its examples are drawn with this one.
SEED = 0
# The size of the samples that a page has only once.
LONG_GROUP = 3 * GROUP


def evaluation(result: Evaluation, rules: Rules, golds: Sequence[Gold]) -> str:
    modes, size = [each.match for each in result.corpora], group_size(len(rules))
    return _page(
        "evaluation.html",
        _name(rules),
        golds,
        modes,
        SEED,
        result.corpora[0].part,
        result=result,
        evidence=gather(rules, golds, modes, rules.names, size, SEED),
        size=size,
        groups=[_missed(result, golds)],
    )


def extractions(result: Evaluation, file: StrPath, wholes: Sequence[Gold], encoding: str | None) -> str:
    part = result.corpora[0].part
    # A pipe can't be read again, and then the result's own list of errors is all there is.
    table = read_extractions(file, encoding) if Path(file).is_file() else None
    golds, pools = [], []
    for whole, score in zip(wholes, result.corpora, strict=True):
        gold = replace(whole.part(part), name=score.corpus)
        rows = score.errors.filter(error="wrong")
        rows = rows.with_columns(
            credit=col("credit") if score.match == "carb" else 0, key=pl.int_range(pl.len())
        )
        if table is not None:
            own = rows_in(place(table, whole.corpus).drop_nulls("sentence_index"), whole.in_part(part))
            if score.ranking:
                own = own.filter(col("confidence") >= score.ranking.threshold)
            rows = credited(own.with_columns(rules=pl.lit([], pl.List(pl.String))), gold, score.match)
        golds.append(gold)
        pools.append(Pool(gold, rows))
    groups = [*by_credit(pools, LONG_GROUP, SEED), _missed(result, golds)]
    modes = [each.match for each in result.corpora]
    return _page("evaluation.html", Path(file).name, golds, modes, SEED, part, result=result, groups=groups)


def significance(
    result: Significance,
    rules: Rules | None = None,
    golds: Sequence[Gold] = (),
    choice: Selection | None = None,
    part: str | None = None,
) -> str:
    """Without `rules`, the page of given counts or ratios."""
    tests = list({each.rules: each for test in result.tests for each in (test, *test.members)}.values())
    singles = {test.rules[0]: test for test in tests if len(test.rules) == 1}
    modes, size = [str(each.match) for each in result.corpora], group_size(len(singles))
    seed = result.settings.seed
    return _page(
        "significance.html",
        _name(rules) if rules else "",
        golds,
        modes,
        seed,
        part,
        result=result,
        tests=tests,
        singles=singles,
        axis=charts.Axis.of(each.effect for test in tests for each in test.corpora if each.effect),
        choice=choice and result.advice and _advised(choice, result.advice),
        scores_at_all=scores_at_all(result),
        evidence=gather(rules, golds, modes, list(singles), size, seed) if rules else {},
        size=size,
    )


def _advised(choice: Selection, given: Advice) -> Selection:
    """The front with the advised set marked, so that a page never recommends two."""
    chosen = Candidate(
        tuple(rule for rule in choice.everything.rules if rule not in given.remove), given.after
    )
    front = sorted(dict.fromkeys([*choice.front, chosen]), key=lambda each: len(each.rules))
    return replace(choice, front=tuple(front), recommended=chosen, estimate=None)


def scores_at_all(result: Significance) -> bool:
    """Whether some set of the rules is known to find a labelled triple, so that there is a best one."""
    found = [each for test in result.tests for each in test.corpora]
    means = any(each.shift.mean_with or each.shift.mean_without for each in found)
    return means or any(overview.score for overview in result.corpora)


def selection(result: Selection, golds: Sequence[Gold], part: str | None) -> str:
    names, kept, size = result.source.names, result.recommended.rules, group_size(len(result.source))
    left = [name for name in names if name not in kept]
    evidence = gather(result.rules, golds, result.matches, kept, size, result.seed)
    evidence |= gather(result.source, golds, result.matches, left, size, result.seed)
    return _page(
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


def _missed(result: Evaluation, golds: Sequence[Gold]) -> Group:
    pools = [
        Pool(gold, score.errors.filter(error="missed"))
        for gold, score in zip(golds, result.corpora, strict=True)
    ]
    return sample("missed", pools, LONG_GROUP, SEED)


def _name(rules: Rules) -> str:
    # The page is for sending to others, who have no use for the sender's folders.
    return Path(rules.program.files[-1].source.name).name


def _parsed(gold: Gold) -> bool:
    return bool(gold.corpus.head.max() >= 0)


def _model(gold: Gold) -> str:
    return gold.corpus.parser or ("none (came parsed)" if _parsed(gold) else "none (not parsed)")


def _page(
    template: str,
    name: str,
    golds: Sequence[Gold],
    modes: Sequence[str],
    seed: int,
    part: str | None,
    **values: Any,
) -> str:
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
        "counted": counted,
        "metric_name": metric_name,
        "name_of": effects.name_of,
        "p_value": p_value,
        "THIN": THIN,
        "FEWEST_DIFFERING": FEWEST_DIFFERING,
    }
    return render(template, **shared | values)
