"""The syntax tree. Spans take no part in equality, so equal nodes are written alike."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

from ruledsl.syntax.source import Source, Span

# The label of the implicit edge from each token to the one after it.
NEXT = "@next"
# Any edge of the parse, and no link.
DEP = "@dep"
# The regex that stands for `_` in a choice of labels.
ANYTHING = ".*"
DEFAULT_WITHIN = 4

Direction = Literal[">", "<", ""]
Unit = Literal["word", "sentence", "document"]
Sameness = Literal["=", "!=", "may be"]
T = TypeVar("T")


@dataclass(frozen=True)
class Syntax:
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True)
class Name(Syntax):
    text: str


@dataclass(frozen=True)
class Word(Syntax):
    """A bare word or a string: a label, or a value to compare with."""

    text: str


@dataclass(frozen=True)
class Regex(Syntax):
    """`pattern` has `(?i)` in front where the author wrote `/…/i`."""

    pattern: str


@dataclass(frozen=True)
class Ref(Syntax):
    """A `$name`, with its dollar sign."""

    name: str


Choice = tuple[Word | Regex | Ref, ...]


@dataclass(frozen=True)
class ValueTest(Syntax):
    """`attribute` is one that `is_attribute` knows, or a feature such as `Tense`."""

    attribute: Name
    negated: bool
    values: Choice


@dataclass(frozen=True)
class Is(Syntax):
    negated: bool
    names: tuple[Name, ...]


@dataclass(frozen=True)
class Has(Syntax):
    negated: bool
    items: tuple[Step | Node, ...]


@dataclass(frozen=True)
class Either(Syntax):
    """`a or (b, c)`: all the tests of some branch hold."""

    branches: tuple[tuple[Test, ...], ...]


Test = ValueTest | Is | Has | Either


@dataclass(frozen=True)
class Node(Syntax):
    """`name` is None for `_`."""

    name: Name | None
    tests: tuple[Test, ...]


@dataclass(frozen=True)
class Edge(Syntax):
    """`labels` is None for `_`; `direction` is empty for either way."""

    direction: Direction
    labels: Choice | None


@dataclass(frozen=True)
class Group(Syntax):
    branches: tuple[tuple[Step | Node, ...], ...]


@dataclass(frozen=True)
class Step(Syntax):
    """A move, taken `least` to `most` times (None: no bound). `tests` hold after each time."""

    move: Edge | Group
    tests: tuple[Test, ...] = ()
    least: int = 1
    most: int | None = 1


@dataclass(frozen=True)
class Path(Syntax):
    form: Literal["sequence", "only", "with"]
    steps: tuple[Step, ...]
    within: int | None


@dataclass(frozen=True)
class Chain(Syntax):
    """Nodes with one or more steps between them."""

    items: tuple[Node | Step, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name.text for item in self.items if isinstance(item, Node) and item.name)


@dataclass(frozen=True)
class Order(Syntax):
    """`y after x` is held as `x before y`."""

    first: Name
    second: Name


@dataclass(frozen=True)
class Distance(Syntax):
    """`first within most units of second`. For the unit `document`, `most` is 0."""

    first: Name
    second: Name
    unit: Unit
    most: int


@dataclass(frozen=True)
class Comparison(Syntax):
    """`first.A = second.B`, where `attributes` are A and B."""

    first: Name
    second: Name
    attributes: tuple[Name, Name]
    negated: bool


@dataclass(frozen=True)
class Crossing(Syntax):
    first: Name
    second: Name


@dataclass(frozen=True)
class Identity(Syntax):
    first: Name
    second: Name
    sign: Sameness


Condition = Order | Distance | Comparison | Crossing | Identity


@dataclass(frozen=True)
class Pattern(Syntax):
    """Chains joined by `and`, with their `maybe`, `unless` and `where` clauses."""

    chains: tuple[Chain, ...]
    maybes: tuple[Pattern, ...] = ()
    unlesses: tuple[Pattern, ...] = ()
    conditions: tuple[Condition, ...] = ()

    @property
    def required(self) -> tuple[str, ...]:
        """The names in the chains, in the order written."""
        return tuple(dict.fromkeys(name for chain in self.chains for name in chain.names))

    @property
    def names(self) -> tuple[str, ...]:
        """The required names, then those that a `maybe` adds."""
        return tuple(
            dict.fromkeys([*self.required, *(name for maybe in self.maybes for name in maybe.names)])
        )


Premise = Path | Pattern


@dataclass(frozen=True)
class Capture(Syntax):
    name: Name
    lemma: bool


@dataclass(frozen=True)
class Text(Syntax):
    """A `"literal"` in a slot."""

    text: str


@dataclass(frozen=True)
class Phrase(Syntax):
    """`phrase(name along route with keep without omit except cut)`; `keep` is None with no `with`."""

    name: Name
    keep: Choice | None
    omit: Choice
    cut: tuple[Name, ...]
    route: Choice = ()


@dataclass(frozen=True)
class SlotCall(Syntax):
    name: Name
    arguments: tuple[Name, ...]


Slot = tuple[Capture | Text | Phrase | SlotCall, ...]


@dataclass(frozen=True)
class Field(Syntax):
    """A further slot of an `extract`, with a name."""

    name: Name
    slot: Slot


@dataclass(frozen=True)
class Extract(Syntax):
    """`slots` is empty for a bare `extract`, and otherwise has three."""

    slots: tuple[Slot, ...]
    fields: tuple[Field, ...] = ()


@dataclass(frozen=True)
class Merge(Syntax):
    """`names` is empty for a bare `merge`, which joins all of a match's nodes."""

    names: tuple[Name, ...]


@dataclass(frozen=True)
class Link(Syntax):
    head: Name
    label: Word
    dependent: Name


@dataclass(frozen=True)
class Drop(Syntax):
    name: Name


@dataclass(frozen=True)
class Attachment(Syntax):
    """`head` is None for `_`, which makes a root. `label` is None for `_`, which keeps the label."""

    head: Name | None
    label: Word | None
    dependent: Name


@dataclass(frozen=True)
class Attach(Syntax):
    attachments: tuple[Attachment, ...]


@dataclass(frozen=True)
class Assignment(Syntax):
    """`name.attribute = value`, where the value may be another node and its attribute."""

    name: Name
    attribute: Name
    value: Word | tuple[Name, Name]


@dataclass(frozen=True)
class Set(Syntax):
    assignments: tuple[Assignment, ...]


Action = Set | Attach | Link | Drop | Merge | Extract


@dataclass(frozen=True)
class Example(Syntax):
    sentence: str
    gives: tuple[tuple[str, str, str], ...]


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    """What may stand before a rule's colon. Each field has its keyword's name."""

    priority: int = 0
    overrides: tuple[Name, ...] = ()
    quality: Name | None = None
    fixed: bool = False
    confidence: float | None = None

    def options(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        given = ((each, getattr(self, each.name)) for each in fields(RuleOptions))
        return {each.name: value for each, value in given if value != each.default}


@dataclass(frozen=True)
class Rule(Syntax, RuleOptions):
    name: Name
    premise: Premise
    action: Action
    examples: tuple[Example, ...] = ()
    private: bool = False


@dataclass(frozen=True)
class Use(Syntax):
    target: Word
    alias: Name | None = None


@dataclass(frozen=True)
class Scope(Syntax):
    """The label schemes, or the languages, that a file's rules are written for."""

    kind: Literal["scheme", "language"]
    values: tuple[Word, ...]


@dataclass(frozen=True)
class Labels(Syntax):
    labels: tuple[Word, ...]


@dataclass(frozen=True)
class Entities(Syntax):
    """A dictionary of the terms of one entity type."""

    type: Name
    file: Word


@dataclass(frozen=True)
class Let(Syntax):
    name: Name
    values: Choice
    private: bool = False


@dataclass(frozen=True)
class Definition(Syntax):
    """A named pattern: a node test with one parameter, and a step with two."""

    name: Name
    parameters: tuple[Name, ...]
    pattern: Pattern
    examples: tuple[Example, ...] = ()
    private: bool = False


@dataclass(frozen=True)
class SlotDefinition(Syntax):
    name: Name
    parameters: tuple[Name, ...]
    slot: Slot
    private: bool = False


Statement = Use | Scope | Labels | Entities | Let | Definition | SlotDefinition | Rule


@dataclass(frozen=True)
class File:
    """`broken` has the names and labels that statements with a syntax error would have defined."""

    source: Source
    statements: tuple[Statement, ...]
    comments: tuple[Span, ...]
    broken: frozenset[str] = frozenset()


def find(tree: object, kind: type[T], values: bool = True) -> Iterator[T]:
    """Every node of one class in a node, or in a tuple of nodes.

    Without `values`, choices are passed over, which saves time where a `$name` stands for many words.
    """
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, tuple):
            if values or not (item and isinstance(item[0], (Word, Regex, Ref))):
                pending.extend(reversed(item))
        elif isinstance(item, Syntax):
            if isinstance(item, kind):
                yield item
            pending.extend(reversed(vars(item).values()))
