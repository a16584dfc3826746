"""An evaluation as text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import polars as pl

from ruledsl.evaluation.evaluation import CorpusScore, Evaluation, RuleScore, Score
from ruledsl.render.text import causes
from ruledsl.render.text.bidi import has_right_to_left, painted_apart
from ruledsl.render.text.breakdown import breakdown_blocks
from ruledsl.render.text.prose import figure, table
from ruledsl.render.text.styles import BOLD, DIM, RED, YELLOW, paint


def render(result: Evaluation, errors: bool) -> str:
    """Each corpus's figures and rules, with `errors` its missed and wrong triples, and then their causes."""
    blocks: list[str] = []
    listed = result.errors.partition_by("corpus", as_dict=True) if errors else {}
    for corpus in result.corpora:
        # Errors come first, so that the figures are what stays on the screen.
        blocks += _errors(listed[corpus.corpus,]) if (corpus.corpus,) in listed else []
        title = f"{corpus.corpus} ({f'{corpus.part} part, ' if corpus.part else ''}{corpus.match} match)"
        blocks += [_summary(title, corpus) + _ranking(corpus), _rules(corpus)]
        blocks += breakdown_blocks(corpus.breakdown)
    if len(result.corpora) > 1:
        blocks.append(_summary(f"all {len(result.corpora)} corpora", result))
    return "\n\n".join(filter(None, [*blocks, *causes.summary(result.errors)]))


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


def _errors(errors: pl.DataFrame) -> Iterator[str]:
    """A block for each sentence. One with a miss also has the other triples that were extracted there."""
    for _, group in groupby(errors.iter_rows(named=True), lambda row: row["sentence_index"]):
        rows = list(group)
        place = paint(f"{rows[0]['corpus']} {rows[0]['sentence_id']}", BOLD)
        wrong = {_text(row) for row in rows if row["error"] == "wrong"}
        given = next((row["given"] for row in rows if row["error"] == "missed"), ())
        others = (_triple_line(f"  {'gave':6}  ", text, "", DIM) for text in given if text not in wrong)
        yield "\n".join([f"{place}: {painted_apart(rows[0]['sentence'])}", *map(_error, rows), *others])


def _text(row: dict[str, Any]) -> str:
    return f"{row['subject']} | {row['relation']} | {row['object']}"


def _triple_line(before: str, triple: str, after: str = "", *styles: str) -> str:
    """Right-to-left slots are isolated one by one, so that the subject stays on the left."""
    if not has_right_to_left(triple):
        return paint(before + triple + after, *styles)
    slots = (painted_apart(slot, *styles) for slot in triple.split(" | "))
    return paint(before, *styles) + paint(" | ", *styles).join(slots) + paint(after, *styles)


def _error(row: dict[str, Any]) -> str:
    missed, note = row["error"] == "missed", row["detail"]
    if missed:
        note = ": ".join(filter(None, [causes.CAUSES["missed", row["cause"]][0], note]))
    credit = "" if row.get("credit") is None else f" {row['credit']:.2f}"
    before, after = f"  {row['error']:6}{credit}  ", f"  [{note}]" if note else ""
    line = _triple_line(before, _text(row), after, RED if missed else YELLOW)
    link = "from" if missed else "for"
    return line if row.get("partner") is None else line + "\n" + _triple_line(f"{link:>13}  ", row["partner"])
