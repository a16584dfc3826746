"""`ruledsl suggest`."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ruledsl.api.overwriting import files_of, refuse_overwrite
from ruledsl.cli import options
from ruledsl.cli.output import progress
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.files import whole_file
from ruledsl.render.text.prose import counted, figure

if TYPE_CHECKING:
    from ruledsl.synthesis.induction.suggestions import Suggestions


def command(
    rules: Annotated[
        str | None, Argument(metavar="RULES", help="The rules so far: a .rules file, or std:NAME.")
    ] = None,
    golds: Annotated[
        list[str] | None, Argument(metavar="GOLD", help="Corpora with labelled triples.")
    ] = None,
    example: Annotated[
        str | None, Option(metavar="SENTENCE", help="Write one rule from this sentence, in place of GOLD.")
    ] = None,
    triple: Annotated[str | None, Option(metavar='"S | R | O"', help="What --example should give.")] = None,
    match: options.Match = None,
    part: options.Part = None,
    corpus: options.LabelledCorpus = None,
    min_precision: Annotated[
        float | None, Option(metavar="P", help="The least precision that is worth having. Default: 0.2.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The seed for dealing documents into folds.")] = 0,
    output: options.Output = None,
    output_format: options.FormatOption = options.ResultFormat.text,
    only: options.Only = None,
    without: options.Without = None,
    reading: ReadOptions = options.READING,
) -> None:
    """Write rules for missed triples, or from one example.

    The output can be added to the end of RULES.

    \b
    Examples:
      ruledsl suggest std:paper examples/health.conllu
      ruledsl suggest --example "Rain is caused by clouds." --triple "clouds | cause | Rain"
    """
    from ruledsl.api.rules import load
    from ruledsl.api.suggestion import suggest, suggest_rule

    loaded = None if rules is None else load(rules)
    refuse_overwrite(
        output, [*(golds or ()), *(corpus or ()), *(() if loaded is None else files_of(loaded.program))]
    )
    if example is not None or triple is not None:
        if example is None or triple is None:
            raise RuledslError("--example and --triple go together")
        if golds or match or part or corpus or min_precision is not None:
            raise RuledslError(
                "--example needs no labels, so GOLD and its options, such as --match, can't go with it"
            )
        result = suggest_rule(example, triple, loaded, only=only, without=without, **vars(reading))
    elif loaded is not None and golds:
        with progress("Trying rules") as report:
            result = suggest(
                loaded,
                golds,
                match,
                part=part,
                corpus=corpus or None,
                seed=seed,
                min_precision=min_precision,
                only=only,
                without=without,
                progress=report,
                **vars(reading),
            )
    else:
        raise RuledslError(
            "give RULES and at least one GOLD corpus, or else --example and --triple",
            hint="`ruledsl suggest --help` has examples",
        )
    as_json = output_format is options.ResultFormat.json
    text = json.dumps(result.to_json(), indent=2, ensure_ascii=False) + "\n" if as_json else result.text
    if output:
        with whole_file(output) as stream:
            stream.write(text.encode())
    else:
        print(text, end="", flush=True)
    if summary := _summary(result):
        print(summary, file=sys.stderr)


def _summary(result: Suggestions) -> str | None:
    if result.before is None or result.after is None:
        return None
    if not result.rules:
        needed = "sentences with the same path" if result.validated is None else "documents that are alike"
        return f"No rule helps under cross-validation. Each needs three {needed}."
    return (
        f"{counted(len(result), 'rule')}. On the labels that they were fitted to, "
        f"F1 goes from {figure(result.before.f1)} to {figure(result.after.f1)}."
    ) + ("" if result.validated is None else f" Expect {figure(result.validated)} on new documents.")
