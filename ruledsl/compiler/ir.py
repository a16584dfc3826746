"""The intermediate form: what rules mean, once names are resolved. Every later stage reads this.

A premise is a conjunction of atoms over variables. Spans take no part in equality, so equal nodes mean
the same however they were written.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar, assert_never

from ruledsl.syntax import ast
from ruledsl.syntax.ast import Direction, Example, Name
from ruledsl.syntax.source import Span

SLOTS = ("subject", "relation", "object")
# The other columns of a table of triples, whose names no field may take.
COLUMNS = (
    *(
        "rules",
        "source",
        "doc_id",
        "sentence_id",
        "sentence",
        "sentence_index",
        "sentence_start",
        "confidence",
    ),
    *(f"{slot}_{part}" for slot in SLOTS for part in ("start", "end", "id", "type", "sentence_id")),
)
# The attributes that `set` can change, besides a feature and `misc.KEY`.
WHOLE_FIELDS = ("lemma", "pos", "tag", "dep", "feats")
T = TypeVar("T")


class Values(NamedTuple):
    """The strings that a test accepts. A regex has to match a whole string."""

    words: frozenset[str]
    regexes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Choice:
    """`items` are as written, with `$names` filled in. For labels, `values` has every spelling."""

    values: Values
    items: tuple[ast.Word | ast.Regex, ...] = field(compare=False, repr=False)

    @property
    def words(self) -> list[ast.Word]:
        return [item for item in self.items if isinstance(item, ast.Word)]


@dataclass(frozen=True)
class Node:
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True)
class Predicate:
    """A definition, by its key. The indirection lets definitions refer to each other."""

    key: str
    table: Definitions = field(compare=False, repr=False)

    @property
    def definition(self) -> Definition:
        return self.table.by_key[self.key]


# Node tests. In a path expression, a test stays at its node. A negated `Is` or `Has` sees what `Not` sees.


@dataclass(frozen=True)
class ValueTest(Node):
    attribute: Name
    negated: bool
    choice: Choice


@dataclass(frozen=True)
class Is(Node):
    """One of some one-place definitions holds."""

    negated: bool
    predicates: tuple[Predicate, ...]


@dataclass(frozen=True)
class Has(Node):
    """A path leads from the node to some node."""

    negated: bool
    path: Path


@dataclass(frozen=True)
class Mention(Node):
    """The node is a whole mention of one of some entity types. Of a mere word, it says that it is in one."""

    negated: bool
    types: tuple[Name, ...]
    entities: Entities = field(compare=False, repr=False)


Test = ValueTest | Is | Has | Mention


# Path expressions: regular expressions over edges.


@dataclass(frozen=True)
class Edge(Node):
    """`labels` is None for any edge but word order. With `parse_only`, links don't count."""

    direction: Direction
    labels: Choice | None
    parse_only: bool = False
    # Whether its choice of labels also stands for other kinds of step, as in `>(nsubj | a_definition)`.
    partial: bool = field(default=False, compare=False, repr=False)
    # The branches of `(>a | >b)`, which is one edge.
    branches: tuple[Edge, ...] = field(default=(), compare=False, repr=False)

    @property
    def written(self) -> tuple[Edge, ...]:
        return self.branches or (self,)

    @property
    def in_word_order(self) -> bool:
        return self.labels is not None and ast.NEXT in self.labels.values.words

    @property
    def values(self) -> Values | None:
        return self.labels.values if self.labels else None


@dataclass(frozen=True)
class Call(Node):
    """A step by a two-place definition. It counts as one edge, or as none where it holds of one node."""

    direction: Direction
    predicate: Predicate


@dataclass(frozen=True)
class Concatenation(Node):
    """No part is itself a concatenation, and there is never just one."""

    parts: tuple[Path, ...]


@dataclass(frozen=True)
class Alternation(Node):
    branches: tuple[Path, ...]


@dataclass(frozen=True)
class Repeat(Node):
    """The body, `least` to `most` times (None: no bound), visiting no node twice."""

    body: Path
    least: int
    most: int | None


Path = Test | Edge | Call | Concatenation | Alternation | Repeat


# Atoms


@dataclass(frozen=True)
class NodeTest(Node):
    variable: Name
    test: Test


@dataclass(frozen=True)
class RegularPath(Node):
    """A path leads from one variable to another. An end is None where it may be any node."""

    source: Name | None
    path: Path
    target: Name | None


@dataclass(frozen=True)
class SimplePath(Node):
    """A `path` premise, which is its conjunction's only atom. It visits no node twice, and binds them all.

    In the form `with`, any edges may come before and after the steps. In `only`, they come in any order.
    """

    form: Literal["sequence", "only", "with"]
    steps: tuple[Path, ...]
    within: int | None
    follows_links: bool


@dataclass(frozen=True)
class Order(Node):
    first: Name
    second: Name


@dataclass(frozen=True)
class Distance(Node):
    """Two nodes are at most `most` words, sentences or documents apart. Words count within a sentence."""

    first: Name
    second: Name
    unit: ast.Unit
    most: int

    @property
    def crosses_sentences(self) -> bool:
        return self.unit == "document" or (self.unit == "sentence" and self.most > 0)


@dataclass(frozen=True)
class Crossing(Distance):
    """The edges from two nodes' heads cross. That puts them in one sentence, so it ties chains too."""


@dataclass(frozen=True)
class Identity(Node):
    """Two names must, must not or may take one node. `Distinct` spares those that must or may."""

    first: Name
    second: Name
    sign: ast.Sameness


@dataclass(frozen=True)
class Comparison(Node):
    """An attribute of each of two nodes has a value, and these are equal, or if `negated` differ."""

    first: Name
    second: Name
    attributes: tuple[Name, Name]
    negated: bool


Condition = Order | Distance | Comparison | Identity


@dataclass(frozen=True)
class Distinct(Node):
    """The variables in scope take different nodes, unless paths of no edge join them."""


@dataclass(frozen=True)
class Optional(Node):
    """A `maybe`: a left join."""

    body: Conjunction


@dataclass(frozen=True)
class Not(Node):
    """An `unless`: an anti-join. Its body also sees dropped nodes, and the tokens inside merged ones."""

    body: Conjunction


Atom = NodeTest | RegularPath | SimplePath | Condition | Distinct | Optional | Not


@dataclass(frozen=True)
class Conjunction(Node):
    """`mentions` are the named nodes of its own chains, as often as they are written."""

    atoms: tuple[Atom, ...]
    mentions: tuple[Name, ...] = ()
    chains: tuple[Span, ...] = field(default=(), compare=False, repr=False)

    def of_kind(self, kind: type[T]) -> list[T]:
        return [atom for atom in self.atoms if isinstance(atom, kind)]

    @cached_property
    def required(self) -> tuple[str, ...]:
        """The variables that every match binds, in the order written."""
        return tuple(dict.fromkeys(name.text for name in self.mentions))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """The required variables, then those that an `Optional` adds."""
        optional = (name for atom in self.of_kind(Optional) for name in atom.body.variables)
        return tuple(dict.fromkeys([*self.required, *optional]))

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(atom for atom in self.atoms if isinstance(atom, Condition))

    @cached_property
    def sharing(self) -> tuple[tuple[str, str], ...]:
        """The pairs of names that a condition lets take one node."""
        pairs = (each for each in self.of_kind(Identity) if each.sign != "!=")
        return tuple((each.first.text, each.second.text) for each in pairs)

    @cached_property
    def typed(self) -> dict[str, Mention]:
        """The required variables that are tested to be mentions, each with the first such test."""
        tests = ((atom.variable.text, atom.test) for atom in reversed(self.of_kind(NodeTest)))
        return {name: test for name, test in tests if isinstance(test, Mention) and not test.negated}

    @cached_property
    def mention_variables(self) -> dict[str, Mention]:
        """Those of `variables` that take mentions: a variable is typed where it is first bound."""
        found, bound = dict(self.typed), set(self.required)
        for body in (atom.body for atom in self.of_kind(Optional)):
            found |= {name: test for name, test in body.mention_variables.items() if name not in bound}
            bound.update(body.variables)
        return found

    @property
    def simple_path(self) -> SimplePath | None:
        return self.atoms[0] if self.atoms and isinstance(self.atoms[0], SimplePath) else None


# Actions

# Kinds of edges, all downward.
Route = tuple[Edge | Call, ...]


@dataclass(frozen=True)
class Capture(Node):
    variable: Name
    lemma: bool = False


@dataclass(frozen=True)
class Referent(Capture):
    """The words that a node stands for, if it is a pronoun. They may be in another sentence."""


@dataclass(frozen=True)
class Text(Node):
    text: str


@dataclass(frozen=True)
class Phrase(Node):
    """`phrase(variable along route with keep without omit except cut)`. None stands for a missing clause."""

    variable: Name
    route: Route | None
    keep: Route | None
    omit: Route
    cut: tuple[Name, ...]


Slot = tuple[Capture | Text | Phrase, ...]


@dataclass(frozen=True)
class NamedSlot(Node):
    """A `def` of a slot's wording. Only checks read it, since each rule has its own copy."""

    name: Name
    parameters: tuple[Name, ...]
    items: Slot


@dataclass(frozen=True)
class Extract(Node):
    """`slots` is empty for a bare `extract`. Named slots are filled in."""

    slots: tuple[Slot, ...]
    fields: tuple[tuple[Name, Slot], ...] = ()


@dataclass(frozen=True)
class Merge(Node):
    """`variables` is empty for a bare `merge`, which joins all of a match's nodes."""

    variables: tuple[Name, ...]


@dataclass(frozen=True)
class Link(Node):
    """`label` is the edge's label in the graph, which `qualified` keeps apart from other modules' labels."""

    head: Name
    label: str
    dependent: Name
    written: ast.Word = field(compare=False, repr=False)


@dataclass(frozen=True)
class Drop(Node):
    variable: Name


@dataclass(frozen=True)
class Attachment(Node):
    """With no `head`, the dependent becomes a root. With no `label`, it keeps its own."""

    head: Name | None
    label: ast.Word | None
    dependent: Name


@dataclass(frozen=True)
class Attach(Node):
    attachments: tuple[Attachment, ...]


class NodeAttribute(NamedTuple):
    variable: Name
    attribute: Name


@dataclass(frozen=True)
class Assignment(Node):
    variable: Name
    attribute: Name
    value: ast.Word | NodeAttribute


@dataclass(frozen=True)
class Set(Node):
    assignments: tuple[Assignment, ...]


Action = Set | Attach | Link | Drop | Merge | Extract
# The order in which the actions of one priority run.
ACTION_ORDER = (Set, Attach, Link, Drop, Merge, Extract)


@dataclass(frozen=True)
class Rule(Node, ast.RuleOptions):
    """`name` and `overrides` have the names that are unique in the whole program."""

    name: Name
    premise: Conjunction
    action: Action
    examples: tuple[Example, ...] = ()

    @property
    def stage(self) -> tuple[int, int]:
        """Sorts rules in the order in which they run. Rules of one stage see the same graph."""
        return -self.priority, ACTION_ORDER.index(type(self.action))

    @property
    def kind(self) -> str:
        """The keyword of its action."""
        return type(self.action).__name__.lower()


@dataclass(frozen=True)
class Clause(Node):
    """One `def` statement."""

    name: Name
    parameters: tuple[Name, ...]
    premise: Conjunction
    examples: tuple[Example, ...] = ()


@dataclass(eq=False)
class Definition:
    """The `def` statements of one name and number of places in one file. `strata` fills in the rest."""

    key: str
    clauses: tuple[Clause, ...]
    # The keys of the definitions that are computed with it, itself included, if it is recursive.
    component: tuple[str, ...] = ()
    # Whether its two places can be one node.
    nullable: bool = False
    # The labels of the links that could change it; None for any.
    follows: frozenset[str] | None = None

    @property
    def name(self) -> str:
        return self.clauses[0].name.text


@dataclass(eq=False)
class Entities:
    """The entity types that a program tests, in lower case, and the files of each type's dictionaries.

    The engine keeps what it has read of them in `loaded`.
    """

    types: set[str] = field(default_factory=set)
    dictionaries: list[tuple[str, str]] = field(default_factory=list)
    places: dict[str, Span] = field(default_factory=dict)  # where each type gets a dictionary
    language: str = "en"  # of an ontology's labels
    loaded: Any = None


@dataclass(eq=False)
class Definitions:
    """A program's definitions. The engine keeps its `plans` here, so that they last just as long."""

    by_key: dict[str, Definition] = field(default_factory=dict)
    plans: dict[str, Any] = field(default_factory=dict)


def qualified(name: str, module: str) -> str:
    return f"{name}@{module}"


def unqualified(label: str) -> str:
    """A label as its author wrote it.

    >>> unqualified(qualified("part", "phrases")), unqualified("@next")
    ('part', '@next')
    """
    return label.rpartition("@")[0] or label


_OfAction = Capture | Text | Phrase | Attachment | Assignment
Part = Path | Atom | Conjunction | Action | _OfAction | NamedSlot | Rule | Clause


def children(part: Part) -> tuple[Part, ...]:
    """The parts directly inside a part. Calls are not followed."""
    match part:
        case Edge() | ValueTest() | Is() | Mention() | Call() | Capture() | Text():
            return ()
        case Order() | Distance() | Comparison() | Identity() | Distinct():
            return ()
        case RegularPath() | Has():
            return (part.path,)
        case Concatenation():
            return part.parts
        case NodeTest():
            return (part.test,)
        case Alternation():
            return part.branches
        case Repeat() | Optional() | Not():
            return (part.body,)
        case Conjunction():
            return part.atoms
        case SimplePath():
            return part.steps
        case Phrase():
            return (*(part.route or ()), *(part.keep or ()), *part.omit)
        case Extract():
            return tuple(item for slot in (*part.slots, *(each for _, each in part.fields)) for item in slot)
        case NamedSlot():
            return part.items
        case Attach():
            return part.attachments
        case Set():
            return part.assignments
        case Merge() | Link() | Drop() | Attachment() | Assignment():
            return ()
        case Rule():
            return part.premise, part.action
        case Clause():
            return (part.premise,)
        case _:
            assert_never(part)


def walk(part: Part) -> Iterator[Part]:
    """A part and all inside it, in the order written."""
    pending = [part]
    while pending:
        yield (part := pending.pop())
        pending += reversed(children(part))


def find(part: Part, kind: type[T]) -> Iterator[T]:
    return (each for each in walk(part) if isinstance(each, kind))


def called(part: Part) -> tuple[Predicate, ...]:
    """The definitions that a part itself names."""
    return part.predicates if isinstance(part, Is) else (part.predicate,) if isinstance(part, Call) else ()


def attributes(part: Part) -> tuple[Name, ...]:
    """The attributes that a part itself tests, compares or copies."""
    if isinstance(part, Assignment) and isinstance(part.value, NodeAttribute):
        return (part.value.attribute,)
    if isinstance(part, ValueTest):
        return (part.attribute,)
    return part.attributes if isinstance(part, Comparison) else ()


def reachable(*parts: Part) -> Iterator[Part]:
    """As `walk`, and on into each definition that is called, once."""
    pending, seen = list(parts), set[Definition]()
    for whole in pending:
        for part in walk(whole):
            yield part
            for definition in (predicate.definition for predicate in called(part)):
                if definition not in seen:
                    seen.add(definition)
                    pending += definition.clauses


def requirements(part: Part) -> Iterator[Test | Edge | Call | Alternation]:
    """The tests, steps and choices of steps that every match of a premise or a path expression passes."""
    if isinstance(part, Test | Edge | Call | Alternation):
        yield part
    elif not (isinstance(part, Optional | Not) or (isinstance(part, Repeat) and not part.least)):
        for child in children(part):
            yield from requirements(child)


def deciding_edits(rules: Sequence[Rule]) -> list[Rule]:
    """The rules that edit the graph, and those that override one of them."""
    edits = {rule.name.text for rule in rules if not isinstance(rule.action, Extract)}
    return [r for r in rules if not edits.isdisjoint(name.text for name in (r.name, *r.overrides))]


def is_nullable(path: Path) -> bool:
    """Whether a path expression may take no edge."""
    match path:
        case ValueTest() | Is() | Has() | Mention():
            return True
        case Edge():
            return False
        case Call():
            return path.predicate.definition.nullable
        case Concatenation():
            return all(map(is_nullable, path.parts))
        case Alternation():
            return any(map(is_nullable, path.branches))
        case Repeat():
            return not path.least or is_nullable(path.body)
        case _:
            assert_never(path)
