"""An evaluation as text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ruledsl.evaluation.evaluation import CorpusScore, Evaluation, RuleScore, Score
from ruledsl.render.text.prose import figure, table
from ruledsl.render.text.styles import BOLD, RED, YELLOW, paint, safe


def render(result: Evaluation, errors: bool) -> str:
    """Each corpus's figures and rules, and with `errors` its missed and wrong triples."""
    blocks: list[str] = []
    for corpus in result.corpora:
        # Errors come first, so that the figures are what stays on the screen.
        blocks += _errors(corpus) if errors else []
        title = f"{corpus.corpus} ({f'{corpus.part} part, ' if corpus.part else ''}{corpus.match} match)"
        blocks += [_summary(title, corpus) + _ranking(corpus), _rules(corpus)]
    if len(result.corpora) > 1:
        blocks.append(_summary(f"all {len(result.corpora)} corpora", result))
    return "\n\n".join(filter(None, blocks))


def _summary(title: str, score: Score) -> str:
    recalled = f", {_count(score.recalled)} recalled" if isinstance(score.recalled, float) else ""
    counts = f"{score.gold:,} labelled, {score.extracted:,} extracted, {_count(score.correct)} correct"
    return f"{title}: {counts}{recalled}\n  {_figures(score)}"


def _figures(score: Score) -> str:
    return f"ratio {figure(score.ratio)}  precision {figure(score.precision)}  F1 {figure(score.f1)}"


def _count(count: float | None) -> str:
    return f"{count:,.1f}" if isinstance(count, float) else f"{count:,}"


def _ranking(corpus: CorpusScore) -> str:
    if corpus.ranking is None:
        return ""
    whole = corpus.ranking.whole
    return (
        f"  AUC {figure(corpus.ranking.auc)}\n"
        f"  These figures are at confidence {corpus.ranking.threshold:g} or more, the best threshold.\n"
        f"  With all {whole.extracted:,} extractions: {_figures(whole)}"
    )


def _rules(corpus: CorpusScore) -> str:
    rows = [_row(rule) for rule in corpus.rules.values() if rule.extracted is not None]
    header = ("rule", "extracted", "correct", "unique", "ratio", "precision", "F1")
    lines = [table([header, *rows], "<>>>>>>", "  ")] if rows else []
    if others := [f"{rule.rule} ({rule.action})" for rule in corpus.rules.values() if rule.extracted is None]:
        lines.append(f"  These shape the graph for the others: {', '.join(others)}")
    return "\n".join(lines)


def _row(rule: RuleScore) -> tuple[str, ...]:
    counts = map(_count, (rule.extracted, rule.correct, rule.unique))
    return rule.rule, *counts, *map(figure, (rule.ratio, rule.precision, rule.f1))


def _errors(corpus: CorpusScore) -> Iterator[str]:
    for _, group in groupby(corpus.errors.iter_rows(named=True), lambda row: row["sentence_index"]):
        rows = list(group)
        place = paint(f"{corpus.corpus} {rows[0]['sentence_id']}", BOLD)
        title = f"{place}: {safe(rows[0]['sentence'])}"
        yield "\n".join([title, *map(_error, rows)])


def _error(row: dict[str, Any]) -> str:
    note = "equal to another labelled triple" if row.get("repeat") else ", ".join(row["rules"])
    triple = f"{row['subject']} | {row['relation']} | {row['object']}" + (f"  [{note}]" if note else "")
    credit = f" {row['credit']:.2f}" if "credit" in row else ""
    line = paint(f"  {row['error']:6}{credit}  {triple}", RED if row["error"] == "missed" else YELLOW)
    link = "from" if row["error"] == "missed" else "for"
    return line if row.get("partner") is None else f"{line}\n{link:>13}  {safe(row['partner'])}"
