import gc
import weakref

import ruledsl
from tests.parses import conllu


def test_a_graph_and_its_definitions_are_freed_without_the_cycle_collector(write):
    rules = ruledsl.loads("def f(a, b): a >dobj b\nrule r: a >f b -> extract (a, a, phrase(a along f))")
    corpus = ruledsl.read(write("a.conllu", conllu("eats/0/ROOT hay/1/dobj")))
    gc.disable()
    try:
        [graph] = [weakref.ref(each.graph) for each in rules.ruleset.run(corpus) if len(each.matches)]
        assert graph() is None
    finally:
        gc.enable()
