"""`ruledsl explain`."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

import ruledsl
from ruledsl.cli import options
from ruledsl.cli.output import print_json
from ruledsl.corpus.options import ReadOptions

_TABLES = (".csv", ".tsv", ".xlsx")


def command(
    rules: options.RulesArgument,
    sentence: Annotated[
        str, Argument(metavar="SENTENCE", help="A sentence, or a corpus or table of labels with --sentence.")
    ],
    sentence_id: Annotated[
        str | None, Option("--sentence", metavar="ID", help="The id of a sentence in the corpus.")
    ] = None,
    rule: Annotated[
        list[str] | None, Option("--rule", metavar="A,B", help="Show these rules or definitions in detail.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Shorten nothing, however many rules.")] = False,
    features: Annotated[bool, Option("--features", help="Show features such as Tense in the parse.")] = False,
    only: options.Only = None,
    without: options.Without = None,
    reading: Annotated[ReadOptions, options.Flags(without=("skip_invalid",))] = options.READING,
    output_format: options.FormatOption = options.ResultFormat.text,
) -> None:
    """Show why each rule matches a sentence, or fails to.

    \b
    Examples:
      ruledsl explain std:paper "Malaria is spread by mosquitoes."
      ruledsl explain std:paper examples/health.conllu --sentence health-3 --rule r1
    """
    from ruledsl.api.explanation import explain
    from ruledsl.api.rules import load
    from ruledsl.corpus.formats.tables import MissingColumns
    from ruledsl.render.text.explanation import detail, overview

    chosen = load(rules).choose(only, without)
    flags = {name: getattr(reading, name) for name in options.flags_of(ReadOptions)}
    given: str | ruledsl.Corpus = sentence
    if sentence.lower().removesuffix(".gz").endswith(_TABLES):
        # Labels are read as `evaluate` reads them, so that the ids are those of its --errors.
        with suppress(MissingColumns):  # a table of texts
            given = ruledsl.read_gold(sentence, **flags).corpus
    explanation = explain(chosen, given, sentence_id, rule=rule, **flags)
    if output_format == options.ResultFormat.json:
        print_json(explanation.to_json())
    elif rule:
        print("\n".join(detail(explanation, everything, features)))
    else:
        print("\n".join(overview(explanation, everything, features)))
