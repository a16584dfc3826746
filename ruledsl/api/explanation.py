"""Explaining what rules do with one sentence."""

from __future__ import annotations

import os
import re
import warnings
from itertools import pairwise
from typing import Unpack

import numpy as np

from ruledsl import limits
from ruledsl.api.examples import named, parse_examples, vet_on_few
from ruledsl.api.options import Reading, read_options
from ruledsl.api.reading import Readable, batches
from ruledsl.api.rules import Names, Rules, load
from ruledsl.authoring.definitions import as_rules
from ruledsl.authoring.explanation import Explanation, explain_sentence
from ruledsl.compiler import ir
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.inputs import SUFFIXES
from ruledsl.corpus.options import ReadOptions
from ruledsl.engine.matching.mentions import sentence_with_mentions
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import LimitError, RuledslError, RuledslWarning
from ruledsl.files import StrPath

_FILE_NAME = re.compile(rf"-|\S*({'|'.join(map(re.escape, SUFFIXES))})(\.gz)?")


def explain(
    rules: StrPath | Rules,
    sentence: Readable,
    sentence_id: str | None = None,
    *,
    rule: Names = None,
    **options: Unpack[Reading],
) -> Explanation:
    """What rules do with a sentence: its text, or a corpus and the `sentence_id` of one sentence in it.

    All rules run; `rule` names the rules or definitions to explain. The options are those of `read`.
    Rules that look beyond a sentence are explained on its whole document.
    """
    loaded, reading = load(rules), read_options(options)
    chosen = None if rule is None else named(rule, [loaded], definitions=True)
    asked = as_rules(loaded.program, (each for each in chosen or () if isinstance(each, ir.Definition)))
    asked += (each for each in chosen or () if isinstance(each, ir.Rule))
    shown = loaded.ruleset if chosen is None else RuleSet(asked)
    crosses, entities = shown.crosses_sentences, loaded.ruleset.entities
    if isinstance(sentence, str) and sentence_id is None and not _names_a_file(sentence):
        if not sentence.strip():
            raise RuledslError("the sentence is empty")
        corpus = parse_examples([sentence], reading, "<sentence>", crosses)
        loaded = loaded.suited(corpus)
        vet_on_few(loaded, corpus)
        words = pairwise(corpus.column("form").strings())
        if not crosses and any(a in (".", "?", "!") and b[0].isupper() for a, b in words):
            message = "this text is parsed as one sentence, but `extract` may split it; give one at a time"
            warnings.warn(message, RuledslWarning, stacklevel=2)
    else:
        batch, row = _find(sentence, sentence_id, reading)
        loaded = loaded.suited(batch)
        loaded.vet(batch)
        if entities and not crosses:
            corpus = sentence_with_mentions(batch, row, entities)
        else:
            corpus = batch.take(shown.context(batch, np.array([row])))
    if len(corpus.head) > limits.EXPLAINED_WORDS:
        what = "document" if crosses else "sentence"
        raise LimitError(f"a {what} to explain may have at most {limits.EXPLAINED_WORDS:,} words")
    chosen = None if rule is None else named(rule, [loaded], definitions=True)
    return explain_sentence(loaded.program, loaded.ruleset, corpus, chosen)


def _names_a_file(text: str) -> bool:
    # Unlike Path.is_file, this takes a sentence that is too long for a file name.
    return bool(_FILE_NAME.fullmatch(text)) or os.path.isfile(text)  # noqa: PTH113


def _find(given: Readable, wanted: str | None, options: ReadOptions) -> tuple[Corpus, int]:
    """The first sentence with this id, or the only sentence: its batch and its row there."""
    first, count = None, 0
    for batch in filter(len, batches(given, options)):
        if wanted is not None and (row := batch.sentences["sentence_id"].index_of(str(wanted))) is not None:
            return batch, row
        first, count = first or batch, count + len(batch)
        if wanted is None and count > 1:
            break
    if first is None:
        raise RuledslError("the corpus has no sentences", given if isinstance(given, str) else None)
    if wanted is None and count == 1:
        return first, 0
    ids = first.sentences["sentence_id"].head(3).to_list()
    raise RuledslError(
        "the corpus has several sentences" if wanted is None else f"no sentence has the id `{wanted}`",
        first.sentences["source"][0],
        hint=f"choose one with --sentence ID; the ids begin {', '.join(ids)}",
    )
