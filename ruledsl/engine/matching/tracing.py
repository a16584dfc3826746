"""What a matcher tells an observer as it applies a premise in its author's order."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ruledsl.arrays import Ints
from ruledsl.compiler import ir
from ruledsl.engine.matching.planning import compile_path
from ruledsl.engine.matching.walks import View, Walks
from ruledsl.syntax.ast import Name

# A name stands for binding it, when its node must differ from the others', or be the one that it has.
# A whole test or path is one that has to do with mentions.
Traced = ir.Path | Name | ir.Distinct | ir.Condition | ir.Not | ir.NodeTest | ir.RegularPath


class TraceEvent(NamedTuple):
    """One part applied. `before` and `after` pair rows of `table` with the nodes at hand.

    A path expression may be read `backward`. For an `unless`, `found` has the matches of its body.
    """

    part: Traced
    view: View
    table: dict[str, Ints]
    before: Walks
    after: Walks
    backward: bool = False
    found: dict[str, Ints] | None = None

    @property
    def stopped(self) -> list[int]:
        """The nodes at hand in the rows that are lost."""
        return sorted(set(self.before.node[~np.isin(self.before.row, self.after.row)].tolist()))


Observer = Callable[[TraceEvent], None]


def is_guard(test: ir.Test) -> bool:
    """Whether a test is a `not is` or a `not has`. On a name, a trace applies it after the chains."""
    return isinstance(test, ir.Is | ir.Has) and test.negated


def trace_path(
    view: View, path: ir.Path, walks: Walks, backward: bool, table: dict[str, Ints], observe: Observer
) -> Walks:
    """Follow a path expression a part at a time, for as long as any walk is left."""
    parts = path.parts if isinstance(path, ir.Concatenation) else (path,)
    for part in reversed(parts) if backward else parts:
        if walks.size:
            operator = compile_path(part)
            after = (operator.reverse if backward else operator).walk(view, walks).distinct()
            observe(TraceEvent(part, view, table, walks, after, backward))
            walks = after
    return walks
