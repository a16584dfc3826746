"""Drafts as the text of a rule file that can be added to the user's own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from ruledsl.arrays import Ints
from ruledsl.compiler.checks.values import LABELS
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.syntax import ast, schemes
from ruledsl.syntax.builder import quote
from ruledsl.syntax.formatter import format_source
from ruledsl.syntax.source import Source
from ruledsl.synthesis.induction.drafts import Draft, Spread, choice
from ruledsl.synthesis.induction.guards import Guard
from ruledsl.synthesis.induction.vocabulary import Vocabulary, word_attribute

Triple = tuple[str, str, str]

_LETTERS = {"VERB": "v", "AUX": "v", "ADP": "p", "NOUN": "n", "PROPN": "n", "ADJ": "a"}
_ROLES = ("subject", "object")


@dataclass(frozen=True)
class Example:
    sentence: str
    gives: tuple[Triple, ...]

    def line(self) -> str:
        triples = ", ".join(f"({', '.join(map(quote, triple))})" for triple in self.gives)
        return f"example {quote(self.sentence)} gives {triples}"


class Writer:
    """Writes rules and the definitions that they share, under names that `program` doesn't have."""

    def __init__(self, program: Program | None, corpus: Corpus, vocabulary: Vocabulary, guard: Guard) -> None:
        statements = [each for file in (program.files if program else ()) for each in file.statements]
        self._taken = {each.name.text for each in statements if isinstance(each, ast.Rule | ast.Let)}
        # A list that an earlier run added to the file serves again.
        self._lets = {
            tuple(word.text for word in let.values if isinstance(word, ast.Word)): let.name.text
            for let in statements
            if isinstance(let, ast.Let) and all(isinstance(word, ast.Word) for word in let.values)
        }
        self._borrowed = dict(self._lets)
        self._corpus, self._vocabulary, self._guard = corpus, vocabulary, guard
        self._lines: list[str] = []
        self._labels: set[str] = set()

    def rule(self, draft: Draft, nodes: Ints) -> tuple[str, str]:
        """The rule's name and its text. `nodes` has some of its matches, which suggest the names."""
        self._labels |= draft.labels()
        for end, role in enumerate(_ROLES):
            if draft.spread[end] is Spread.CARRIERS and (carriers := self._vocabulary.carriers[end]).moves:
                self._labels.update(label for move in carriers.moves for label in move)
                self._define(f"{role}_carriers", carriers.words, f"Nouns under which the {role} may stand.")
            if draft.barring[end]:
                self._define(
                    f"not_{role}s", self._vocabulary.barred[end], f"Common words that are seldom the {role}."
                )
        if draft.named:
            self._define(
                "names", self._vocabulary.names, "Labelled arguments. Add the names that you know of."
            )
        names = self._node_names(draft, nodes)
        clauses = [draft.premise(names, self._vocabulary, self._lets)]
        if draft.guarded:
            self._define("denials", self._guard.words, "Words under which a sentence asserts nothing.")
            self._define("denial_edges", self._guard.markers, "How they are attached.")
            clauses.append(self._guard.clauses(draft, names, self._lets))
        name = self._fresh(f"via_{self._keyword(draft, nodes)}")
        priority = f" priority {draft.skeleton.priority}" if draft.skeleton.priority else ""
        return (
            name,
            f"rule {name}{priority}: {' '.join(clauses)} -> extract ({', '.join(draft.slot_texts(names))})",
        )

    def definitions(self) -> str:
        """The lists and labels of the rules written so far."""
        unknown = sorted(each for each in self._labels - LABELS if not schemes.schemes_of(each))
        declared = [f"labels {{{', '.join(choice([each]) for each in unknown)}}}"] if unknown else []
        return laid_out("\n".join([*declared, *self._lines]))

    def borrowed(self) -> str:
        """The program's own lists, with which the new rules can be compiled apart from it."""
        return "\n".join(f"let {name} = {choice(values)}" for values, name in self._borrowed.items())

    def _define(self, name: str, values: tuple[str, ...], comment: str) -> None:
        if values not in self._lets:
            self._lets[values] = self._fresh(f"${name}")
            self._lines.append(f"# {comment}\nlet {self._lets[values]} = {choice(values)}")

    def _fresh(self, name: str) -> str:
        fresh = next(each for i in count(1) if (each := name if i == 1 else f"{name}_{i}") not in self._taken)
        self._taken.add(fresh)
        return fresh

    def _commonest(self, attribute: str, tokens: Ints) -> str:
        return str(Counter(self._corpus.column(attribute).strings(tokens)).most_common(1)[0][0])

    def _node_names(self, draft: Draft, nodes: Ints) -> list[str]:
        names = draft.plain_names()
        letters = {
            i: _LETTERS.get(self._commonest("pos", nodes[:, i]), "x")
            for i, name in enumerate(names)
            if name not in ("s", "o")
        }
        totals, seen = Counter(letters.values()), Counter[str]()
        for i, letter in letters.items():
            seen[letter] += 1
            names[i] = letter if totals[letter] == 1 else f"{letter}{seen[letter]}"
        return names

    def _keyword(self, draft: Draft, nodes: Ints) -> str:
        """The usual word of the relation, or else of the path, or else the path's first label."""
        inner = [item.node for item, _ in draft.slots[1] if item.node >= 0] or range(1, draft.skeleton.length)
        words = (self._commonest(word_attribute(self._corpus), nodes[:, node]) for node in inner)
        word = max(words, key=len, default=draft.skeleton.steps[0].labels[0])
        return "_".join(re.findall(r"[^\W_]+", word.lower()))[:30] or "path"


def laid_out(text: str) -> str:
    return format_source(Source("<suggestions>", text)) if text else ""


def commented(comments: Iterable[str], rule: str, examples: Sequence[Example]) -> str:
    lines = [
        *(f"# {' '.join(comment.split())}" for comment in comments),
        rule,
        *(each.line() for each in examples),
    ]
    return laid_out("\n".join(lines))
