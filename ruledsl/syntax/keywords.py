"""The keywords of the grammar by role, each with its meaning. None is reserved: all can be names too."""

from __future__ import annotations

from typing import Literal

Role = Literal[
    "statement",
    "modifier",
    "import",
    "option",
    "path",
    "conjunction",
    "clause",
    "order",
    "distance",
    "relation",
    "test",
    "action",
    "slot",
    "filter",
    "example",
]

KEYWORDS: dict[Role, dict[str, str]] = {
    "statement": {
        "rule": "a premise, and the action to take on each of its matches",
        "def": "names a pattern, as a node test (one place) or a step (two), or names a slot",
        "let": "names a choice of values",
        "use": "brings in the rules and public names of another file",
        "labels": "declares labels and tags that no known scheme has",
        "entities": "a dictionary of the terms of one entity type",
        "scheme": "the label schemes that this file's rules read; a corpus with another is refused",
        "language": "the languages that this file's rules read; a corpus parsed as another is refused",
    },
    "modifier": {"private": "keeps the name of a `rule`, `def` or `let` local to its file"},
    "import": {"as": "puts a prefix before the names of the used file", "from": "the dictionary's file"},
    "option": {
        "priority": "rules of a higher priority run first, and later rules see their edits",
        "overrides": "where this rule matches, the named rules give way",
        "quality": "the quality label that `learn` gives to this rule's evidence",
        "fixed": "significance and select always keep this rule",
        "confidence": "the share of this rule's triples that are right, from 0 to 1",
    },
    "path": {
        "path": "a premise that lists the edges between two words",
        "with": "the path has these edges somewhere along it",
        "only": "the path has no edges but these",
        "within": "the most edges that the path may have",
    },
    "conjunction": {"and": "a further chain that every match needs"},
    "clause": {
        "unless": "rejects a match for which this pattern holds",
        "maybe": "adds these nodes to a match where they exist",
        "where": "a condition on the order, distance, edges, identity or attributes of two nodes",
    },
    "order": {
        "before": "the first node comes earlier in the sentence",
        "after": "the first node comes later in the sentence",
    },
    "distance": {
        "within": "the two nodes are at most this far apart",
        **dict.fromkeys(("words", "word"), "a distance in one sentence, where neighbours are 1 apart"),
        **dict.fromkeys(
            ("sentences", "sentence"), "a distance in one document, where 0 is the same sentence"
        ),
        "document": "anywhere in the same document",
        "of": "the node that the distance is measured from",
    },
    "relation": {
        "crosses": "the edges from the two nodes' heads cross",
        **dict.fromkeys(("may", "be"), "`x may be y` lets two names take one node"),
    },
    "test": {
        "is": "the node fits one of these one-place definitions, or is a mention of one of these types",
        "has": "these steps can be taken from the node",
        "not": "negates an `is` or a `has` test",
        "or": "one of these tests, or bracketed lists of tests, holds",
    },
    "action": {
        "extract": "gives a (subject, relation, object) triple",
        "merge": "joins the nodes into one",
        "link": "adds an edge, which later rules can follow",
        "drop": "hides a node from later rules",
        "attach": "gives a node another head, in place of the one that it has",
        "set": "changes an attribute of a node",
    },
    "slot": {
        "phrase": "a node's words, with those of the nodes below it",
        "lemma": "the node's dictionary form",
    },
    "filter": {
        "along": "the phrase follows only edges with these labels",
        "with": "the phrase keeps only the dependents with these labels",
        "without": "the phrase leaves out the dependents with these labels",
        "except": "the phrase leaves out these nodes, and all below them",
    },
    "example": {
        "example": "a sentence on which `ruledsl test` tries this statement",
        "gives": "the triples that the sentence must give",
        "nothing": "the sentence must give no triple",
    },
}
# The statements that declare a name, which a modifier may stand before.
DECLARATIONS = ("rule", "def", "let")


def keywords(*roles: Role) -> tuple[str, ...]:
    """The keywords of these roles, or all of them.

    >>> keywords("conjunction", "clause")
    ('and', 'unless', 'maybe', 'where')
    """
    return tuple(dict.fromkeys(word for role in roles or KEYWORDS for word in KEYWORDS[role]))


def any_keyword(*roles: Role) -> str:
    """A regex for the keywords of these roles. It does not check that the word ends there."""
    return f"(?:{'|'.join(keywords(*roles))})"


def meaning(word: str) -> str | None:
    """One line on a keyword, with a part for each of its roles."""
    return "; or, ".join(table[word] for table in KEYWORDS.values() if word in table) or None
