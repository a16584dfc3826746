"""`ruledsl evaluate`."""

from __future__ import annotations

from typing import Annotated

from typer import Option

import ruledsl
from ruledsl.cli import options
from ruledsl.cli.output import print_json
from ruledsl.errors import RuledslError
from ruledsl.evaluation.options import EvaluateOptions


def command(
    rules: options.OptionalRules = None,
    gold: options.OptionalGolds = None,
    extractions: Annotated[
        str | None, Option(metavar="FILE", help="Score the triples in this file, in place of RULES.")
    ] = None,
    *,
    settings: Annotated[EvaluateOptions, options.Flags(moved=("only", "output_format"))],
    errors: Annotated[bool, Option("--errors", help="List the missed and the wrong triples.")] = False,
    report: options.Report = None,
    output_format: options.FormatOption = options.ResultFormat.text,
) -> None:
    """Score rules against labelled triples.

    GOLD is CoNLL-U with `# triple = subject | relation | object` comments, or a table (TSV, CSV, xlsx,
    JSON Lines) with the columns sentence, subject, relation and object, or a gold file of CaRB or BenchIE.
    Labels by id are in PubTator, BioC, brat or records, or in a table with the columns doc_id, subject_id,
    relation and object_id that is given beside its corpus.
    The ratio is the share of labelled triples that were extracted.

    \b
    Examples:
      ruledsl evaluate std:paper examples/health.conllu --errors
      ruledsl evaluate --extractions triples.tsv examples/health.conllu
    """
    from ruledsl.render.text.evaluation import render

    if extractions is not None and rules is not None:
        if settings.only or settings.without or rules.startswith("std:") or rules.endswith(".rules"):
            raise RuledslError("--extractions scores a file of triples, so rules can't go with it")
        result = ruledsl.evaluate_extractions(
            extractions, [rules, *(gold or ())], report=report, options=settings
        )
    elif rules is not None and gold:
        result = ruledsl.evaluate(rules, gold, report=report, options=settings)
    else:
        raise RuledslError(
            "give RULES or --extractions FILE, and at least one GOLD corpus",
            hint="`ruledsl evaluate --help` has examples",
        )
    if output_format is options.ResultFormat.json:
        print_json(result.to_json(errors))
    else:
        print(render(result, errors))
