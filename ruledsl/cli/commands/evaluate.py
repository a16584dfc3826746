"""`ruledsl evaluate`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import ruledsl
from ruledsl.cli import options
from ruledsl.cli.output import print_json
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.render.text.prose import figure, table
from ruledsl.render.text.styles import BOLD, RED, YELLOW, paint, safe

if TYPE_CHECKING:
    from ruledsl.evaluation.evaluation import CorpusScore, RuleScore, Score


def command(
    rules: Annotated[
        str | None, Argument(metavar="RULES", help="A .rules file, or std:NAME for a bundled one.")
    ] = None,
    gold: Annotated[list[str] | None, Argument(metavar="GOLD", help="Corpora with labelled triples.")] = None,
    extractions: Annotated[
        str | None, Option(metavar="FILE", help="Score the triples in this file, in place of RULES.")
    ] = None,
    match: options.Match = None,
    part: options.Part = None,
    errors: Annotated[bool, Option("--errors", help="List the missed and the wrong triples.")] = False,
    report: options.Report = None,
    output_format: options.FormatOption = options.Format.text,
    only: options.Only = None,
    without: options.Without = None,
    reading: ReadOptions = options.READING,
) -> None:
    """Score rules against labelled triples.

    GOLD is CoNLL-U with `# triple = subject | relation | object` comments, or a table (TSV, CSV, xlsx,
    JSON Lines) with the columns sentence, subject, relation and object, or a gold file of CaRB or BenchIE.
    The ratio is the share of labelled triples that were extracted.

    \b
    Examples:
      ruledsl evaluate std:paper examples/health.conllu --errors
      ruledsl evaluate --extractions triples.tsv examples/health.conllu
    """
    api = ruledsl if report is None else ruledsl.Report(report)
    if extractions is not None and rules is not None:
        if only or without or rules.startswith("std:") or rules.endswith(".rules"):
            raise RuledslError("--extractions scores a file of triples, so rules can't go with it")
        result = api.evaluate_extractions(
            extractions, [rules, *(gold or ())], match, part=part, options=reading
        )
    elif rules is not None and gold:
        result = api.evaluate(rules, gold, match, part=part, only=only, without=without, options=reading)
    else:
        raise RuledslError(
            "give RULES or --extractions FILE, and at least one GOLD corpus",
            hint="`ruledsl evaluate --help` has examples",
        )
    if output_format is options.Format.json:
        print_json(result.to_json(errors))
        return
    blocks: list[str] = []
    for corpus in result.corpora:
        # Errors come first, so that the figures are what stays on the screen.
        blocks += _errors(corpus) if errors else []
        title = f"{corpus.corpus} ({f'{corpus.part} part, ' if corpus.part else ''}{corpus.match} match)"
        blocks += [_summary(title, corpus) + _ranking(corpus), _rules(corpus)]
    if len(result.corpora) > 1:
        blocks.append(_summary(f"all {len(result.corpora)} corpora", result))
    print("\n\n".join(filter(None, blocks)))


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
