"""A rule from one sentence and the triple that it should give."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from ruledsl.compiler.ir import SLOTS
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.wording import folded
from ruledsl.syntax import ast
from ruledsl.synthesis import trees
from ruledsl.synthesis.induction.drafts import Distance, Draft
from ruledsl.synthesis.induction.graphs import graphs
from ruledsl.synthesis.induction.guards import DOUBT, NEGATION, guard_for, scheme_labels
from ruledsl.synthesis.induction.seeds import Reach, Seed, seed_of
from ruledsl.synthesis.induction.sentences import Sentences
from ruledsl.synthesis.induction.shapes import PhraseShape
from ruledsl.synthesis.induction.suggestions import EARLY, Suggestion, Suggestions
from ruledsl.synthesis.induction.word_lists import WordLists, word_attribute
from ruledsl.synthesis.induction.writing import DraftAdditions, rule_text

Triple = tuple[str, str, str]

MOST_STEPS = 25
# What a name or a noun takes along, unless the example shows otherwise.
_MODIFIERS = ("amod", "compound", "flat", "nummod")


def from_example(program: Program, ruleset: RuleSet, corpus: Corpus, triple: Triple) -> Suggestions:
    """The plainest rule that gives `triple` on the corpus's one sentence, when it is added to `ruleset`."""
    sentence, stages = corpus.sentences["sentence"][0], graphs(program, ruleset, corpus)
    texts = {priority: Sentences(graph) for priority, graph in stages.items()}
    folds = pl.select(folded(pl.lit(pl.Series(triple)))).to_series()
    places = [next(iter(texts.values())).places(0, *pair) for pair in zip(triple, folds, strict=True)]
    for slot in (0, 2):
        for word in (word for word in places[slot][0] if word.token < 0):
            hint = "only the relation may have words of its own"
            raise RuledslError(f"`{word.text}` in the {SLOTS[slot]} is not a word of the sentence", hint=hint)
    for phrases, (priority, text) in product((True, False), texts.items()):
        seed = seed_of(text, priority, places, Reach(MOST_STEPS, (MOST_STEPS,) * 3, True, phrases))
        if seed is None or None in seed.slots or len(seed.skeleton.edges) > MOST_STEPS:
            continue
        for draft, words in product(_drafts(seed, corpus), (NEGATION + DOUBT, NEGATION, ())):
            additions = DraftAdditions(program, corpus, WordLists(), guard_for(corpus, words))
            rule = additions.add(replace(draft, guarded=bool(words)), np.array([seed.nodes]))
            triples = additions.after(ruleset).extract(corpus).frame
            own = triples.filter(pl.col("rules").list.contains(rule.name.text))
            gives = tuple(own.select(SLOTS).unique(maintain_order=True).rows())
            if _plain(triple) in map(_plain, gives):
                notes = [EARLY] if priority != next(iter(stages)) else []
                notes += [] if words else ["It has no guard against negation, since its example is negated."]
                example = ast.Example(trees.BUILT, sentence, gives)
                found = Suggestion(rule.name.text, rule_text(notes, rule, example), example)
                return Suggestions("\n".join(filter(None, [found.text, additions.shared_text()])), (found,))
    hint = f"subject and object must be different words, and a rule has at most {MOST_STEPS} steps"
    raise RuledslError("no rule gives this triple on the sentence's parse", hint=hint)


def _plain(triple: Triple) -> list[str]:
    """The sentence, and not the way that the triple was typed, decides on case and spacing."""
    return pl.select(folded(pl.lit(pl.Series(triple))).str.replace_all(r"\s", "")).to_series().to_list()


def _drafts(seed: Seed, corpus: Corpus) -> Iterator[Draft]:
    """The rule, and then the same with no conjuncts and no modifiers beyond the example's."""
    attribute, length = word_attribute(corpus), seed.skeleton.length
    words = corpus.column(attribute).strings(np.array(seed.nodes))
    subject, relation, object_ = (slot or {} for slot in seed.slots)
    # The words between the arguments are what the rule is about.
    free = {0, length} | {item.node for item in (*subject, *object_)}
    tests = tuple(
        (node, trees.value_test(attribute, trees.words([word])))
        for node, word in enumerate(words)
        if node not in free
    )
    usual = PhraseShape(frozenset(scheme_labels(corpus, _MODIFIERS)))
    for start in (usual, PhraseShape()):
        slots = tuple(
            tuple(
                (item, (start if slot is not relation and len(slot) == 1 else PhraseShape()).adapted(fit))
                for item, fit in slot.items()
            )
            for slot in (subject, relation, object_)
        )
        # A slot that takes its conjuncts along needs no triple for each of them.
        distance = [
            Distance.NONE
            if any("conj" in shape.labels for _, shape in slot) or len(slot) > 1
            else Distance.CONJUNCTS
            for slot in slots[::2]
        ]
        yield Draft(seed.skeleton, slots, tests, (distance[0], distance[1]))
    yield Draft(seed.skeleton, slots, tests, (Distance.CONJUNCTS, Distance.CONJUNCTS))
