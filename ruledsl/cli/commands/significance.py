"""`ruledsl significance`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ruledsl
from ruledsl.cli import options
from ruledsl.cli.output import print_json, progress
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError

if TYPE_CHECKING:
    from ruledsl.api.results import Significance


def command(
    rules: Annotated[
        str | None, Argument(metavar="RULES", help="A .rules file, or std:NAME for a bundled one.")
    ] = None,
    golds: Annotated[
        list[str] | None, Argument(metavar="GOLD", help="Corpora with labelled triples.")
    ] = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Test this set and show its counts; repeatable. Default: each rule."),
    ] = None,
    subsets: Annotated[
        str | None,
        Option(
            metavar="N|all|FILE",
            help="The subsets to score: N for each test, drawn in pairs; all; or those in FILE, one a line. "
            "Default: all up to ten rules, and 512 pairs beyond.",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The seed for drawing subsets and for resampling.")] = 0,
    alpha: Annotated[float, Option(metavar="P", help="The largest p that is significant.")] = 0.1,
    metric: Annotated[
        str | None,
        Option(
            metavar="NAME", help="ratio, precision or f1. Default: ratio for the chi-square, f1 for effects."
        ),
    ] = None,
    classes: Annotated[
        str | None,
        Option(metavar="quartiles|BOUNDS", help="The bounds between classes. Default: 0.2,0.5,0.8."),
    ] = None,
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
    match: options.Match = None,
    part: options.Part = None,
    only: options.Only = None,
    without: options.Without = None,
    reading: ReadOptions = options.READING,
    report: options.Report = None,
    output_format: options.FormatOption = options.Format.text,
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
    if ontology and (match or part or report):
        raise RuledslError("--match, --part and --report are for labelled triples, not for --ontology")
    api = ruledsl if report is None else ruledsl.Report(report)
    if table or ratios:
        unused = {
            "RULES": rules,
            "--ratios": table and ratios,
            "--subsets": subsets,
            "--metric": metric,
            "--ontology": ontology,
            "--match": match,
            "--part": part,
            "--only": only,
            "--without": without,
        }
        for name in (name for name, value in unused.items() if value):
            source = "--table" if table else "--ratios"
            hint = f"for several corpora, repeat {source}" if name == "RULES" else None
            raise RuledslError(f"{source} tests given figures, so {name} can't go with it", hint=hint)
    if table:
        if test and len(test) > 1:
            raise RuledslError("a table holds the counts of one set of rules, so give --test once")
        result = api.significance_of_table(*table, test=test or (), alpha=alpha, seed=seed, classes=classes)
    elif ratios:
        result = api.significance_of_ratios(
            ratios, test, alpha=alpha, seed=seed, classes=classes, encoding=reading.encoding
        )
    elif rules and golds:
        run: Callable[..., Significance] = (
            partial(ruledsl.significance_of_clues, rules, golds, ontology, gold, known=known or ())
            if ontology
            else partial(api.significance, rules, golds, match=match, part=part)
        )
        with progress("Scoring subsets") as advance:
            result = run(
                test,
                subsets=subsets,
                alpha=alpha,
                seed=seed,
                metric=metric,
                classes=classes,
                only=only,
                without=without,
                progress=advance,
                **vars(reading),
            )
    else:
        raise RuledslError(
            "give RULES and at least one GOLD corpus, or else --table or --ratios",
            hint="`ruledsl significance --help` has examples",
        )
    if output_format is options.Format.json:
        print_json(result.to_json())
    else:
        print(render(result, detailed=bool(test or table or ratios), of_clues=bool(ontology)))
