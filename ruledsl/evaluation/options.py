"""The options of `evaluate`. `--help` imports this, so what checks a value is imported on use."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

from ruledsl.corpus.options import ReadOptions
from ruledsl.options import Flag

# A set of rules: "r1,r2" or ["r1", "r2"].
Names = str | Iterable[str]

_MATCH = (
    "How triples are compared: exact, head, arguments, carb, benchie or ids. "
    "Default: the last three for those benchmarks' files and for labels by id, else exact."
)
_CORPUS = "The documents that GOLD labels by id, if it is a table; repeatable."
_LEAST = "Leave out triples whose confidence is below this."
_PART = "Use two thirds of GOLD's documents or sentences, or the other third."


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions:
    """Which rules are scored, on which sentences, and how. A bad value is refused before anything is read."""

    match: Annotated[str | None, Flag(_MATCH, "MODE")] = None
    part: Annotated[str | None, Flag(_PART, "work|held-out")] = None
    corpus: Annotated[Any, Flag(_CORPUS, "CORPUS", repeated=True)] = None  # anything that `read` takes
    only: Annotated[Names | None, Flag("Run these rules alone.", "A,B", repeated=True)] = None
    without: Annotated[Names | None, Flag("Leave these rules out.", "A,B", repeated=True)] = None
    min_confidence: Annotated[float, Flag(_LEAST, "P")] = 0.0
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        vars(self).update({name: _reusable(value) for name, value in vars(self).items() if name != "corpus"})
        if self.match is not None:
            from ruledsl.evaluation.modes import checked_mode

            vars(self).update(match=checked_mode(self.match))
        if self.part:
            from ruledsl.evaluation.gold.gold import checked_part

            vars(self).update(part=checked_part(self.part))


def _reusable(value: object) -> object:
    """Iterables as lists, since options are read more than once, and are pickled with their result."""
    return (
        list(map(_reusable, value)) if isinstance(value, Iterable) and not isinstance(value, str) else value
    )
