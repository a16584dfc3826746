"""Rating rules by how often they are right."""

from __future__ import annotations

import os
import warnings
from contextlib import ExitStack
from math import isnan
from pathlib import Path
from typing import Any

from ruledsl.api.evaluation import scored_golds
from ruledsl.api.labels import Golds, gold_inputs, input_paths
from ruledsl.api.options import options_of, takes
from ruledsl.api.overwriting import files_of, refuse_overwrite
from ruledsl.api.rules import Rules, load
from ruledsl.compiler import ir
from ruledsl.compiler.loading import is_bundled, read_source, read_written
from ruledsl.compiler.program import Program
from ruledsl.compiler.rating import rated_copy, rated_program, rated_text
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.evaluation.calibration import Calibration, RuleConfidence, cross_validated_error, fit, judged
from ruledsl.evaluation.options import EvaluateOptions
from ruledsl.files import StrPath, os_errors, whole_file
from ruledsl.render.text.prose import counted


@takes(EvaluateOptions, without=("only", "without", "min_confidence"))
def calibrate(
    rules: Rules | StrPath, gold: Golds, output: StrPath | None = None, *, write: bool = True, **keywords: Any
) -> Calibration:
    """Fit each `extract` rule's confidence to labels, and write it into the rules' files or to `output`.

    `gold` and the options are those of `evaluate`.
    """
    options, loaded = options_of(EvaluateOptions, keywords), load(rules)
    program, given = loaded.program, gold_inputs(gold, options)
    main = program.files[-1].source.name
    if output is not None and Path(output).resolve() == Path(main).resolve():
        output = None
    extracts = [rule for rule in loaded.ruleset.rules if isinstance(rule.action, ir.Extract)]
    if not extracts:
        raise RuledslError("there is no `extract` rule to rate", main)
    if write and output is None:
        extracts = _editable(extracts, main)
    refuse_overwrite(Path(output) if output else None, [*input_paths(given), *files_of(program)])

    names = [rule.name.text for rule in extracts]
    loaded = Rules(program, loaded.ruleset.rules)
    # A rule within a wider one is no waste here: it can be the surer.
    loaded.unreported = ("subsumed-rule",)
    golds = scored_golds(loaded, given, options)
    loaded = loaded.suited(golds[0].corpus)
    found = judged([(loaded.ruleset.frame(each.corpus), each) for each in golds], names, options.match)
    if not found.credit.any():
        hint = "`ruledsl evaluate --errors` shows why; the labels may need another --match"
        raise RuledslError("no extraction is right, so the rules can't be rated", main, hint=hint)
    values = {name: value for name, value in zip(names, fit(found).tolist(), strict=True) if not isnan(value)}
    counts = zip(names, found.given.sum(axis=0).tolist(), (found.credit @ found.given).tolist(), strict=True)
    rows = (
        RuleConfidence(name, n, right, right / n if n else None, values.get(name))
        for name, n, right in counts
    )

    texts = _edits(program, values) if write and not output else {}
    if write and output:
        texts[os.fspath(output)] = rated_copy(rated_program(program, values), Path(output))
    with ExitStack() as stack:
        for name, text in texts.items():
            stream = stack.enter_context(whole_file(name))
            stream.write(text.encode())
            stream.flush()
    return Calibration(tuple(rows), len(found.credit), cross_validated_error(found), tuple(texts))


def _editable(rules: list[ir.Rule], main: str) -> list[ir.Rule]:
    """The rules that stand in the user's own files."""
    own = [rule for rule in rules if not is_bundled(rule.span) and Path(rule.span.source.name).is_file()]
    hint = "-o FILE writes a rated copy of them all"
    if not own:
        raise RuledslError("these rules are in no file of yours, so they can't be rewritten", main, hint=hint)
    if len(own) < len(rules):
        message = (
            f"{main}: no confidence is written for {counted(len(rules) - len(own), 'bundled rule')}; {hint}"
        )
        warnings.warn(message, RuledslWarning, stacklevel=3)
    return own


def _edits(program: Program, confidences: dict[str, float]) -> dict[str, str]:
    """The new text of each file that has rated rules."""
    sources = {rule.span.source for rule in program.rules if rule.name.text in confidences}
    texts = {}
    for file in (each for each in program.files if each.source in sources):
        name = file.source.name
        if read_source(name) != file.source:
            raise RuledslError("this file has changed since its rules were loaded", name, hint="run it again")
        with os_errors(name), Path(name).open("rb") as stream:
            texts[name] = rated_text(program, file, confidences, read_written(stream, name))
    return texts
