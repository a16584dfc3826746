"""Saving trees as a rule set's edits leave them."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, Unpack

import numpy as np

from ruledsl.api.options import Reading, read_options
from ruledsl.api.overwriting import files_of, refuse_overwrite
from ruledsl.api.reading import Inputs, Readable
from ruledsl.api.rules import Rules, load
from ruledsl.authoring.treebanks import edits_made, false_roots
from ruledsl.corpus.conllu.amending import Amendments, write_amended
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.engine.dividing import in_parts
from ruledsl.engine.rewrites import RefusedEdit
from ruledsl.errors import RuledslError, RuledslWarning
from ruledsl.files import StrPath, whole_file


class Rewritten(NamedTuple):
    """How many sentences were saved, and how many of them the rules changed."""

    sentences: int
    changed: int


def rewrite(
    rules: StrPath | Rules, corpus: Readable, output: StrPath, **options: Unpack[Reading]
) -> Rewritten:
    """Save anything that `read` takes as CoNLL-U, with the edits of the rules and no other change.

    Edits that conflict or would make a cycle are an error. With `skip_invalid`, they are left out.
    """
    chosen, given = load(rules), Inputs(corpus)
    check_output(Path(output))
    with whole_file(output) as stream:
        result = write_rewritten(chosen, given, stream, read_options(options))
        # The paths among the inputs are known once they have been read.
        refuse_overwrite(Path(output), [*given.paths, *files_of(chosen.program)])
    return result


def check_output(output: Path | None) -> None:
    if output and output.suffix.lower() in (".parquet", ".spacy"):
        hint = "end its name in .conllu; `ruledsl parse` converts that"
        raise RuledslError("`rewrite` writes CoNLL-U", output, hint=hint)


def write_rewritten(rules: Rules, corpus: Readable, stream: BinaryIO, options: ReadOptions) -> Rewritten:
    ruleset, watch = rules.ruleset, rules.watch()
    if all(ruleset.extracts):
        hint = "`rewrite` saves what `set`, `attach`, `link`, `drop` and `merge` rules do"
        raise RuledslError("no rule edits the graph", rules.program.files[-1].source.name, hint=hint)

    def refuse(error: RefusedEdit) -> None:
        hint = f"{error.hint}; --skip-invalid saves such sentences without these edits"
        raise RuledslError(error.message, error.file, hint=hint)

    mislabelled: list[str] = []

    def edit(batch: Corpus) -> Amendments:
        graph = ruleset.rewrite(batch, None if options.skip_invalid else refuse)
        places = np.unique(batch.sentence.take(false_roots(graph)))
        mislabelled.extend(batch.sentences["sentence_id"].gather(places))
        return edits_made(graph)

    sentences = 0

    def batches() -> Iterator[tuple[Corpus, Amendments]]:
        nonlocal sentences
        corpora = rules.corpora(corpus, options, watch, whole=True)
        for part in in_parts(edit, corpora, Invalid(options.skip_invalid), ruleset.spans_documents):
            sentences += len(part[0])
            yield part

    changed = write_amended(batches(), stream)
    if mislabelled:
        more = f" and {len(mislabelled) - 1:,} more" * (len(mislabelled) > 1)
        problem = (
            f"the edits leave the label `root` off the root or on another word in sentence {mislabelled[0]}"
        )
        hint = "`>_` keeps a word's label, so write both, as in `attach _ >root y, y >label x`"
        warnings.warn(f"{problem}{more}\n  hint: {hint}", RuledslWarning, stacklevel=3)
    watch.end(not changed, fired=None)
    return Rewritten(sentences, changed)
