"""The benchmark premises as plain loops over udapi's nodes. Each gives its list of matches."""

import re

SUBJECTS = {"nsubj", "nsubj:pass", "csubj"}
OBJECTS = {"obj", "iobj", "ccomp", "xcomp"}
VERBALISED = re.compile(".*(ize|ise|ify)")


def clauses(nodes, label):
    return [
        (s, s.parent, o) for s in nodes if s.deprel == "nsubj" for o in s.parent.children if o.deprel == label
    ]


def subjects(nodes):
    return [(s.parent, s) for s in nodes if s.deprel == "nsubj"]


TWELVE = {
    "h >amod d": lambda nodes: [(d.parent, d) for d in nodes if d.deprel == "amod"],
    "s <nsubj v >obj o": lambda nodes: clauses(nodes, "obj"),
    "s[pos=PRON] <nsubj v[pos=VERB, lemma=have] >obj o[pos=NOUN]": lambda nodes: [
        (s, v, o)
        for v in nodes
        if v.lemma == "have" and v.upos == "VERB"
        for s in v.children
        if s.deprel == "nsubj" and s.upos == "PRON"
        for o in v.children
        if o.deprel == "obj" and o.upos == "NOUN"
    ],
    "v[lemma=announce] >nsubj s": lambda nodes: [
        (v, s) for v in nodes if v.lemma == "announce" for s in v.children if s.deprel == "nsubj"
    ],
    "s <nsubj v >obl o >case c": lambda nodes: [
        (s, v, o, c) for s, v, o in clauses(nodes, "obl") for c in o.children if c.deprel == "case"
    ],
    "s <nsubj v >obj o >nmod n >case c[lemma=of]": lambda nodes: [
        (s, v, o, n, c)
        for s, v, o in clauses(nodes, "obj")
        for n in o.children
        if n.deprel == "nmod"
        for c in n.children
        if c.deprel == "case" and c.lemma == "of"
    ],
    "s <(nsubj | nsubj:pass | csubj) v >(obj | iobj | ccomp | xcomp) o": lambda nodes: [
        (s, s.parent, o)
        for s in nodes
        if s.deprel in SUBJECTS
        for o in s.parent.children
        if o.deprel in OBJECTS
    ],
    "v[pos=VERB] >nsubj s unless v >obj _": lambda nodes: [
        (v, s) for v, s in subjects(nodes) if v.upos == "VERB" and all(o.deprel != "obj" for o in v.children)
    ],
    "v[lemma=say] >_+ d[pos=PROPN]": lambda nodes: [
        (v, d) for v in nodes if v.lemma == "say" for d in v.descendants if d.upos == "PROPN"
    ],
    "v >nsubj s where s after v": lambda nodes: [(v, s) for v, s in subjects(nodes) if s.ord > v.ord],
    "v[lemma=/.*(ize|ise|ify)/] >obj o": lambda nodes: [
        (o.parent, o) for o in nodes if o.deprel == "obj" and VERBALISED.fullmatch(o.parent.lemma)
    ],
    "a <amod h >amod b": lambda nodes: [
        (a, a.parent, b)
        for a in nodes
        if a.deprel == "amod"
        for b in a.parent.children
        if b.deprel == "amod" and b is not a
    ],
}


def across(node, labels):
    """The neighbours of a node over an edge with one of these labels, each with the label."""
    below = [(child, child.deprel) for child in node.children if child.deprel in labels]
    return [*below, (node.parent, node.deprel)] if node.deprel in labels else below


def path(nodes, first, *rest):
    """Paths whose first and last labels differ, so that none is found along with its reverse."""
    found = [pair for d in nodes if d.deprel == first for pair in ((d, d.parent), (d.parent, d))]
    for label in rest:
        found = [
            (*trail, node) for trail in found for node, _ in across(trail[-1], (label,)) if node not in trail
        ]
    return found


def path_only(nodes, labels, within=4):
    found, frontier = [], [((node,), frozenset()) for node in nodes]
    for _ in range(within):
        frontier = [
            ((*trail, node), seen | {label})
            for trail, seen in frontier
            for node, label in across(trail[-1], labels)
            if node not in trail
        ]
        found += [trail for trail, seen in frontier if seen == labels and trail[0].ord < trail[-1].ord]
    return found


def path_with(nodes, first, second, within=4):
    def longer(trail):
        end = trail[-1]
        around = end.children if end.parent.is_root() else [*end.children, end.parent]
        return [(*trail, node) for node in around if node not in trail]

    def grown(trails):
        for trail in trails:
            yield trail
            if len(trail) <= within:
                yield from grown(longer(trail))

    both_ends = grown(trail[::-1] for trail in grown(path(nodes, first, second)))
    return {trail if trail[0].ord < trail[-1].ord else trail[::-1] for trail in both_ends}


PATHS = {
    "path nsubj obj": lambda nodes: path(nodes, "nsubj", "obj"),
    "path nsubj obl case": lambda nodes: path(nodes, "nsubj", "obl", "case"),
    "path nsubj obj nmod case": lambda nodes: path(nodes, "nsubj", "obj", "nmod", "case"),
    "path (compound | amod)": lambda nodes: [
        (d.parent, d) for d in nodes if d.deprel in ("compound", "amod")
    ],
    "path only {nsubj, amod}": lambda nodes: path_only(nodes, {"nsubj", "amod"}),
    "path with obj nmod": lambda nodes: path_with(nodes, "obj", "nmod"),
}
