"""The engine's plain twin: the language's definition, one sentence and one assignment at a time."""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise, product

from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings


@dataclass
class Sentence:
    """Words are dicts of form, lemma, pos, dep, feats and head, which counts from 0 and is -1 for a root."""

    words: list
    links: set = field(default_factory=set)
    dropped: set = field(default_factory=set)

    def __post_init__(self):
        self.node = list(range(len(self.words)))
        self.known_routes = {}
        self.parse = {(w["head"], i, w["dep"]) for i, w in enumerate(self.words) if w["head"] >= 0}
        self.links = self.links | {(a, b, ast.NEXT) for a, b in pairwise(self.node)}

    def nodes(self):
        return set(self.node) - self.dropped

    def members(self, node):
        return [token for token, owner in enumerate(self.node) if owner == node]

    def depth(self, token):
        head = self.words[token]["head"]
        return 0 if head < 0 else 1 + self.depth(head)

    def visible(self, links=True):
        edges = {
            (self.node[h], self.node[d], label)
            for h, d, label in self.parse | (self.links if links else set())
        }
        return frozenset((h, d, label) for h, d, label in edges if h != d and not {h, d} & self.dropped)

    def complete(self):
        edges = set()
        for h, d, label in self.parse | self.links:
            edges |= {(h, d, label), (self.node[h], d, label), (self.node[h], self.node[d], label)}
        return frozenset((h, d, label) for h, d, label in edges if h != d)

    def merge(self, nodes):
        owners = {self.node[node] for node in nodes}
        top = min(owners, key=lambda token: (self.depth(token), token), default=None)
        self.node = [top if owner in owners else owner for owner in self.node]


def among(value, choice, label=False):
    return any(
        value != ast.NEXT and re.fullmatch(option.pattern, value)
        if isinstance(option, ast.Regex)
        else value in (spellings(option.text) if label else [option.text])
        for option in choice
    )


def passes(word, tests):
    def values(name):
        if name == "lower":
            return [word["form"].lower()]
        if name in ast.ATTRIBUTES:
            return [word[name]]
        return (
            dict(pair.split("=") for pair in word["feats"].split("|") if "=" in pair).get(name, "").split(",")
        )

    return all(
        any(among(value, test.values, test.attribute.text == "dep") for value in values(test.attribute.text))
        != test.negated
        for test in tests
    )


def fits(edge, label, direction):
    named = label != ast.NEXT if edge.labels is None else among(label, edge.labels, label=True)
    return named and edge.direction in ("", direction)


def routes(sentence, edges, items, node):
    """Every way to take some steps from a node, as a tuple of (node reached, label, direction)."""
    key = (edges, *map(id, items), node)
    if key not in sentence.known_routes:
        sentence.known_routes[key] = _routes(sentence, edges, items, node)
    return sentence.known_routes[key]


def _routes(sentence, edges, items, node):
    found = {()}
    for item in items:
        found = {
            route + more
            for route in found
            for more in _routes_of_one(sentence, edges, item, route[-1][0] if route else node)
        }
    return found


def _routes_of_one(sentence, edges, item, node):
    if isinstance(item, ast.Node):
        return {()} if passes(sentence.words[node], item.tests) else set()
    if (item.least, item.most) != (1, 1):
        once = ast.Step(item.span, item.move, item.tests)
        found, current = set(), {()}
        for times in range(1 + (item.most or item.least + len(sentence.words))):
            if times >= item.least:
                found |= current
            current = {
                r + m for r in current for m in _routes_of_one(sentence, edges, once, r[-1][0] if r else node)
            }
            current = {
                route for route in current if len({node, *(step[0] for step in route)}) == len(route) + 1
            }
        return found
    if isinstance(item.move, ast.Group):
        found = {route for branch in item.move.branches for route in routes(sentence, edges, branch, node)}
    else:
        found = {(step,) for step in _around(edges, node) if fits(item.move, *step[1:])}
    return {route for route in found if passes(sentence.words[route[-1][0] if route else node], item.tests)}


def _around(edges, node):
    down = [(d, label, ">") for h, d, label in edges if h == node]
    return down + [(h, label, "<") for h, d, label in edges if d == node]


def _simple_paths(edges, nodes, route, longest):
    if route:
        yield route
    if len(route) < longest:
        for step in _around(edges, nodes[-1]):
            if step[0] not in nodes:
                yield from _simple_paths(edges, (*nodes, step[0]), (*route, step), longest)


def match_path(sentence, path, edges):
    """The set of (nodes, label), the label being that of a path's only edge."""
    longest = path.within or (len(sentence.words) if path.form == "sequence" else ast.DEFAULT_WITHIN)
    if not any(word.text == ast.NEXT for word in ast.find(path, ast.Word)):
        edges = frozenset(edge for edge in edges if edge[2] != ast.NEXT)
    fitting = {node: routes(sentence, edges, path.steps, node) for node in sentence.nodes()}
    found = set()
    for start in sentence.nodes():
        for route in _simple_paths(edges, (start,), (), longest):
            nodes = (start, *(step[0] for step in route))
            if path.form == "sequence":
                good = route in fitting[start]
            elif path.form == "with":
                good = any(
                    route[i:j] in fitting[nodes[i]] and all(s[1] != ast.NEXT for s in route[:i] + route[j:])
                    for i in range(len(nodes))
                    for j in range(i, len(nodes))
                )
            else:
                good = all(
                    any(fits(s.move, label, way) and passes(sentence.words[n], s.tests) for s in path.steps)
                    for n, label, way in route
                ) and all(any(fits(s.move, *step[1:]) for step in route) for s in path.steps)
            if good:
                found.add((nodes, route[0][1] if len(route) == 1 else None))
    return {
        (nodes, label) for nodes, label in found if nodes[0] < nodes[-1] or (nodes[::-1], label) not in found
    }


def _chain_holds(sentence, edges, chain, binding, ties, loose):
    """Whether a chain fits a full assignment. Adds to `ties` the names that it joins with no edge."""
    anywhere = range(len(sentence.words)) if loose else sentence.nodes()
    last, items = None, []
    for item in chain.items:
        items.append(item)
        if isinstance(item, ast.Node) and item.name:
            name = item.name.text
            starts = [binding[last]] if last else anywhere
            ways = {
                r
                for s in starts
                for r in routes(sentence, edges, items, s)
                if (r[-1][0] if r else s) == binding[name]
            }
            if not ways:
                return False
            if last and () in ways:
                ties.append({last, name})
            last, items = name, []
    return bool(routes(sentence, edges, items, binding[last]))


def match_pattern(sentence, pattern, edges, outer=None, loose=False):
    """Every assignment, as a dict from name to node or None."""
    outer = outer or {}
    if any(outer.get(name, 0) is None for name in pattern.required):
        return []
    new = [name for name in pattern.required if name not in outer]
    found = []
    for nodes in product(range(len(sentence.words)) if loose else sentence.nodes(), repeat=len(new)):
        binding, ties = outer | dict(zip(new, nodes, strict=True)), [set(outer)]
        if not all(_chain_holds(sentence, edges, chain, binding, ties, loose) for chain in pattern.chains):
            continue
        if loose or all(binding[a] != binding[b] or b in _tied(a, ties) for a in new for b in binding):
            found.append(binding)
    for maybe in pattern.maybes:
        empty = dict.fromkeys(maybe.names)
        found = [
            more for b in found for more in match_pattern(sentence, maybe, edges, b, loose) or [empty | b]
        ]
    return [
        b
        for b in found
        if all(None in (x := b[o.first.text], y := b[o.second.text]) or x < y for o in pattern.orders)
        and not any(match_pattern(sentence, u, sentence.complete(), b, True) for u in pattern.unlesses)
    ]


def _tied(name, ties):
    group = {name}
    for tie in ties * len(ties):
        if tie & group:
            group |= tie
    return group


def _matches(sentence, rule):
    """Each match with the nodes that count for `overrides`."""
    if isinstance(rule.premise, ast.Path):
        edges = sentence.visible(links=not isinstance(rule.action, ast.Merge))
        return [(match, set(match[0])) for match in match_path(sentence, rule.premise, edges)]
    found = match_pattern(sentence, rule.premise, sentence.visible())
    return [(match, {match[name] for name in rule.premise.required}) for match in found]


def _phrase(sentence, item, match):
    node = match[item.name.text]
    if node is None:
        return []
    own = sentence.members(node)
    cut = {token for name in item.cut for token in sentence.members(match[name.text])}

    def below(token):
        children = [
            (d, label) for h, d, label in sentence.parse if h == token and d not in own and d not in cut
        ]
        if token in own:
            children = [
                (d, label) for d, label in children if item.keep is None or among(label, item.keep, True)
            ]
            children = [(d, label) for d, label in children if not among(label, item.omit, True)]
        return [token, *(t for child, _ in children for t in below(child))]

    def along():
        edges = {
            (sentence.node[h], sentence.node[d], label) for h, d, label in sentence.parse | sentence.links
        }
        edges = {(h, d, label) for h, d, label in edges if among(label, item.route, True) and d not in cut}
        edges = {edge for edge in edges if edge[2] != ast.NEXT}
        reached = {node} | {
            d
            for h, d, label in edges
            if h == node
            and (item.keep is None or among(label, item.keep, True))
            and not among(label, item.omit, True)
        }
        for _ in sentence.words:
            reached |= {d for h, d, _ in edges if h in reached - {node}}
        return [token for other in reached for token in sentence.members(other)]

    tokens = sorted(along() if item.route else (t for token in own for t in below(token)))
    solid = [t for t in tokens if t == node or sentence.words[t]["dep"] != "punct"]
    return [t for t in tokens if solid[0] <= t <= solid[-1]]


def _triple(sentence, action, match):
    """Each slot as (text, tokens)."""

    def forms(tokens, lemma_of=None):
        return [(sentence.words[t]["lemma" if t == lemma_of else "form"], t) for t in sorted(tokens)]

    def fill(item):
        if isinstance(item, ast.Text):
            return [(item.text, None)]
        if isinstance(item, ast.Phrase):
            return forms(_phrase(sentence, item, match))
        node = match[item.name.text]
        return forms(sentence.members(node), node if item.lemma else None)

    if action.slots:
        slots = [[piece for item in slot for piece in fill(item)] for slot in action.slots]
    else:
        (first, *inner, last), label = match
        relation = forms(t for node in inner for t in sentence.members(node)) or [(label, None)]
        slots = [forms(sentence.members(first)), relation, forms(sentence.members(last))]
    return tuple(
        (" ".join(text for text, _ in s), tuple(sorted(t for _, t in s if t is not None))) for s in slots
    )


def extract(words, rules):
    """The sorted list of (subject, relation, object, names of rules)."""
    sentence, found, triples = Sentence(words), {}, []

    def survives(rule, nodes):
        overriders = [r for r in rules if rule.name in r.overrides]
        return not any(nodes <= cover for r in overriders for _, cover in found[r.name])

    for _, group in groupby(
        sorted(rules, key=lambda rule: (rule.stage, rule.name.text)), lambda rule: rule.stage
    ):
        stage = list(group)
        found |= {rule.name: _matches(sentence, rule) for rule in stage}
        for rule in stage:
            action = rule.action
            for match, nodes in found[rule.name]:
                if isinstance(action, ast.Extract):
                    triples.append((rule, nodes, _triple(sentence, action, match)))
                elif not survives(rule, nodes):
                    continue
                elif isinstance(action, ast.Drop):
                    sentence.dropped.add(match[action.name.text])
                elif isinstance(action, ast.Link):
                    head, dependent = match[action.head.text], match[action.dependent.text]
                    if None not in (head, dependent) and head != dependent:
                        sentence.links.add((head, dependent, action.label.text))
                elif isinstance(match, dict):
                    named = [match[name.text] for name in action.names] or match.values()
                    sentence.merge([node for node in named if node is not None])
                else:
                    sentence.merge(nodes)
    sources = {}
    for rule, nodes, triple in triples:
        if survives(rule, nodes):
            sources.setdefault(triple, {})[rule.name.text] = None
    return sorted((*(text for text, _ in triple), tuple(names)) for triple, names in sources.items())
