"""`ruledsl evaluate`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ruledsl.cli import options
from ruledsl.cli.output import figure, print_json, table
from ruledsl.corpus.options import DEFAULT_MODEL, ReadOptions

if TYPE_CHECKING:
    from ruledsl.scoring.evaluation import CorpusScore, RuleScore, Score


def command(
    rules: options.RulesArgument,
    gold: options.GoldArguments,
    match: options.Match = None,
    errors: Annotated[bool, Option("--errors", help="List the missed and the wrong triples.")] = False,
    output_format: options.FormatOption = options.Format.text,
    only: options.Only = None,
    without: options.Without = None,
    model: options.Model = DEFAULT_MODEL,
    pretokenized: options.Pretokenized = False,
    lines: options.Lines = False,
    enhanced: options.Enhanced = False,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
) -> None:
    """Score rules against labelled triples: ratio, precision and F1, overall and for each rule.

    GOLD is CoNLL-U with `# triple = subject | relation | object` comments, or a table (TSV, CSV, xlsx,
    JSON Lines) with the columns sentence, subject, relation and object. The ratio is the share of
    labelled triples that were extracted.

    \b
    Example:
      ruledsl evaluate std:paper examples/health.conllu --errors
    """
    from ruledsl.api.evaluation import evaluate

    reading = ReadOptions(model, lines, pretokenized, enhanced, encoding, skip_invalid)
    result = evaluate(rules, gold, match, only=only, without=without, options=reading)
    if output_format is options.Format.json:
        print_json(result.to_json(errors))
        return
    blocks: list[str] = []
    for corpus in result.corpora:
        # Errors come first, so that the figures are what stays on the screen.
        blocks += _errors(corpus) if errors else []
        blocks += [_summary(f"{corpus.corpus} ({corpus.match} match)", corpus), _rules(corpus)]
    if len(result.corpora) > 1:
        blocks.append(_summary(f"all {len(result.corpora)} corpora", result))
    print("\n\n".join(filter(None, blocks)))


def _summary(title: str, score: Score) -> str:
    return (
        f"{title}: {score.gold:,} labelled, {score.extracted:,} extracted, {score.correct:,} correct\n"
        f"  ratio {figure(score.ratio)}  precision {figure(score.precision)}  F1 {figure(score.f1)}"
    )


def _rules(corpus: CorpusScore) -> str:
    rows = [_row(rule) for rule in corpus.rules.values() if rule.extracted is not None]
    header = ("rule", "extracted", "correct", "unique", "ratio", "precision", "F1")
    lines = [table([header, *rows], "<>>>>>>", "  ")] if rows else []
    if others := [f"{rule.rule} ({rule.action})" for rule in corpus.rules.values() if rule.extracted is None]:
        lines.append(f"  These shape the graph for the others: {', '.join(others)}")
    return "\n".join(lines)


def _row(rule: RuleScore) -> tuple[str, ...]:
    counts = (f"{count:,}" for count in (rule.extracted, rule.correct, rule.unique))
    return rule.rule, *counts, *map(figure, (rule.ratio, rule.precision, rule.f1))


def _errors(corpus: CorpusScore) -> Iterator[str]:
    for _, group in groupby(corpus.errors.iter_rows(named=True), lambda row: row["sentence_index"]):
        rows = list(group)
        lines = [f"{corpus.corpus} {rows[0]['sentence_id']}: {rows[0]['sentence']}"]
        for row in rows:
            note = "equal to another labelled triple" if row["repeat"] else ", ".join(row["rules"])
            triple = f"{row['subject']} | {row['relation']} | {row['object']}"
            lines.append(f"  {row['error']:6}  {triple}" + (f"  [{note}]" if note else ""))
        yield "\n".join(lines)
