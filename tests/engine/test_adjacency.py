"""Each way of looking nodes up gives what a loop gives."""

from collections import defaultdict

import numpy as np
import pytest

from ruledsl.engine.matching.adjacency import Adjacency

SIZE = 3000


@pytest.mark.parametrize("sources", [1, 300, 700, 2900], ids=["one", "sparse", "full blocks", "dense"])
@pytest.mark.parametrize("asked", [1, 50, 2000])
@pytest.mark.parametrize("repeats", [False, True])
def test_a_look_up_equals_a_loop(sources, asked, repeats):
    rng = np.random.default_rng(sources + asked)
    source = rng.choice(720 if sources == 700 else SIZE, sources, replace=repeats)
    values, nodes = rng.integers(SIZE, size=sources), np.append(rng.integers(SIZE, size=asked), source[0])
    listed = defaultdict(list)
    for node, value in zip(source, values, strict=True):
        listed[node].append(value)
    found = Adjacency(source, values, SIZE).follow(nodes)
    assert [*zip(*found, strict=True)] == [(row, v) for row, node in enumerate(nodes) for v in listed[node]]
