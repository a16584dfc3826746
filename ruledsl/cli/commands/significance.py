"""`ruledsl significance`."""

from __future__ import annotations

from typing import Annotated

from typer import Option

import ruledsl
from ruledsl.ablation.options import SignificanceOptions
from ruledsl.cli import options
from ruledsl.cli.output import print_json, progress
from ruledsl.errors import RuledslError


def command(
    rules: options.OptionalRules = None,
    golds: options.OptionalGolds = None,
    *,
    settings: Annotated[SignificanceOptions, options.Flags(moved=("match", "known"))],
    table: Annotated[
        list[str] | None,
        Option(metavar="COUNTS", help="Test these counts, with T/without T, in place of RULES; repeatable."),
    ] = None,
    ratios: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="Test a table with the columns rules and ratio, in place of RULES; repeatable.",
        ),
    ] = None,
    ontology: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Test clue rules by learning accuracy. GOLD is then text; add --gold."),
    ] = None,
    gold: options.GoldClasses = None,
    known: options.Known = None,
    report: options.Report = None,
    output_format: options.FormatOption = options.ResultFormat.text,
) -> None:
    """Test which rules earn their place.

    Each gets a chi-square test over subsets of the rules, and a paired test of its effect on F1.

    \b
    Examples:
      ruledsl significance std:paper examples/health.conllu examples/exercise.conllu
      ruledsl significance std:paper examples/health.conllu --test r2 --test r3,r5
      ruledsl significance --table 8,5,7,9/8,7,12,10
      ruledsl significance --ratios scores.tsv --test r2
      ruledsl significance std:concepts text.txt --ontology it.ttl --gold classes.tsv
    """
    from ruledsl.render.text.significance import render

    if bool(ontology) != bool(gold) or (known and not ontology):
        raise RuledslError("to test clue rules, give both --ontology and --gold")
    if ontology and (settings.match or settings.part or report):
        raise RuledslError("--match, --part and --report are for labelled triples, not for --ontology")
    of_triples = {
        "--corpus": settings.corpus,
        "--min-confidence": settings.min_confidence,
    }
    for name in (name for name, value in of_triples.items() if value and (ontology or table or ratios)):
        raise RuledslError(f"{name} is for rules that are scored against labelled triples")
    if table or ratios:
        unused = {
            "RULES": rules,
            "--ratios": table and ratios,
            "--subsets": settings.subsets,
            "--metric": settings.metric,
            "--ontology": ontology,
            "--match": settings.match,
            "--part": settings.part,
            "--only": settings.only,
            "--without": settings.without,
        }
        for name in (name for name, value in unused.items() if value):
            source = "--table" if table else "--ratios"
            hint = f"for several corpora, repeat {source}" if name == "RULES" else None
            raise RuledslError(f"{source} tests given figures, so {name} can't go with it", hint=hint)
    if table:
        if len([*(settings.test or ())]) > 1:
            raise RuledslError("a table holds the counts of one set of rules, so give --test once")
        result = ruledsl.significance_of_table(*table, report=report, options=settings)
    elif ratios:
        result = ruledsl.significance_of_ratios(ratios, report=report, options=settings)
    elif rules and golds:
        with progress("Scoring subsets") as advance:
            if ontology:
                result = ruledsl.significance_of_clues(
                    rules, golds, ontology, gold, known=known or (), progress=advance, options=settings
                )
            else:
                result = ruledsl.significance(rules, golds, progress=advance, report=report, options=settings)
    else:
        raise RuledslError(
            "give RULES and at least one GOLD corpus, or else --table or --ratios",
            hint="`ruledsl significance --help` has examples",
        )
    if output_format is options.ResultFormat.json:
        print_json(result.to_json())
    else:
        print(render(result, detailed=bool(settings.test or table or ratios), of_clues=bool(ontology)))
