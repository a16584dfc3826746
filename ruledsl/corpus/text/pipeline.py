"""Running a spaCy pipeline on tokenised text, with quicker equivalents for the components that have them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from ruledsl.corpus.batching import sized
from ruledsl.corpus.text.components import Needs, idle_components
from ruledsl.corpus.tokens import ATTRIBUTES, Tokens

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

    from ruledsl.corpus.text.inference.batch import Step

# spaCy holds the activations of a whole batch.
_PIPE_WORDS = 3_000
# The equivalents copy the inner workings of these releases.
_KNOWN_SPACY = ("3.8.",)


@lru_cache(1)  # More would keep models in memory after they have been replaced.
def _plan(nlp: Language, _components: tuple[int, ...], needs: Needs) -> dict[str, Step | None]:
    """The components to run, each with its equivalent. `_components` is part of the cache key."""
    from spacy import about

    idle = idle_components(nlp, needs)
    names = [name for name in nlp.pipe_names if name not in idle]
    if not about.__version__.startswith(_KNOWN_SPACY):
        return dict.fromkeys(names)
    from ruledsl.corpus.text.inference.steps import equivalent

    return {name: equivalent(nlp, name) for name in names}


def _run_spacy(nlp: Language, docs: Sequence[Doc], name: str) -> list[Doc]:
    others = [other for other in nlp.pipe_names if other != name]
    batches = sized(docs, len, _PIPE_WORDS)
    return [doc for batch in batches for doc in nlp.pipe(batch, disable=others, batch_size=len(batch))]


def annotate(nlp: Language, docs: Sequence[Doc], needs: Needs) -> Tokens:
    """The docs' tokens, with the parse and the other annotations that are needed. No doc may be empty."""
    from ruledsl.corpus.text.inference.batch import DocBatch
    from ruledsl.corpus.text.inference.blas import one_blas_thread

    batch = DocBatch(docs)
    for name, step in _plan(nlp, tuple(id(component) for _, component in nlp.pipeline), needs).items():
        if step:
            with one_blas_thread():
                step(batch)
        else:
            batch = DocBatch(_run_spacy(nlp, batch.flush(), name))
    return Tokens(batch.read(*ATTRIBUTES), batch.counts, batch.docs[0].vocab.strings)
