"""The engine's plain twin: the language's definition, one sentence and one assignment at a time."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, product

from ruledsl.corpus.punctuation import MARKS
from ruledsl.syntax import ast
from ruledsl.syntax.attributes import ATTRIBUTES
from ruledsl.syntax.labels import spellings
from tests.twin_names import Names


def is_mark(word):
    form = word["form"]
    return form in MARKS.words or (word["dep"] == "punct" and not any(map(str.isalnum, form)))


@dataclass
class Sentence:
    """Words are dicts of form, lemma, pos, dep, feats and head, which counts from 0 and is -1 for a root."""

    words: list
    names: Names
    links: set = field(default_factory=set)
    dropped: set = field(default_factory=set)

    def __post_init__(self):
        self.node = list(range(len(self.words)))
        self.links = self.links | {(a, b, ast.NEXT) for a, b in pairwise(self.node)}
        self.marks = {i for i, word in enumerate(self.words) if is_mark(word)}
        self.take(self.words)

    def take(self, words):
        self.words, self.views = words, {}
        self.parse = {(w["head"], i, w["dep"]) for i, w in enumerate(self.words) if w["head"] >= 0}

    def rewrite(self, edits):
        """Make a stage's (token, attribute, value) edits, unless they conflict or leave no tree."""
        words = [dict(word) for word in self.words]
        for token, name, value in edits:
            if name in words[token]:
                words[token][name] = value
            else:
                features = _features(words[token]) | {name: value}
                words[token]["feats"] = "|".join(f"{k}={v}" for k, v in sorted(features.items()) if v)
        heads = [word["head"] for word in words]
        between_nodes = [head if head < 0 else self.node[head] for head in heads]
        if (
            len(edits) == len({edit[:2] for edit in edits})
            and heads.count(-1) <= [word["head"] for word in self.words].count(-1)
            and not any(t in _above(each, t) for each in (heads, between_nodes) for t in range(len(words)))
        ):
            self.take(words)

    def values(self, token, name):
        """An attribute's value, or each of a feature's."""
        word, heads = self.words[token], [word["head"] for word in self.words]
        if name == "projective":
            between = (
                range(min(token, word["head"]) + 1, max(token, word["head"])) if word["head"] >= 0 else ()
            )
            return ["yes" if all(word["head"] in _above(heads, each) for each in between) else "no"]
        if name in ("lower", "token_id"):
            return [word["form"].lower() if name == "lower" else str(token + 1)]
        return [word[name]] if name in ATTRIBUTES else _features(word).get(name, "").split(",")

    def meets(self, condition, x, y):
        if isinstance(condition, ast.Order):
            return x < y
        if isinstance(condition, ast.Identity):
            return {"=": x == y, "!=": x != y, "may be": True}[condition.sign]
        if isinstance(condition, ast.Comparison):
            a, b = (
                self.values(node, name.text) for node, name in zip((x, y), condition.attributes, strict=True)
            )
            return [""] not in (a, b) and (a == b) != condition.negated
        if isinstance(condition, ast.Crossing):
            (a, b), (c, d) = sorted(sorted((node, self.words[node]["head"])) for node in (x, y))
            return 0 <= a < c < b < d
        (a, *_, b), (c, *_, d) = ([*(self.members(n) or [n])] * 2 for n in (x, y))
        return condition.unit != "word" or max(c - b, a - d) <= condition.most

    def nodes(self):
        return set(self.node) - self.dropped

    def members(self, node):
        return [token for token, owner in enumerate(self.node) if owner == node]

    def depth(self, token):
        head = self.words[token]["head"]
        return 0 if head < 0 else 1 + self.depth(head)

    def view(self, complete=False):
        state = complete, tuple(self.node), frozenset(self.links), frozenset(self.dropped)
        if state not in self.views:
            seen = self.complete if complete else self.visible
            nodes = set(range(len(self.words))) if complete else self.nodes()
            self.views[state] = View(self, complete, nodes, seen(self.parse | self.links), seen(self.parse))
        return self.views[state]

    def visible(self, edges):
        edges = {(self.node[h], self.node[d], label) for h, d, label in edges}
        return {(h, d, label) for h, d, label in edges if h != d and not {h, d} & self.dropped}

    def complete(self, edges):
        found = set()
        for h, d, label in edges:
            found |= {(h, d, label), (self.node[h], d, label), (self.node[h], self.node[d], label)}
        return {(h, d, label) for h, d, label in found if h != d}

    def merge(self, nodes):
        owners = {self.node[node] for node in nodes}
        top = min(owners, key=lambda token: (self.depth(token), token in self.marks, token), default=None)
        self.node = [top if owner in owners else owner for owner in self.node]


@dataclass
class View:
    """The graph that a premise sees: its `edges`, and those of them that are the `parse`'s."""

    sentence: Sentence
    complete: bool
    nodes: set
    edges: set
    parse: set
    relations: dict = field(default_factory=dict)
    known_routes: dict = field(default_factory=dict)

    def relation(self, symbol):
        """The pairs that a definition holds of, starting from none and going on until nothing changes."""
        view, names = self.sentence.view(self.complete), self.sentence.names
        if symbol not in view.relations:
            ring = {symbol, *(other for other in names.needs(symbol) if symbol in names.needs(other))}
            found = {each: set() for each in ring}
            while any(view.relations.get(each) != found[each] for each in ring):
                view.relations |= found
                view.known_routes = {}
                found = {
                    each: {
                        (match[clause.parameters[0].text], match[clause.parameters[-1].text])
                        for clause in names.statements[each]
                        for match in match_pattern(view, clause.pattern)
                    }
                    for each in ring
                }
        return view.relations[symbol]

    def labelled(self, choice):
        """The (head, dependent, label) of each edge that a choice of labels means; None stands for `_`."""
        if choice is None:
            return {edge for edge in self.edges if edge[2] != ast.NEXT}
        found = set()
        for item in self.sentence.names.values(choice):
            if isinstance(item, ast.Regex):
                found |= {e for e in self.labelled(None) if re.fullmatch(item.pattern, written(e[2]))}
            elif item.text == ast.DEP:
                found |= self.parse
            else:
                labels, definitions = self.sentence.names.meanings(item.text, item.span.source.name)
                found |= {edge for edge in self.edges if edge[2] in labels}
                found |= {(a, b, (each[1], each)) for each in definitions for a, b in self.relation(each)}
        return found


def written(label):
    return label if isinstance(label, str) else label[0]


def among(value, choice, label=False):
    return any(
        re.fullmatch(option.pattern, value)
        if isinstance(option, ast.Regex)
        else value in (spellings(option.text) if label else [option.text])
        for option in choice
    )


def _features(word):
    return dict(pair.split("=") for pair in word["feats"].split("|") if "=" in pair)


def _above(heads, token):
    found = []
    while (token := heads[token]) >= 0 and token not in found:
        found.append(token)
    return found


def _holds(view, node, test):
    sentence, names = view.sentence, view.sentence.names
    if isinstance(test, ast.ValueTest):
        values, choice = sentence.values(node, test.attribute.text), names.values(test.values)
        return any(among(value, choice, test.attribute.text == "dep") for value in values)
    view = sentence.view(view.complete or test.negated)
    if isinstance(test, ast.Has):
        return bool(routes(view, test.items, node))
    symbols = (each for name in test.names for each in names.find("test", name.text, name.span.source.name))
    return any((node, node) in view.relation(symbol) for symbol in symbols)


def passes(view, node, tests):
    return all(
        any(passes(view, node, branch) for branch in test.branches)
        if isinstance(test, ast.Either)
        else _holds(view, node, test) != test.negated
        for test in tests
    )


def steps_from(view, edge, node):
    """Each (node reached, label, direction) by one edge. It is the same node if a definition says so."""
    around = _around(view.labelled(edge.labels), node)
    return [step for step in around if edge.direction in ("", step[2])]


def routes(view, items, node):
    """Every way to take some steps from a node, as a tuple of (node reached, label, direction)."""
    key = (*map(id, items), node)
    if key not in view.known_routes:
        found = _routes(view, items, node)
        view.known_routes[key] = found
    return view.known_routes[key]


def _routes(view, items, node):
    found = {()}
    for item in items:
        found = {r + more for r in found for more in _routes_of_one(view, item, r[-1][0] if r else node)}
    return found


def _routes_of_one(view, item, node):
    if isinstance(item, ast.Node):
        return {()} if passes(view, node, item.tests) else set()
    if (item.least, item.most) != (1, 1):
        once = ast.Step(item.span, item.move, item.tests)
        found, current = set(), {()}
        for times in range(1 + (item.most or item.least + len(view.sentence.words))):
            if times >= item.least:
                found |= current
            current = {r + m for r in current for m in _routes_of_one(view, once, r[-1][0] if r else node)}
            current = {
                route for route in current if len({node, *(step[0] for step in route)}) == len(route) + 1
            }
        return found
    if isinstance(item.move, ast.Group):
        found = {route for branch in item.move.branches for route in routes(view, branch, node)}
    else:
        found = {() if step[0] == node else (step,) for step in steps_from(view, item.move, node)}
    return {route for route in found if passes(view, route[-1][0] if route else node, item.tests)}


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


def match_path(view, path):
    """The set of (nodes, label), the label being that of a path's only edge."""
    longest = path.within or (len(view.sentence.words) if path.form == "sequence" else ast.DEFAULT_WITHIN)
    plain = view.labelled(None)
    edges = plain.union(*(view.labelled(edge.labels) for edge in ast.find(path, ast.Edge)))
    fitting = {node: routes(view, path.steps, node) for node in view.nodes}
    found = set()
    for start in view.nodes:
        for route in _simple_paths(edges, (start,), (), longest):
            nodes = (start, *(step[0] for step in route))
            taken = list(zip(nodes, route, strict=False))
            if path.form == "sequence":
                good = route in fitting[start]
            elif path.form == "with":
                free = [step in _around(plain, node) for node, step in taken]
                good = any(
                    route[i:j] in fitting[nodes[i]] and all(free[:i] + free[j:])
                    for i in range(len(nodes))
                    for j in range(i, len(nodes))
                )
            else:
                fits = [[step in steps_from(view, s.move, node) for s in path.steps] for node, step in taken]
                good = all(map(any, zip(*fits, strict=True))) and all(
                    any(
                        fit and passes(view, step[0], s.tests) for fit, s in zip(row, path.steps, strict=True)
                    )
                    for row, step in zip(fits, route, strict=True)
                )
            if good:
                found.add((nodes, route[0][1] if len(route) == 1 else None))
    return {
        (nodes, label) for nodes, label in found if nodes[0] < nodes[-1] or (nodes[::-1], label) not in found
    }


def _chain_holds(view, chain, binding, ties):
    """Whether a chain fits a full assignment. Adds to `ties` the names that it joins with no edge."""
    last, items = None, []
    for item in chain.items:
        items.append(item)
        if isinstance(item, ast.Node) and item.name:
            name = item.name.text
            starts = [binding[last]] if last else view.nodes
            ways = {
                r for s in starts for r in routes(view, items, s) if (r[-1][0] if r else s) == binding[name]
            }
            if not ways:
                return False
            if last and () in ways:
                ties.append({last, name})
            last, items = name, []
    return bool(routes(view, items, binding[last]))


def match_pattern(view, pattern, outer=None, loose=False, sharing=()):
    """Every assignment, as a dict from name to node or None."""
    outer = outer or {}
    identities = (each for each in pattern.conditions if isinstance(each, ast.Identity) and each.sign != "!=")
    sharing = [*sharing, *((each.first.text, each.second.text) for each in identities)]
    if any(outer.get(name, 0) is None for name in pattern.required):
        return []
    new = [name for name in pattern.required if name not in outer]
    found = []
    for nodes in product(view.nodes, repeat=len(new)):
        binding, ties = outer | dict(zip(new, nodes, strict=True)), [set(outer)]
        if not all(_chain_holds(view, chain, binding, ties) for chain in pattern.chains):
            continue
        ties += ({a, b} for a, b in sharing if binding.get(a, a) == binding.get(b, b))
        if loose or all(binding[a] != binding[b] or b in _tied(a, ties) for a in new for b in binding):
            found.append(binding)
    for maybe in pattern.maybes:
        empty = dict.fromkeys(maybe.names)
        found = [more for b in found for more in match_pattern(view, maybe, b, loose, sharing) or [empty | b]]
    return [
        b
        for b in found
        if all(
            None in (x := b[o.first.text], y := b[o.second.text]) or view.sentence.meets(o, x, y)
            for o in pattern.conditions
        )
        and not any(match_pattern(view.sentence.view(True), u, b, True) for u in pattern.unlesses)
    ]


def _tied(name, ties):
    group = {name}
    for tie in ties * len(ties):
        if tie & group:
            group |= tie
    return group


def _matches(sentence, rule):
    """Each match with the nodes that count for `overrides`."""
    view = sentence.view()
    if isinstance(rule.premise, ast.Path):
        if isinstance(rule.action, ast.Merge):
            view = replace(view, edges=view.parse, known_routes={})
        return [(match, set(match[0])) for match in match_path(view, rule.premise)]
    found = match_pattern(view, rule.premise)
    return [(match, {match[name] for name in rule.premise.required}) for match in found]


def _phrase(sentence, item, match):
    node = match[item.name.text]
    if node is None:
        return []
    own = sentence.members(node)
    cut = {token for name in item.cut for token in sentence.members(match[name.text])}

    view = sentence.view(True)
    barred = view.labelled(item.omit)

    def may_start(edge):
        return edge not in barred and (item.keep is None or edge in view.labelled(item.keep))

    def below(token):
        children = [e for e in sentence.parse if e[0] == token and e[1] not in own and e[1] not in cut]
        children = [edge[1] for edge in children if token not in own or may_start(edge)]
        return [token, *(t for child in children for t in below(child))]

    def along():
        edges = {edge for edge in view.labelled(item.route) if edge[2] != ast.NEXT}
        edges = {(e[0], sentence.node[e[1]], may_start(e)) for e in edges if sentence.node[e[1]] not in cut}
        reached = {node} | {d for h, d, first in edges if h == node and first}
        for _ in sentence.words:
            reached |= {d for h, d, _ in edges if h in reached - {node}}
        return [token for other in reached for token in sentence.members(other)]

    tokens = sorted(along() if item.route else (t for token in own for t in below(token)))
    solid = [t for t in tokens if t == node or not is_mark(sentence.words[t])]
    return [t for t in tokens if solid[0] <= t <= solid[-1]]


def _triple(sentence, action, match):
    """Each slot as (text, tokens)."""

    def forms(tokens, lemma_of=None):
        return [
            ((t == lemma_of and sentence.words[t]["lemma"]) or sentence.words[t]["form"], t)
            for t in sorted(tokens)
        ]

    def fill(item):
        if isinstance(item, ast.Text):
            return [(item.text, None)]
        if isinstance(item, ast.Phrase):
            return forms(_phrase(sentence, item, match))
        node = match[item.name.text]
        return forms(sentence.members(node), node if item.lemma else None)

    if action.slots:
        slots = [
            [piece for item in sentence.names.slot(slot) for piece in fill(item)] for slot in action.slots
        ]
    else:
        (first, *inner, last), label = match
        relation = forms(t for node in inner for t in sentence.members(node)) or [(written(label), None)]
        slots = [forms(sentence.members(first)), relation, forms(sentence.members(last))]
    return tuple(
        (" ".join(text for text, _ in s), tuple(sorted(t for _, t in s if t is not None))) for s in slots
    )


def extract(words, program, chosen=None):
    """The sorted list of (subject, relation, object, names of rules). `chosen` names the rules to run."""
    names = Names(program.files)
    # Only the names that the output gives to rules are taken from the compiler.
    shown = {rule.span: rule.name for rule in program.rules if chosen is None or rule.name.text in chosen}
    rules = [
        replace(
            rule,
            name=shown[rule.span],
            overrides=[shown.get(names.one("rule", n.text, n.span).span) for n in rule.overrides],
        )
        for rule in ast.find(tuple(file.statements for file in program.files), ast.Rule)
        if rule.span in shown
    ]
    sentence, found, triples = Sentence(words, names), {}, []

    def survives(rule, nodes):
        overriders = [r for r in rules if rule.name in r.overrides]
        return not any(nodes <= cover for r in overriders for _, cover in found[r.name])

    for _, group in groupby(sorted(rules, key=lambda rule: (_stage(rule), rule.name.text)), _stage):
        stage = list(group)
        found |= {rule.name: _matches(sentence, rule) for rule in stage}
        edits = set()
        for rule in stage:
            action = rule.action
            for match, nodes in found[rule.name]:
                if isinstance(action, ast.Extract):
                    triples.append((rule, nodes, _triple(sentence, action, match)))
                elif not survives(rule, nodes):
                    continue
                elif isinstance(action, ast.Set | ast.Attach):
                    edits.update(_edits(sentence, action, match))
                elif isinstance(action, ast.Drop):
                    sentence.dropped.add(match[action.name.text])
                elif isinstance(action, ast.Link):
                    head, dependent = match[action.head.text], match[action.dependent.text]
                    if None not in (head, dependent) and head != dependent:
                        sentence.links.add(
                            (head, dependent, names.link_label(action.label.text, rule.span.source.name))
                        )
                elif isinstance(match, dict):
                    named = [match[name.text] for name in action.names] or match.values()
                    sentence.merge([node for node in named if node is not None])
                else:
                    sentence.merge(nodes)
        if edits:
            sentence.rewrite(edits)
    sources = {}
    for rule, nodes, triple in triples:
        if survives(rule, nodes):
            sources.setdefault(triple, {})[rule.name.text] = None
    return sorted((*(text for text, _ in triple), tuple(names)) for triple, names in sources.items())


def _edits(sentence, action, match):
    for each in getattr(action, "assignments", ()):
        token, name = match[each.name.text], each.attribute.text
        if isinstance(each.value, ast.Word):
            yield from [(token, name, each.value.text)] * (token is not None)
        elif None not in (token, source := match[each.value[0].text]):
            yield token, name, ",".join(sentence.values(source, each.value[1].text))
    for each in getattr(action, "attachments", ()):
        head, token = match[each.head.text] if each.head else -1, match[each.dependent.text]
        if None not in (head, token) and head != token:
            yield token, "head", head
            yield token, "dep", each.label.text if each.label else sentence.words[token]["dep"]


def _stage(rule):
    return -rule.priority, [ast.Set, ast.Attach, ast.Link, ast.Drop, ast.Merge, ast.Extract].index(
        type(rule.action)
    )
