"""Drafts as statements that can be added to the user's own file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from ruledsl.arrays import Ints
from ruledsl.compiler.checks.values import LABELS
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.ruleset import RuleSet
from ruledsl.syntax import ast, schemes
from ruledsl.syntax.printer import print_file
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.drafts import Distance, Draft
from ruledsl.synthesis.induction.graphs import visible
from ruledsl.synthesis.induction.guards import Guard
from ruledsl.synthesis.induction.word_lists import WordLists, word_attribute
from ruledsl.synthesis.trees import BUILT

_LETTERS = {"VERB": "v", "AUX": "v", "ADP": "p", "NOUN": "n", "PROPN": "n", "ADJ": "a"}
_ROLES = ("subject", "object")


class Additions:
    """New rules and the lists that they share, under names that `program` doesn't have."""

    def __init__(self, program: Program, corpus: Corpus, guard: Guard) -> None:
        self._program, self._corpus, self._guard = program, corpus, guard
        self._taken = {each.name for each in program.names.symbols.values()}
        # A list that an earlier run added to the file serves again.
        self._refs = {
            let.values: ast.Ref(BUILT, name)
            for name, (symbol, *rivals) in visible(program, "let")
            if not rivals and isinstance(let := symbol.statements[0], ast.Let)
        }
        self._shared: dict[ast.Let | ast.Definition, str] = {}  # each with its comment
        self._rules: list[ast.Rule] = []

    def after(self, ruleset: RuleSet) -> RuleSet:
        """`ruleset` and the new rules, which mean what they will mean at the end of the user's file."""
        program = self._program.extended(trees.file([*self._declared(), *self._shared, *self._rules]))
        new = {rule.name for rule in self._rules}
        return RuleSet([*ruleset.rules, *(rule for rule in program.rules if rule.name in new)])

    def shared_text(self) -> str:
        """The labels, lists and definitions that the new rules need."""
        lets = (part for let, comment in self._shared.items() for part in (comment, let))
        return print_file([*self._declared(), *lets])

    def _declared(self) -> list[ast.Labels]:
        """The corpus's labels that the rules follow and that no known scheme has."""
        rules = (*self._rules, *self._shared)
        choices = [edge.labels for edge in ast.find(rules, ast.Edge)]
        choices += (phrase.keep or phrase.omit for phrase in ast.find(rules, ast.Phrase))
        labels = {label for choice in choices for label in trees.texts(choice)}
        links = {label for label, _ in visible(self._program, "link")}
        links -= {*self._corpus.column("dep").vocabulary.strings}
        unknown = sorted(
            each for each in labels - links - LABELS - {ast.NEXT, ast.DEP} if not schemes.schemes_of(each)
        )
        return [ast.Labels(BUILT, trees.words(unknown))] if unknown else []

    def _listed(self, words: tuple[str, ...]) -> ast.Choice:
        choice = trees.words(words)
        return (self._refs[choice],) if choice in self._refs else choice

    def _define(self, wish: str, words: tuple[str, ...], comment: str, base: tuple[str, ...] = ()) -> None:
        """Name a list. It refers to `base`, a list of some of its words, in place of repeating them."""
        if (choice := trees.words(words)) not in self._refs:
            name = self._fresh(f"${wish}")
            self._refs[choice] = ast.Ref(BUILT, name)
            values = (*self._listed(base), *trees.words(word for word in words if word not in base))
            self._shared[ast.Let(BUILT, trees.name(name), values)] = comment

    def _define_guard(self) -> None:
        self._define("denials", self._guard.words, "Words under which a sentence asserts nothing.")
        self._define("denial_edges", self._guard.markers, "How they are attached.")

    def _define_test(self, wish: str, pattern: ast.Pattern, comment: str) -> str:
        """The name of a definition that holds of the pattern's node `x`."""
        for each in self._shared:
            if isinstance(each, ast.Definition) and each.pattern == pattern:
                return each.name.text
        name = self._fresh(wish)
        self._shared[ast.Definition(BUILT, trees.name(name), (trees.name("x"),), pattern)] = comment
        return name

    def _fresh(self, name: str) -> str:
        fresh = next(each for i in count(1) if (each := name if i == 1 else f"{name}_{i}") not in self._taken)
        self._taken.add(fresh)
        return fresh


class DraftAdditions(Additions):
    """The additions for drafts."""

    def __init__(self, program: Program, corpus: Corpus, lists: WordLists, guard: Guard) -> None:
        super().__init__(program, corpus, guard)
        self._lists = lists

    def add(self, draft: Draft, nodes: Ints) -> ast.Rule:
        """The draft's rule. `nodes` has some of its matches, which suggest the names."""
        lists, typed = self._lists, {}
        for end, role in enumerate(_ROLES):
            if draft.distance[end] is Distance.TRANSPARENT and (nouns := lists.transparent[end].words):
                self._define(f"{role}_carriers", nouns, f"Nouns under which the {role} may stand.")
            if draft.barring[end]:
                self._define(f"not_{role}s", lists.barred[end], f"Common words that are seldom the {role}.")
            if draft.named and (types := lists.types[end]):
                # A definition holds of a mention's head word, so the slot keeps its own extent.
                pattern = ast.Pattern(BUILT, (trees.chain(trees.node("x", trees.is_test(*types))),))
                typed[end] = self._define_test(f"known_{role}", pattern, "The types of labelled arguments.")
            elif draft.named:
                self._define("names", lists.names, "Labelled arguments. Add the names that you know of.")
        names = self._node_names(draft, nodes)
        premise = draft.premise(names, lists, self._listed, typed)
        if draft.guarded:
            self._define_guard()
            premise = self._guard.added_to(premise, draft, names, self._listed)
        name = trees.name(self._fresh(f"via_{self._keyword(draft, nodes)}"))
        self._rules.append(
            ast.Rule(BUILT, name, premise, draft.action(names), priority=draft.skeleton.priority)
        )
        return self._rules[-1]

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
        word = max(words, key=len, default=trees.texts(draft.skeleton.edges[0].labels)[0])
        return identifier(word) or "path"


def identifier(text: str) -> str:
    """The text as a part of a name."""
    return "_".join(re.findall(r"[^\W_]+", text.lower()))[:30]


def rule_text(notes: Iterable[str], rule: ast.Rule, example: ast.Example | None) -> str:
    comments = (" ".join(note.split()) for note in notes)
    return print_file([*comments, replace(rule, examples=(example,) if example else ())])
