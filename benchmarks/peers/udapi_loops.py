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


def crossing(nodes):
    """Pairs of dependents whose edges cross, of which one or both are non-projective."""
    found = set()
    for b in (node for node in nodes if node.is_nonprojective()):
        low, high = sorted((b.ord, b.parent.ord))
        for d in b.root.descendants:
            left, right = sorted((d.ord, d.parent.ord))
            if left and (low < left < high < right or left < low < right < high):
                found |= {(b, d), (d, b)}
    return found


def agreeing(nodes, same):
    numbers = ((v, s, v.feats["Number"], s.feats["Number"]) for v, s in subjects(nodes))
    return [(v, s) for v, s, one, other in numbers if one and other and (one == other) == same]


def near(nodes, most):
    return [
        (v, n)
        for v in nodes
        if v.upos == "VERB"
        for n in v.root.descendants[max(v.ord - 1 - most, 0) : v.ord + most]
        if n.upos == "PROPN"
    ]


QUERIES = {
    "v >nsubj s where s.Number = v.Number": lambda nodes: agreeing(nodes, True),
    "v >nsubj s where s.Number != v.Number": lambda nodes: agreeing(nodes, False),
    "v[pos=VERB] and n[pos=PROPN] where n within 3 words of v": lambda nodes: near(nodes, 3),
    "v >obj o unless (v where o within 3 words of v)": lambda nodes: [
        (o.parent, o) for o in nodes if o.deprel == "obj" and abs(o.ord - o.parent.ord) > 3
    ],
    "x[projective=no]": lambda nodes: [x for x in nodes if x.is_nonprojective()],
    "b and d where b crosses d": crossing,
    "x[not has <@dep]": lambda nodes: [x for x in nodes if x.parent.is_root()],
    "x[(pos=NOUN, Number=Plur) or pos=PRON]": lambda nodes: [
        x for x in nodes if (x.upos == "NOUN" and x.feats["Number"] == "Plur") or x.upos == "PRON"
    ],
    "a <amod h >amod b where a may be b": lambda nodes: [
        (a, a.parent, b) for a in nodes if a.deprel == "amod" for b in a.parent.children if b.deprel == "amod"
    ],
    "h >amod a unless (h >amod b where b != a)": lambda nodes: [
        (a.parent, a)
        for a in nodes
        if a.deprel == "amod" and all(b is a or b.deprel != "amod" for b in a.parent.children)
    ],
    'x[Number!=Sing | ""]': lambda nodes: [x for x in nodes if x.feats["Number"] not in ("Sing", "")],
    "x[token_id=2, pos=VERB]": lambda nodes: [x for x in nodes if x.ord == 2 and x.upos == "VERB"],
    "x[surface=don't]": lambda nodes: [x for x in nodes if (x.multiword_token or x).form == "don't"],
    "x[misc.SpaceAfter=No]": lambda nodes: [x for x in nodes if x.misc["SpaceAfter"] == "No"],
    "x[meta.sent_id=/reviews.*/, pos=ADJ]": lambda nodes: [
        x for x in nodes if x.upos == "ADJ" and x.root.sent_id.startswith("reviews")
    ],
}


def attach(nodes):
    moves = [(n, n.parent.parent) for n in nodes if n.deprel == "nmod" and n.parent.deprel == "obj"]
    for n, v in moves:
        n.parent, n.deprel = v, "obl"


def set_number(nodes):
    for d, number in [(d, d.parent.feats["Number"]) for d in nodes if d.deprel == "det"]:
        d.feats["Number"] = number


# These change the nodes.
EDITS = {"v >obj >nmod n -> attach v >obl n": attach, "n >det d -> set d.Number = n.Number": set_number}
