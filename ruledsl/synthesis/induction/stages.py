"""The graphs in which a new rule can run."""

from __future__ import annotations

from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.graph import Graph
from ruledsl.engine.ruleset import RuleSet
from ruledsl.syntax import ast
from ruledsl.synthesis.induction.drafts import parsed


def graphs(ruleset: RuleSet, corpus: Corpus) -> dict[int, Graph]:
    """By priority: the graph as the edit rules leave it, and as it is before they merge anything.

    A merge can swallow the words of a triple, as in "heparin-induced thrombocytopenia".
    """
    edits = [rule for rule in ruleset.rules if not isinstance(rule.action, ast.Extract)]
    merges = [rule.priority for rule in edits if isinstance(rule.action, ast.Merge)]
    priorities = [min([0, *(rule.priority for rule in edits)]), *([max(merges) + 1] if merges else [])]
    probes = [parsed(f"rule probe priority {priority}: path ROOT -> extract")[0] for priority in priorities]
    seen = {outcome.rule.priority: outcome.graph for outcome in RuleSet([*edits, *probes]).run(corpus, False)}
    return {priority: seen[priority] for priority in priorities}
