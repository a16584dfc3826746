"""A rule's premise, compiled to a function from a graph to its matches."""

from __future__ import annotations

from ruledsl import limits
from ruledsl.engine.matching.budget import SentenceTooLarge
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.matching.matches import Matches
from ruledsl.engine.matching.paths import PathMatcher
from ruledsl.engine.matching.patterns import PatternMatcher
from ruledsl.engine.matching.walks import TooManyMatches, View
from ruledsl.errors import LimitError
from ruledsl.syntax import ast


class Matcher:
    """The premise must be free of blocking errors. `name` is the rule's, for messages."""

    def __init__(self, premise: ast.Premise, name: str, parse_only: bool = False) -> None:
        self.name = name
        self.parse_only = parse_only
        labels = (label for edge in ast.find(premise, ast.Edge, values=False) for label in edge.labels or ())
        self.word_order = any(isinstance(label, ast.Word) and label.text == ast.NEXT for label in labels)
        self._matcher = PathMatcher(premise) if isinstance(premise, ast.Path) else PatternMatcher(premise)

    def __call__(self, graph: Graph) -> Matches:
        try:
            return self._matcher.match(View(graph, graph.mergeable if self.parse_only else graph.visible))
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
