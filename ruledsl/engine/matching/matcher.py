"""A rule's premise, compiled to a function from a graph to its matches."""

from __future__ import annotations

from ruledsl import limits
from ruledsl.compiler import ir
from ruledsl.engine.matching.budget import SentenceTooLarge
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.paths import PathMatcher
from ruledsl.engine.matching.pattern_tracer import PatternTracer
from ruledsl.engine.matching.patterns import PatternMatcher, Table
from ruledsl.engine.matching.tracing import Observer
from ruledsl.engine.matching.walks import TooManyMatches, View
from ruledsl.errors import LimitError


class Matcher:
    """The premise must be free of blocking errors. `name` is the rule's or definition's, for messages."""

    def __init__(self, premise: ir.Conjunction, name: str) -> None:
        self.name = name
        path = premise.simple_path
        self._matcher = PathMatcher(path) if path else PatternMatcher(premise)

    def __call__(self, graph: Graph, complete: bool = False) -> Matches:
        try:
            return self._matcher.match(View.of(graph, complete))
        except TooManyMatches as excess:
            raise self.refusal(graph, excess) from None

    def trace(self, graph: Graph, start: Table, observe: Observer) -> None:
        """Match in the author's order, and tell of each part. A pattern grows from the name in `start`."""
        try:
            if isinstance(self._matcher, PathMatcher):
                self._matcher.trace(View.of(graph), observe)
            else:
                PatternTracer(self._matcher.pattern).trace(View.of(graph), start, observe)
        except TooManyMatches as excess:
            raise self.refusal(graph, excess) from None

    def refusal(self, graph: Graph, excess: TooManyMatches) -> LimitError:
        token = excess.token if graph.origin is None else graph.origin[excess.token]
        return SentenceTooLarge.at(
            graph.corpus,
            int(graph.corpus.sentence[token]),
            f"`{self.name}` passes the limit of {limits.MATCHES_PER_SENTENCE:,} partial matches",
            "give its steps labels or bounds, as in `>conj{1,3}`",
        )
