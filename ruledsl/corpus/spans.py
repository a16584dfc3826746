"""Layers of spans over a corpus's tokens: entities and coreference chains."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from ruledsl.lazy import lazy

ENTITY, COREFERENCE = "entity", "coreference"
# Marks the ids that only number a document's mentions. The next document uses them again.
NUMBERED = "numbered"
# Joins the ids of a composite mention, such as "renal and hepatic failure".
ID_SEPARATOR = "|"

# A span is the tokens `first` to `last` of one sentence. A missing type or id is the empty string.
SPAN_SCHEMA = pl.Schema(
    {"first": pl.Int64, "last": pl.Int64, "layer": pl.String, "type": pl.String, "id": pl.String}
)


class SpanLayers:
    """Spans that may touch, nest or overlap. They are read on first use, since most rules need none."""

    def __init__(self, make: Callable[[], pl.DataFrame] = SPAN_SCHEMA.to_frame) -> None:
        self._make = make

    @classmethod
    def of(cls, frame: pl.DataFrame) -> SpanLayers:
        return cls(lambda: frame)

    def __reduce__(self) -> tuple[Callable[..., SpanLayers], tuple[pl.DataFrame]]:
        return SpanLayers.of, (self.frame,)

    @lazy
    def frame(self) -> pl.DataFrame:
        """The rows of SPAN_SCHEMA."""
        frame = self._make()
        self._make = lambda: frame  # Lets go of the input.
        return frame


NO_SPANS = SpanLayers()
