"""Learning accuracy: how near a predicted class is to the right one."""

from __future__ import annotations

from typing import NamedTuple

from ruledsl.ontology.hierarchy import Hierarchy


class Accuracy(NamedTuple):
    strict: float  # Hahn and Schnattinger's LA, with a class below the right one counted as wrong
    lenient: float  # the same, with such a class counted as right
    jaccard: float  # the share of the two paths' classes that are on both
    exact: float


def accuracy(hierarchy: Hierarchy, predicted: int, gold: int) -> Accuracy:
    """
    >>> tree = Hierarchy({"object": [], "hardware": ["object"], "pc": ["hardware"], "printer": ["hardware"]})
    >>> [accuracy(tree, tree.index[name], tree.index["pc"]).strict for name in ("hardware", "printer")]
    [0.75, 0.6]
    """
    depth, to_gold, to_predicted = hierarchy.depth, hierarchy.distances[gold], hierarchy.distances[predicted]
    if predicted in to_gold:
        share = float(depth[predicted] / (depth[predicted] + to_gold[predicted]))
        return Accuracy(share, share, share, float(predicted == gold))
    shortest = {each for each, distance in to_gold.items() if depth[each] + distance == depth[gold]}
    # The classes at which a shortest path to the gold class parts from every path to the predicted one.
    forks = {
        parent
        for each in shortest - to_predicted.keys()
        for parent in hierarchy.parents[each]
        if parent in to_predicted and depth[parent] + 1 == depth[each]
    } | ({gold} & to_predicted.keys())
    strict, jaccard = max(
        (
            depth[fork] / (depth[fork] + 2 * to_predicted[fork]),
            depth[fork] / (depth[gold] + to_predicted[fork]),
        )
        for fork in forks
    )
    return Accuracy(float(strict), 1.0 if gold in to_predicted else float(strict), float(jaccard), 0.0)
