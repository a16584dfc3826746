"""Random patterns that spaCy's DependencyMatcher can express give its matches."""

import random

from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc
from spacy.vocab import Vocab

import ruledsl
from tests.random_rules import LABELS, corpus_of, tree

OPERATORS = {">": ">_", "<": "<_", ">>": ">_+", "<<": "<_+", ".": ">@next", ";*": "<@next+"}


def random_pattern(rng):
    """The same pattern in both notations."""
    chains, nodes = [], []
    for i in range(rng.randint(2, 4)):
        options = {"lemma": "abc", "pos": ["NOUN", "VERB"], "dep": LABELS}
        tests = {name: rng.choice(values) for name, values in options.items() if rng.random() < 0.2}
        node = f"n{i}" + (f"[{', '.join(map('='.join, tests.items()))}]" if tests else "")
        nodes.append(
            {"RIGHT_ID": f"n{i}", "RIGHT_ATTRS": {name.upper(): value for name, value in tests.items()}}
        )
        if i:
            left, operator = f"n{rng.randrange(i)}", rng.choice(list(OPERATORS))
            nodes[-1] |= {"LEFT_ID": left, "REL_OP": operator}
            node = f"{left} {OPERATORS[operator]} {node}"
        chains.append(node)
    return " and ".join(chains), nodes


def doc_of(vocab, words):
    form, lemma, pos, dep = ([word[key] for word in words] for key in ("form", "lemma", "pos", "dep"))
    heads = [i if word["head"] < 0 else word["head"] for i, word in enumerate(words)]
    return Doc(vocab, form, lemmas=lemma, pos=pos, deps=dep, heads=heads)


def test_matches_equal_spacys():
    rng, vocab = random.Random(0), Vocab()
    trees = [words for words in (tree(rng) for _ in range(30)) if sum(w["head"] < 0 for w in words) == 1]
    corpus, docs = corpus_of(trees), [doc_of(vocab, words) for words in trees]
    compared = 0
    for _ in range(100):
        premise, pattern = random_pattern(rng)
        matcher = DependencyMatcher(vocab)
        matcher.add("pattern", [pattern])
        # spaCy may give one word to two names.
        theirs = {
            tuple(int(start) + token for token in tokens)
            for start, doc in zip(corpus.starts, docs, strict=False)
            for _, tokens in matcher(doc)
            if len(set(tokens)) == len(tokens)
        }
        [found] = ruledsl.search(premise, corpus).parts
        assert sorted(zip(*found.matches.columns, strict=True)) == sorted(theirs), premise
        compared += len(theirs)
    assert compared > 1000
