"""Rules that add nothing, because another rule does all that they do."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from ruledsl.compiler import ir
from ruledsl.compiler.lints.context import LintContext, Staged, warning
from ruledsl.compiler.lints.graphs import Homomorphisms, Key, QueryGraph
from ruledsl.compiler.lints.paths import bounds, canonical, disjoint, edge_of, subset
from ruledsl.compiler.survey import used_names
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.source import Diagnostic

# An attribute with the values of which a match has one. Labels go by "", and definitions by "def".
Need = tuple[str, ir.Values]


def check_repeats(context: LintContext) -> Iterator[Diagnostic]:
    kinds: dict[object, list[_ComparedRule]] = defaultdict(list)
    stages = {each.edits for each in context.rules}
    for each in (each for each in context.all_rules if each.edits in stages):
        rule = _ComparedRule(context, each)
        kinds[each.edits, rule.rule.quality, rule.kind].append(rule)
    rank = {file.source.name: number for number, file in enumerate(context.program.files)}
    for rules in (rules for rules in kinds.values() if len(rules) > 1):
        index = _NeedIndex(rules)
        # A rule that overrides has a job of its own, and one that is overridden may lose a match.
        open_ = sum(1 << number for number, rule in enumerate(rules) if not rule.rule.overrides)
        gone = 0
        for number, general in enumerate(rules):
            if gone >> number & 1 or general.rule.name.text in context.overridden:
                continue
            search = Homomorphisms(general.graph)
            candidates = index.narrower(general) & open_ & ~gone & ~(1 << number)
            while candidates and search.tries > 0:
                bit = candidates & -candidates
                candidates ^= bit
                special = rules[bit.bit_length() - 1]
                search.tries -= 5
                # A file cannot be blamed for the rules of those that use it.
                ours = rank[special.rule.span.source.name] >= rank[general.rule.span.source.name]
                surer = (special.rule.confidence or 0) > (general.rule.confidence or 0)
                if ours and not surer and general.covers(special, search):
                    gone |= bit
                    search = Homomorphisms(general.graph)
                    yield _report(general, special)


def _report(general: _ComparedRule, special: _ComparedRule) -> Diagnostic:
    name, other = special.rule.name, general.rule.name
    where = "line " if other.span.source is name.span.source else f"{other.span.source.name}:"
    named = f"`{other.text}` ({where}{other.span.line})"
    if special.covers(general, Homomorphisms(special.graph)):
        return warning("repeated-rule", f"`{name.text}` repeats {named}", name.span, "remove one of them")
    message = f"`{name.text}` adds nothing, because {named} does all that it does"
    return warning("subsumed-rule", message, name.span, f"remove it, or narrow `{other.text}`")


class _NeedIndex:
    """Sets of rules as bits, so that only rules with fitting words are compared."""

    def __init__(self, rules: list[_ComparedRule]) -> None:
        self._having: dict[Need, int] = defaultdict(int)
        for number, rule in enumerate(rules):
            for need in rule.needs:
                self._having[need] |= 1 << number
        count = Counter(chain.from_iterable(chain(*values) for _, values in self._having))
        self._by_rarest: dict[str, list[Need]] = defaultdict(list)
        for need in self._having:
            self._by_rarest[min(chain(*need[1]), key=count.__getitem__)].append(need)
        self._within: dict[Need, int] = {}

    def narrower(self, rule: _ComparedRule) -> int:
        """The rules that have, for each choice that `rule` requires, one that is no wider."""
        found = -1
        for need in rule.needs:
            if need not in self._within:
                self._within[need] = 0
                for other in chain.from_iterable(filter(None, map(self._by_rarest.get, chain(*need[1])))):
                    if other[0] == need[0] and subset(other[1], need[1]):
                        self._within[need] |= self._having[other]
            found &= self._within[need]
        return found


class _ComparedRule:
    """A rule as the `kind` of its action and the nodes that fill the action's `roles`."""

    def __init__(self, context: LintContext, staged: Staged[ir.Rule]) -> None:
        self.context, self.rule, self.graph, self.edits = (
            context,
            staged.statement,
            staged.graph,
            staged.edits,
        )
        self.has_mentions = staged.has_mentions
        path, action = self.graph.path, self.rule.action
        self.roles = [name.text for name in used_names(self.rule)]
        # The names that a `maybe` adds.
        self.optional = self.rule.premise.variables[len(self.graph.names) :]
        self.kind: object = type(action)
        if path:
            self.roles = self.graph.names
            plain = [isinstance(step, ir.Edge) for step in self.graph.steps]
            if path.form == "only":
                self.kind = type(action), frozenset(map(canonical, path.steps))
            elif isinstance(action, ir.Extract) and path.form == "sequence" and plain == [True, True]:
                self.kind = (((ir.Capture, False),),) * 3  # As `extract (s, v, o)`.
            else:
                self.kind = type(action), path.form, len(plain)
        elif isinstance(action, ir.Extract):
            fields = ((name.text, *map(_wording, slot)) for name, slot in action.fields)
            self.kind = (*(tuple(map(_wording, slot)) for slot in action.slots), *fields)
        elif isinstance(action, ir.Link):
            self.kind = spellings(action.label)[0]
        elif isinstance(action, ir.Attach):
            self.kind = tuple((bool(each.head), each.label) for each in action.attachments)
        elif isinstance(action, ir.Set):
            self.kind = tuple((a.attribute, ir.attributes(a) or a.value) for a in action.assignments)
        elif not self.roles:
            self.roles = list(self.rule.premise.variables)

    @cached_property
    def needs(self) -> set[Need]:
        found: set[Need] = set()
        for need in ir.requirements(self.rule.premise):
            if isinstance(need, ir.Edge) and need.values:
                found.add(("", need.values))
            elif isinstance(need, ir.ValueTest) and not need.negated:
                found.add((need.attribute.text, need.choice.values))
            elif isinstance(need, ir.Call) or (isinstance(need, ir.Is) and not need.negated):
                found.add(("def", ir.Values(frozenset(each.key for each in ir.called(need)))))
        return found

    def covers(self, special: _ComparedRule, search: Homomorphisms) -> bool:
        """Whether this rule does to every graph all that `special` does."""
        if self.graph.longest < special.graph.longest:
            return False
        path = self.graph.path
        if isinstance(self.rule.action, ir.Merge):
            if not path:
                return self._fits(special, search, [])
            return any(self._fits(special, search, roles) for roles in (special.roles, special.roles[::-1]))
        if not self._fits(special, search, special.roles):
            return False
        # A path may fit in reverse as well, and then only one of the two counts.
        return (
            not path
            or self._one_way(path)
            or (bool(special.graph.path) and special._fits(self, Homomorphisms(special.graph), self.roles))
        )

    def _one_way(self, path: ir.SimplePath) -> bool:
        ends = self.graph.steps[0], self.graph.steps[-1]
        first, last = map(edge_of, ends)
        if path.form != "sequence" or not first or not last:
            return False
        if not all(bounds(step)[0] and self.context.in_tree(step, self.edits) for step in ends):
            return False
        return first.direction == last.direction != "" or bool(
            first.values and last.values and disjoint(first.values, last.values)
        )

    def _fits(self, special: _ComparedRule, search: Homomorphisms, roles: list[str]) -> bool:
        """Whether each match of `special` is one of this rule's, with these of its nodes in our roles."""
        ours, theirs = self.graph, special.graph
        fixed: dict[Key, Key] = {a: b for a, b in zip(self.roles, roles, strict=False) if a in ours.tests}
        if not all(name in theirs.tests for name in fixed.values()):
            return False
        # A word and a mention around it give different triples, and have different edges.
        if (self.has_mentions or special.has_mentions) and ours.premise != theirs.premise:
            return False
        # A `maybe` takes no node that has a name, so one more name could change what it finds.
        if ours.maybes and (len(ours.names), len(self.optional)) != (
            len(theirs.names),
            len(special.optional),
        ):
            return False
        for place in search.into(theirs, fixed):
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

    def _clauses_hold(self, special: _ComparedRule, rename: dict[Key, Key], search: Homomorphisms) -> bool:
        search.tries -= 5 * len(self.graph.maybes + self.graph.unlesses)
        if special.graph.ties and _ties(self.graph, rename) != _ties(special.graph, {}):
            return False
        maybes, unlesses, orders = _clauses(self.graph, rename)
        theirs = special.clauses
        return maybes in ((), theirs[0]) and unlesses <= theirs[1] and orders <= theirs[2]

    @cached_property
    def clauses(self) -> Clauses:
        return _clauses(self.graph, {name: name for name in (*self.graph.names, *self.optional)})


_ANY: Any = None  # stands for a name that is compared apart
Clauses = tuple[tuple[Hashable, ...], frozenset[Hashable], frozenset[Hashable]]


def _wording(item: ir.Capture | ir.Text | ir.Phrase) -> object:
    """An item of a slot, less the nodes that it reads."""
    if isinstance(item, ir.Phrase):
        return *(each and frozenset(each) for each in (item.route, item.keep, item.omit)), len(item.cut)
    return (type(item), item.lemma) if isinstance(item, ir.Capture) else item.text


def _ties(graph: QueryGraph, rename: Mapping[Key, Key]) -> Counter[frozenset[Key]]:
    return Counter(frozenset(rename.get(name, name) for name in tie) for tie in graph.ties)


def _clauses(graph: QueryGraph, rename: dict[Key, Key]) -> Clauses:
    """A graph's `maybe`, `unless` and `where` clauses, in a form that is equal where they mean the same."""
    maybes = tuple(_clause(maybe, rename) for maybe in graph.maybes)
    return (
        maybes,
        frozenset(_clause(unless, dict(rename)) for unless in graph.unlesses),
        frozenset(
            (rename[each.first.text], rename[each.second.text], replace(each, first=_ANY, second=_ANY))
            for each in graph.premise.conditions
        ),
    )


def _clause(graph: QueryGraph, rename: dict[Key, Key]) -> Hashable:
    """Numbers the clause's new names, which it adds to `rename`, and its unnamed nodes."""
    count = sum(isinstance(number, int) for number in rename.values())
    rename.update({name: n for n, name in enumerate((n for n in graph.names if n not in rename), count)})
    nodes = {
        key: rename.get(key, -n) for n, key in enumerate(sorted(graph.tests, key=rename.__contains__), 1)
    }
    return (
        frozenset((nodes[key], frozenset(map(canonical, tests))) for key, tests in graph.tests.items()),
        frozenset(
            (nodes[a], nodes[b], canonical(step)) for ways in graph.around.values() for a, b, step in ways
        ),
        _clauses(graph, rename),
    )
