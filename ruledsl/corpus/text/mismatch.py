"""Stopping, or warning, when raw text is not in the language of the model that is to parse it."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from ruledsl.corpus.joining import sized
from ruledsl.corpus.options import DefaultModel
from ruledsl.corpus.text.guessing import Guess, other_language
from ruledsl.corpus.text.languages import PROFILES
from ruledsl.corpus.text.models import Model
from ruledsl.errors import RuledslError, RuledslWarning

if TYPE_CHECKING:
    from ruledsl.corpus.text.parsing import Passage

# Long enough that a quotation is a small part of it.
_STRETCH_CHARACTERS = 30_000
# Past a file's first stretch, a sample of each is enough.
_SAMPLE_CHARACTERS = 3_000


def _mismatch(guess: Guess, model: Model, start: Passage, line: int | None, refused: bool) -> RuledslError:
    default = isinstance(model.name, DefaultModel)
    language = PROFILES[model.language].name if model.language in PROFILES else f"`{model.language}`"
    message = (
        f"{'the text from here on' if line else 'this text'} seems to be {guess.text}, "
        f"but the {'default ' * default}model `{model.name}` parses {language}"
    )
    hint = "name a model for its language with --model" + (f", such as {guess.model}" if guess.model else "")
    hint += f"; --model {model.name} parses it all the same" * refused
    return RuledslError(message, start.source, line, hint)


def check_language(passages: Iterable[Passage], model: Model) -> Iterator[Passage]:
    """Pass the passages on. A source that clearly opens in another language is refused by the default model.

    A model that the user named, weaker evidence, or a change further on gives one warning for each language.
    """
    warned: set[str] = set()
    for _, source in groupby(passages, lambda passage: passage.source):
        for later, stretch in enumerate(sized(source, lambda each: len(each.text), _STRETCH_CHARACTERS)):
            text = "\n\n".join(passage.text for passage in stretch)
            suspect = not later or other_language(text[-_SAMPLE_CHARACTERS:], model.language)
            if suspect and (guess := other_language(text, model.language)):
                refused = guess.clear and not later and isinstance(model.name, DefaultModel)
                mismatch = _mismatch(guess, model, stretch[0], stretch[0].line if later else None, refused)
                if refused:
                    raise mismatch
                if guess.text not in warned:
                    warned.add(guess.text)
                    warnings.warn(str(mismatch), RuledslWarning, stacklevel=2)
            yield from stretch
