"""How input is to be read."""

from __future__ import annotations

from dataclasses import dataclass

DEFAULT_MODEL = "en_core_web_sm"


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
