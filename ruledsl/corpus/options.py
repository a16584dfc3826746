"""How input is to be read."""

from __future__ import annotations

from dataclasses import dataclass


class DefaultModel(str):
    """A model's name that the user did not give. Text in another language is then refused, not warned of."""


DEFAULT_MODEL: str = DefaultModel("en_core_web_sm")


@dataclass(frozen=True)
class ReadOptions:
    model: str = DEFAULT_MODEL  # the spaCy model that parses raw text
    lines: bool = False  # raw text has one sentence a line
    pretokenized: bool = False  # as `lines`, and its tokens are separated by spaces
    enhanced: bool = False  # read the edges of CoNLL-U's DEPS column
    encoding: str | None = None
    skip_invalid: bool = False  # leave out malformed sentences, and warn with their number
    attributes: frozenset[str] | None = None  # the node attributes that will be read; None for all
    resumable: bool = False  # cache every parse of this run, even past the cache's bound
