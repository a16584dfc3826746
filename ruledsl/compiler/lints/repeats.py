"""Rules that add nothing, because another rule does all that they do."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from itertools import chain

from ruledsl.compiler.lints.moves import Options
from ruledsl.compiler.lints.shapes import Key, Search, Shape, path_limit
from ruledsl.compiler.lints.study import Studied, Study, warning
from ruledsl.syntax import ast
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic

Need = tuple[str, Options]


def check_repeats(study: Study) -> Iterator[Diagnostic]:
    kinds: dict[object, list[_Rule]] = defaultdict(list)
    graphs = {each.graph for each in study.rules}
    for each in (each for each in study.all_rules if each.graph in graphs):
        rule = _Rule(study, each)
        kinds[each.graph, each.rule.quality, rule.kind].append(rule)
    rank = {file.source.name: number for number, file in enumerate(study.program.files)}
    for rules in (rules for rules in kinds.values() if len(rules) > 1):
        index = _Index(rules)
        # A rule that overrides has a job of its own, and one that is overridden may lose a match.
        open_ = sum(1 << number for number, rule in enumerate(rules) if not rule.rule.overrides)
        gone = 0
        for number, general in enumerate(rules):
            if gone >> number & 1 or general.rule.name.text in study.overridden:
                continue
            search = Search(general.shape)
            candidates = index.narrower(general) & open_ & ~gone & ~(1 << number)
            while candidates and search.tries > 0:
                bit = candidates & -candidates
                candidates ^= bit
                special = rules[bit.bit_length() - 1]
                search.tries -= 5
                # A file cannot be blamed for the rules of those that use it.
                ours = rank[special.rule.span.source.name] >= rank[general.rule.span.source.name]
                if ours and general.covers(special, search):
                    gone |= bit
                    search = Search(general.shape)
                    yield _report(general, special)


def _report(general: _Rule, special: _Rule) -> Diagnostic:
    name, other = special.rule.name, general.rule.name
    where = "line " if other.span.source is name.span.source else f"{other.span.source.name}:"
    named = f"`{other.text}` ({where}{other.span.line})"
    if special.covers(general, Search(special.shape)):
        return warning("repeated-rule", f"`{name.text}` repeats {named}", name.span, "remove one of them")
    message = f"`{name.text}` adds nothing, because {named} does all that it does"
    return warning("subsumed-rule", message, name.span, f"remove it, or narrow `{other.text}`")


class _Index:
    """Sets of rules as bits, so that only rules with fitting words are compared."""

    def __init__(self, rules: list[_Rule]) -> None:
        self._having: dict[Need, int] = defaultdict(int)
        for number, rule in enumerate(rules):
            for need in rule.needs:
                self._having[need] |= 1 << number
        count = Counter(chain.from_iterable(chain(*options) for _, options in self._having))
        self._by_rarest: dict[str, list[Need]] = defaultdict(list)
        for need in self._having:
            self._by_rarest[min(chain(*need[1]), key=count.__getitem__)].append(need)
        self._within: dict[Need, int] = {}

    def narrower(self, rule: _Rule) -> int:
        """The rules that have, for each choice that `rule` requires, one that is no wider."""
        found = -1
        for need in rule.needs:
            if need not in self._within:
                self._within[need] = 0
                for other in chain.from_iterable(filter(None, map(self._by_rarest.get, chain(*need[1])))):
                    if other[0] == need[0] and other[1].within(need[1]):
                        self._within[need] |= self._having[other]
            found &= self._within[need]
        return found


class _Rule:
    """A rule as the `kind` of its action and the nodes that fill the action's `roles`."""

    def __init__(self, study: Study, studied: Studied) -> None:
        self.study = study
        self.rule, parts, self.shape, self.graph = studied
        premise, action = self.rule.premise, self.rule.action
        self.roles = [name.text for name in parts.used]
        self.kind: object = type(action)
        if isinstance(premise, ast.Path):
            self.roles = self.shape.names
            moves = [arc.move for arc in self.shape.arcs]
            if premise.form == "only":
                self.kind = type(action), frozenset(map(study.normal.move, premise.steps))
            elif (
                isinstance(action, ast.Extract)
                and premise.form == "sequence"
                and [move.once and not move.branches for move in moves] == [True, True]
            ):
                self.kind = ((False,),) * 3  # As `extract (s, v, o)`.
            else:
                self.kind = type(action), premise.form, len(moves)
        elif isinstance(action, ast.Extract):
            self.kind = tuple(tuple(map(self._piece, slot)) for slot in action.slots)
        elif isinstance(action, ast.Link):
            self.kind = spellings(action.label.text)[0]
        elif not self.roles:
            self.roles = list(premise.names)

    def _piece(self, item: ast.Capture | ast.Text | ast.Phrase) -> Hashable:
        if isinstance(item, ast.Phrase):
            options = self.study.normal.options
            return item.keep and options(item.keep), options(item.omit), options(item.route), len(item.cut)
        return item.lemma if isinstance(item, ast.Capture) else item.text

    @cached_property
    def needs(self) -> set[Need]:
        labels = {("", arc.move.labels) for arc in self.shape.arcs if arc.move.labels and arc.move.least}
        tests = (test for tests in self.shape.tests.values() for test in tests if not test.negated)
        return labels | {(test.attribute, test.options) for test in tests}

    @cached_property
    def optional(self) -> tuple[str, ...]:
        premise = self.rule.premise
        return premise.names[len(self.shape.names) :] if isinstance(premise, ast.Pattern) else ()

    def covers(self, special: _Rule, search: Search) -> bool:
        """Whether this rule does to every graph all that `special` does."""
        if path_limit(self.rule.premise) < path_limit(special.rule.premise):
            return False
        path = isinstance(self.rule.premise, ast.Path)
        if isinstance(self.rule.action, ast.Merge):
            if not path:
                return self._fits(special, search, [])
            return any(self._fits(special, search, roles) for roles in (special.roles, special.roles[::-1]))
        if not self._fits(special, search, special.roles):
            return False
        # A wider path may fit in reverse as well, and then only one of the two counts.
        return not path or self._one_way() or special._fits(self, Search(special.shape), self.roles)

    def _one_way(self) -> bool:
        premise, arcs = self.rule.premise, self.shape.arcs
        if not isinstance(premise, ast.Path) or premise.form != "sequence":
            return False
        first, last = arcs[0].move, arcs[-1].move
        if not all(move.least and self.study.in_tree(move, self.graph) for move in (first, last)):
            return False
        return first.direction == last.direction != "" or bool(
            first.labels and last.labels and first.labels.apart(last.labels)
        )

    def _fits(self, special: _Rule, search: Search, roles: list[str]) -> bool:
        """Whether each match of `special` is one of this rule's, with these of its nodes in our roles."""
        ours, theirs = self.shape, special.shape
        fixed: dict[Key, Key] = {a: b for a, b in zip(self.roles, roles, strict=False) if a in ours.tests}
        if not all(name in theirs.tests for name in fixed.values()):
            return False
        # A `maybe` takes no node that has a name, so one more name could change what it finds.
        if ours.maybes and (len(ours.names), len(self.optional)) != (
            len(theirs.names),
            len(special.optional),
        ):
            return False
        for place in search.places(theirs, fixed):
            rename: dict[Key, Key] = {name: place[name] for name in ours.names}
            if len(set(rename.values()).intersection(theirs.names)) < len(rename):
                continue
            rename.update(zip(self.optional, special.optional, strict=False))
            filled = [rename[name] for name in self.roles]
            if (filled == roles if roles else set(filled).issuperset(special.roles)) and (
                self._clauses_hold(special, rename, search)
            ):
                return True
        return False

    def _clauses_hold(self, special: _Rule, rename: dict[Key, Key], search: Search) -> bool:
        search.tries -= 5 * len(self.shape.maybes + self.shape.unlesses)
        if special.shape.ties and _ties(self.shape, rename) != _ties(special.shape, {}):
            return False
        maybes, unlesses, orders = _clauses(self.shape, rename)
        theirs = special.clauses
        return maybes in ((), theirs[0]) and unlesses <= theirs[1] and orders <= theirs[2]

    @cached_property
    def clauses(self) -> Clauses:
        return _clauses(self.shape, {name: name for name in (*self.shape.names, *self.optional)})


Clauses = tuple[tuple[Hashable, ...], frozenset[Hashable], frozenset[Hashable]]


def _ties(shape: Shape, rename: Mapping[Key, Key]) -> Counter[frozenset[Key]]:
    return Counter(frozenset(rename.get(name, name) for name in tie) for tie in shape.ties)


def _clauses(shape: Shape, rename: dict[Key, Key]) -> Clauses:
    """A shape's `maybe`, `unless` and `where` clauses, in a form that is equal where they mean the same."""
    maybes = tuple(_clause(maybe, rename) for maybe in shape.maybes)
    return (
        maybes,
        frozenset(_clause(unless, dict(rename)) for unless in shape.unlesses),
        frozenset((rename[order.first.text], rename[order.second.text]) for order in shape.orders),
    )


def _clause(shape: Shape, rename: dict[Key, Key]) -> Hashable:
    """Numbers the clause's new names, which it adds to `rename`, and its unnamed nodes."""
    count = sum(isinstance(number, int) for number in rename.values())
    rename.update({name: n for n, name in enumerate((n for n in shape.names if n not in rename), count)})
    nodes = {
        key: rename.get(key, -n) for n, key in enumerate(sorted(shape.tests, key=rename.__contains__), 1)
    }
    return (
        frozenset((nodes[key], frozenset(tests)) for key, tests in shape.tests.items()),
        frozenset((nodes[a], nodes[b], move) for ways in shape.around.values() for a, b, move in ways),
        _clauses(shape, rename),
    )
