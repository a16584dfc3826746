"""How input is to be read."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from ruledsl.errors import RuledslError
from ruledsl.options import Flag


class DefaultModel(str):
    """A model's name that the user did not give. Text in another language is then refused, not warned of."""


DEFAULT_MODEL: str = DefaultModel("en_core_web_sm")


@dataclass(frozen=True)
class ReadOptions:
    """The options of everything that reads a corpus."""

    model: Annotated[str, Flag("The spaCy model that parses raw text.", "NAME")] = DEFAULT_MODEL
    language: Annotated[str | None, Flag("The language of input that comes parsed.", "CODE")] = None
    lines: Annotated[bool, Flag("Raw text has one sentence a line.")] = False
    pretokenized: Annotated[bool, Flag("As --lines, keeping the spaced tokens.")] = False
    enhanced: Annotated[bool, Flag("Also match the edges of CoNLL-U's DEPS column.")] = False
    ignore_entities: Annotated[bool, Flag("Ignore the entities that the input marks.")] = False
    encoding: Annotated[str | None, Flag("The input's encoding, if not UTF-8.", "NAME")] = None
    skip_invalid: Annotated[bool, Flag("Leave out malformed sentences and count them.")] = False
    attributes: frozenset[str] | None = None  # the node attributes that will be read; None for all
    prefilter: Any = None  # a run's `Prefilter`, which `--help` should not have to import
    resumable: bool = False  # cache every parse of this run, even past the cache's bound

    def __post_init__(self) -> None:
        if self.language is not None and not re.fullmatch("[A-Za-z]{2,3}([-_][A-Za-z]+)?", self.language):
            hint = "write a code such as `en` or `de`, as at the start of a treebank's file name"
            raise RuledslError(f"--language: `{self.language}` is not a language code", hint=hint)


# A type checker can't derive keywords from a dataclass. Nothing reads this when the program runs.
class Reading(TypedDict, total=False):
    """The flags of the command line, and `attributes`: the only node attributes that a parse must have."""

    model: str
    language: str | None
    lines: bool
    pretokenized: bool
    enhanced: bool
    ignore_entities: bool
    encoding: str | None
    skip_invalid: bool
    attributes: frozenset[str] | None
