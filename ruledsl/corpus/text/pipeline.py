"""Running a spaCy pipeline on tokenised text, with quicker equivalents for the components that have them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ruledsl.corpus.batching import sized
from ruledsl.corpus.text.components import Needs, idle_components
from ruledsl.corpus.tokens import ATTRIBUTES, Tokens

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

    from ruledsl.corpus.text.inference.batch import Step

# spaCy holds the activations of a whole batch.
_PIPE_WORDS = 3_000
# Fewer words than this do not repay the making of the equivalents.
_FEWEST_WORDS = 100
# The equivalents copy the inner workings of these releases.
_KNOWN_SPACY = ("3.8.",)


class _Plan(NamedTuple):
    """Two questions about a pipeline, each answered once."""

    idle: Callable[[Needs], list[str]]
    equivalent: Callable[[str], Step | None]  # of a component, by its name


def _equivalent(nlp: Language, name: str) -> Step | None:
    from spacy import about

    if not about.__version__.startswith(_KNOWN_SPACY):
        return None
    from ruledsl.corpus.text.inference.steps import equivalent

    return equivalent(nlp, name)


@lru_cache(1)  # More would keep models in memory after they have been replaced.
def _plan(nlp: Language) -> _Plan:
    """A model is not changed once it is loaded, so its plan holds."""
    return _Plan(cache(partial(idle_components, nlp)), cache(partial(_equivalent, nlp)))


def _run_spacy(nlp: Language, docs: Sequence[Doc], disabled: list[str]) -> list[Doc]:
    batches = sized(docs, len, _PIPE_WORDS)
    return [doc for batch in batches for doc in nlp.pipe(batch, disable=disabled, batch_size=len(batch))]


def drop_unread_attributes(nlp: Language) -> None:
    """Stop working out `like_url` and the like for each new word, if no component can read them."""
    if all(map(_plan(nlp).equivalent, nlp.pipe_names)):
        from ruledsl.corpus.text.inference.batch import LEXICAL, NAMES

        vocab: Any = nlp.vocab
        getters = vocab.lex_attr_getters.items()
        vocab.lex_attr_getters = {key: get for key, get in getters if NAMES.get(key) in {*LEXICAL, "LANG"}}


def annotate(nlp: Language, docs: Sequence[Doc], needs: Needs) -> Tokens:
    """The docs' tokens, with the parse and the other annotations that are needed. No doc may be empty."""
    plan = _plan(nlp)
    idle = plan.idle(needs)
    few = sum(map(len, docs)) < _FEWEST_WORDS
    steps = {name: None if few else plan.equivalent(name) for name in nlp.pipe_names if name not in idle}
    if not any(steps.values()):
        return Tokens.of(_run_spacy(nlp, docs, idle))
    from ruledsl.corpus.text.inference.batch import DocBatch
    from ruledsl.corpus.text.inference.blas import one_blas_thread

    batch = DocBatch(docs)
    for name, step in steps.items():
        if step:
            with one_blas_thread():
                step(batch)
        else:
            batch = DocBatch(
                _run_spacy(nlp, batch.flush(), [each for each in nlp.pipe_names if each != name])
            )
    return Tokens(batch.read(*ATTRIBUTES), batch.counts, batch.docs[0].vocab.strings)
