"""The options of `significance` and `select`. `--help` imports this, so checks are imported on use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from ruledsl import limits
from ruledsl.errors import RuledslError
from ruledsl.evaluation.options import EvaluateOptions, Names
from ruledsl.files import StrPath
from ruledsl.lazy import lazy
from ruledsl.options import Flag

if TYPE_CHECKING:
    from ruledsl.ablation.classes import Classes

_TEST = "Test this set and show its counts; repeatable. Default: each rule."
_SUBSETS = (
    "The subsets to score: N for each test, drawn in pairs; all; or those in FILE, one a line. "
    "Default: all up to ten rules, and 512 pairs beyond."
)
_METRIC = "ratio (or recall), precision or f1. Default: ratio for the chi-square, f1 for effects."
_CLASSES = "The bounds between classes. Default: 0.2,0.5,0.8."


@dataclass(frozen=True, kw_only=True)
class SignificanceOptions(EvaluateOptions):
    """Which sets of rules are tested, over which subsets, and how strictly."""

    test: Annotated[str | Iterable[Names] | None, Flag(_TEST, "A,B", repeated=True)] = None
    subsets: Annotated[int | StrPath | Iterable[Names] | None, Flag(_SUBSETS, "N|all|FILE")] = None
    seed: Annotated[int, Flag("The seed for drawing subsets and for resampling.", "N")] = 0
    alpha: Annotated[float, Flag("The largest p that is significant.", "P")] = 0.1
    metric: Annotated[str | None, Flag(_METRIC, "NAME")] = None
    classes: Annotated[str | Sequence[float] | None, Flag(_CLASSES, "quartiles|BOUNDS")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.metric is not None:
            vars(self).update(metric=_checked_metric(self.metric))
        _ = self.bounds  # Bad bounds are refused now.
        if not 0 < self.alpha < 1:
            raise RuledslError(
                f"--alpha must be above 0 and below 1, not {self.alpha:g}", hint="5% is written 0.05"
            )
        _check_seed(self.seed)

    @lazy
    def bounds(self) -> Classes:
        """`classes`, parsed."""
        from ruledsl.ablation.classes import choose_classes

        return choose_classes(self.classes)

    @property
    def shift_metric(self) -> str:
        """The metric of the chi-square test."""
        return self.metric or "ratio"

    @property
    def effect_metric(self) -> str:
        return self.metric or "f1"


@dataclass(frozen=True, kw_only=True)
class SelectOptions(EvaluateOptions):
    """How a set of rules is chosen, and how the choice is cross-validated."""

    metric: Annotated[str, Flag("The score of a set: f1, ratio (or recall) or precision.", "NAME")] = "f1"
    folds: Annotated[int, Flag("The number of folds for cross-validation.", "N")] = 5
    seed: Annotated[int, Flag("The seed for the folds and the search.", "N")] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(metric=_checked_metric(self.metric))
        _check_seed(self.seed)
        if not 2 <= self.folds <= limits.FOLDS:
            raise RuledslError(f"--folds must be from 2 to {limits.FOLDS}, not {self.folds}")


def _checked_metric(name: str) -> str:
    from ruledsl.evaluation.tally import checked_metric

    return checked_metric(name)


def _check_seed(seed: int) -> None:
    if seed < 0:
        raise RuledslError(f"--seed must be 0 or more, not {seed}")
