"""Running a spaCy pipeline on tokenised text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ruledsl.corpus.batching import sized
from ruledsl.corpus.text.components import Needs, idle_components
from ruledsl.corpus.tokens import Tokens

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# spaCy holds the activations of a whole batch.
_PIPE_WORDS = 3_000


def annotate(nlp: Language, docs: Sequence[Doc], needs: Needs) -> Tokens:
    """The docs' tokens, with the parse and the other annotations that are needed."""
    idle = idle_components(nlp, needs)
    batches = sized(docs, len, _PIPE_WORDS)
    return Tokens.of(
        [doc for batch in batches for doc in nlp.pipe(batch, disable=idle, batch_size=len(batch))]
    )
