"""From labelled triples to finished rules, each with its gain and an example."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ruledsl.activity import Progress
from ruledsl.compiler.ir import SLOTS
from ruledsl.compiler.program import Program
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.ruleset import RuleSet
from ruledsl.evaluation.evaluation import Score, score
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.syntax import ast
from ruledsl.syntax.printer import print_file
from ruledsl.synthesis.induction.drafts import Draft, matcher_of, path_of
from ruledsl.synthesis.induction.entity_types import usable_mentions
from ruledsl.synthesis.induction.graphs import graphs
from ruledsl.synthesis.induction.search import FOLDS, Finding, RuleSearch
from ruledsl.synthesis.induction.word_lists import WordLists, nouns_of
from ruledsl.synthesis.induction.writing import DraftAdditions, rule_text
from ruledsl.synthesis.trees import BUILT

EARLY = "It runs before the merges, and builds its own phrases."
_EXAMPLES_TRIED = 4

Parser = Callable[[list[str]], Corpus | None]


@dataclass(frozen=True)
class Suggestion:
    """One new rule. The figures are cross-validated, and come on top of those of the rules before it."""

    rule: str
    text: str
    example: ast.Example | None
    gain: float | None = None  # in F1
    extracted: int | None = None
    correct: float | None = None

    def to_json(self) -> dict[str, Any]:
        example = self.example and {"sentence": self.example.sentence, "gives": self.example.gives}
        return vars(self) | {"example": example}


@dataclass(frozen=True)
class Suggestions:
    """`text` is a rule file. `before` and `after` are scores on the labels that it was fitted to."""

    text: str
    rules: tuple[Suggestion, ...]
    before: Score | None = None
    after: Score | None = None
    validated: float | None = None  # for labels by id, the cross-validated F1

    def __len__(self) -> int:
        return len(self.rules)

    def to_json(self) -> dict[str, Any]:
        """What `ruledsl suggest --format json` prints."""
        return {
            "suggestions": [each.to_json() for each in self.rules],
            "before": self.before and self.before.figures(),
            "after": self.after and self.after.figures(),
            "validated": self.validated,
            "text": self.text,
        }


def suggest(
    program: Program,
    ruleset: RuleSet,
    gold: Gold,
    mode: str,
    parse: Parser,
    seed: int,
    floor: float,
    progress: Progress | None = None,
) -> Suggestions:
    """`parse` treats sentences as the `example` lines will be treated, or gives None if it can't."""
    found = ruleset.extract(gold.corpus).frame
    before = score((), found, gold, mode)
    # Below half of the F1, a rule's precision costs more than its triples bring.
    floor = max(floor, (before.f1 or 0) / 2)
    mentions = usable_mentions(program, gold.corpus)
    search = RuleSearch(gold, mode, found, graphs(program, ruleset, gold.corpus), mentions, seed, floor)
    findings = search.findings(progress)
    if not findings:
        return Suggestions("", (), before, before)
    drafts, lists = _barring([each.draft for each in findings], search)
    additions = DraftAdditions(program, gold.corpus, lists, search.denials.guard)
    added = [additions.add(draft, finding.nodes) for draft, finding in zip(drafts, findings, strict=True)]
    extended = additions.after(ruleset)
    after = score((), extended.extract(gold.corpus).frame, gold, mode)

    rules = []
    examples = _examples(findings, [rule.name.text for rule in added], extended, gold.corpus, parse)
    for finding, rule, example in zip(findings, added, examples, strict=True):
        text = rule_text(_notes(finding, search, None if example else gold.corpus), rule, example)
        rules.append(
            Suggestion(rule.name.text, text, example, finding.gain, finding.extracted, finding.correct)
        )
    title = (
        f"Suggested from {gold.name} ({mode} match). A rule's gain is what it adds to the rules above it, on "
        f"sentences that it was not fitted to ({FOLDS}-fold cross-validation, seed {seed})."
    )
    texts = print_file(textwrap.wrap(title, 98)), *(each.text for each in rules), additions.shared_text()
    return Suggestions("\n".join(filter(None, texts)), tuple(rules), before, after)


def _barring(drafts: list[Draft], search: RuleSearch) -> tuple[list[Draft], WordLists]:
    """Cut the barred words down to the nouns and the others that these paths lead to."""
    lists, corpus = search.lists, search.gold.corpus
    words, met = corpus.column(lists.attribute), [set(nouns_of(corpus)) for _ in "so"]
    for skeleton in (draft.skeleton for draft in drafts):
        matches = matcher_of(path_of(skeleton, lists))(search.graphs[skeleton.priority])
        for name, seen in zip("so", met, strict=True):
            seen.update(words.strings(matches[name]).unique())
    subjects, objects = (
        tuple(filter(seen.__contains__, each)) for seen, each in zip(met, lists.barred, strict=True)
    )
    drafts = [replace(draft, barring=(bool(subjects), bool(objects))) for draft in drafts]
    return drafts, lists._replace(barred=(subjects, objects))


def _notes(finding: Finding, search: RuleSearch, shown: Corpus | None) -> list[str]:
    notes = [
        f"F1 {finding.gain:+.3f}: {finding.extracted:,} more triples, {round(finding.correct, 1):,} correct."
    ]
    if finding.draft.skeleton.priority != next(iter(search.graphs)):
        notes.append(EARLY)
    if not finding.draft.guarded:
        notes.append("It has no guard: its triples are labelled in negated sentences too.")
    if shown is not None:
        sentence, *triple = _shortest(finding, shown).select("sentence", *SLOTS).row(0)
        notes += [f"For example: {sentence}", f"gives {' | '.join(triple)}"]
    return notes


def _shortest(finding: Finding, corpus: Corpus) -> pl.DataFrame:
    hits = finding.hits.with_columns(corpus.sentences["sentence"].gather(finding.hits["sentence_index"]))
    return hits.sort(pl.col("sentence").str.len_chars(), maintain_order=True)


def _examples(
    findings: Sequence[Finding], names: Sequence[str], ruleset: RuleSet, corpus: Corpus, parse: Parser
) -> list[ast.Example | None]:
    """For each rule, a short sentence. The corpus may have another parse, so they are parsed anew."""
    hits = [_shortest(finding, corpus) for finding in findings]
    tried = [each["sentence"].unique(maintain_order=True).head(_EXAMPLES_TRIED).to_list() for each in hits]
    sentences = list(dict.fromkeys(sentence for each in tried for sentence in each))
    reparsed = parse(sentences)
    if reparsed is None:
        return [None] * len(findings)
    triples = ruleset.extract(reparsed).frame.explode("rules")
    given = triples.unique(maintain_order=True).rows_by_key(["rules", "sentence_index"])
    examples: list[ast.Example | None] = []
    for name, own, choices in zip(names, hits, tried, strict=True):
        options = []
        for sentence in choices:
            gives = tuple(given.get((name, sentences.index(sentence)), ()))
            right = set(map(_letters, own.filter(sentence=sentence).select(SLOTS).rows()))
            correct = np.array([_letters(triple) in right for triple in gives])
            if correct.any():
                options.append((int((~correct).sum()), ast.Example(BUILT, sentence, gives)))
        examples.append(min(options, key=lambda option: option[0])[1] if options else None)
    return examples


def _letters(triple: Sequence[str]) -> str:
    return "|".join(triple).replace(" ", "")
