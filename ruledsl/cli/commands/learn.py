"""`ruledsl learn`."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ruledsl.api.overwriting import check_report, files_of, refuse_overwrite
from ruledsl.cli import options
from ruledsl.cli.output import print_json
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError


class Setting(StrEnum):
    none = "none"
    threshold = "threshold"
    credibility = "credibility"
    posterior = "posterior"


def command(
    corpus: options.CorpusArguments,
    ontology: Annotated[
        list[str], Option("--ontology", metavar="FILE", help="An ontology: Turtle, RDF/XML, JSON-LD or OBO.")
    ],
    terms: Annotated[
        str | None,
        Option(
            "--terms",
            metavar="FILE",
            help="One term a line. Default: those of --gold, else all unknown names.",
        ),
    ] = None,
    known: options.Known = None,
    gold: options.GoldClasses = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="KB.ttl", help="Write what was learned, or add it to this file."),
    ] = None,
    explain: Annotated[
        str | None, Option("--explain", metavar="TERM", help="Show why this term got its class.")
    ] = None,
    rules: Annotated[str, Option("--rules", metavar="RULES", help="The clue rules.")] = "std:concepts",
    setting: Annotated[
        Setting, Option("--setting", case_sensitive=False, help="How to choose among hypotheses.")
    ] = Setting.posterior,
    cycles: Annotated[
        int, Option("--cycles", metavar="N", help="Rounds of learning. Each knows what the last one learned.")
    ] = 2,
    report: options.Report = None,
    output_format: options.FormatOption = options.ResultFormat.text,
    only: options.Only = None,
    without: options.Without = None,
    reading: ReadOptions = options.READING,
) -> None:
    """Place a text's unknown terms in an ontology.

    A model with word vectors, such as --model en_core_web_md, also matches words to similar labels.

    \b
    Example:
      ruledsl learn examples/megaline/text.conllu --ontology examples/megaline/ontology.ttl
    """
    from ruledsl.api.learning import learn
    from ruledsl.api.rules import load
    from ruledsl.ontology.knowledge_base import is_base
    from ruledsl.render.text import learning as learning_text

    chosen, known = load(rules), known or []
    inputs = [*corpus, *ontology, *known, *filter(None, (terms, gold))]
    inputs += files_of(chosen.program)
    if not output or not is_base(output):
        refuse_overwrite(output, inputs)
    elif output.resolve() not in [Path(file).resolve() for file in (*ontology, *known)]:
        typer.echo(f"{output}: adding to what earlier runs learned", err=True)
        known = [*known, str(output)]
    if report is not None:
        files = [*inputs, str(output)] if output else inputs
        if Path(report).resolve() in [Path(each).resolve() for each in files]:
            hint = "choose another name"
            raise RuledslError("the report's file is also an input or the output", report, hint=hint)
        check_report(report, files)
    result = learn(
        corpus,
        ontology,
        terms=terms,
        known=known,
        gold=gold,
        rules=chosen,
        setting=setting.value,
        cycles=cycles,
        only=only,
        without=without,
        **vars(reading),
    )
    # Whatever can fail comes before the knowledge base is replaced.
    explanation = None if explain is None else result.explain(explain)
    if report is not None:
        from ruledsl.render.html.learning import write_learning

        write_learning(report, result)
    if output:
        result.save(output)
    if output_format is options.ResultFormat.json:
        print_json(result.to_json() | ({"explanation": explanation} if explanation else {}))
    else:
        for line in learning_text.inventory(result.ontology.summary()):
            typer.echo(f"ontology: {line}", err=True)
        print(
            learning_text.explanation(explanation, result) if explanation else learning_text.summary(result)
        )
