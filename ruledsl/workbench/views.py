"""What each page of the workbench shows, given the state and the query of its address."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from polars import col

from ruledsl import limits
from ruledsl.api.checking import check_programs
from ruledsl.api.examples import named, parse_examples
from ruledsl.api.search import Query
from ruledsl.authoring.concordance import Found
from ruledsl.authoring.explanation import explain_sentence
from ruledsl.compiler.program import PREMISE
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.matching.mentions import sentence_with_mentions
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import LimitError, RuledslError
from ruledsl.render.html.trees import draw, locate, roles_of, words
from ruledsl.render.text.explanation import detail, overview
from ruledsl.synthesis.induction.single import from_example
from ruledsl.workbench.figures import Figures
from ruledsl.workbench.project import TRIPLE, Project, State, Version, slots_of

Values = dict[str, Any]
Asked = Mapping[str, str]
# The examples on one page, and the gained and the lost ones above them.
PAGE, CHANGES = 20, 3
COMMON = 200  # the relations and documents that a filter offers
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def _number(asked: Asked, name: str, end: int = 10**12) -> int:
    """A number below `end` from the address, or 0 if there is none."""
    text = asked.get(name) or "0"
    if not re.fullmatch(r"[0-9]{1,12}", text) or int(text) >= end:
        raise RuledslError(f"there is no {name} `{text[:30]}`")
    return int(text)


def _paged(asked: Asked, examples: int) -> tuple[int, int]:
    """The page to show, from 0, and their number. A save may have left fewer than the address asks for."""
    pages = max(1, -(-examples // PAGE))
    return min(_number(asked, "page"), pages - 1), pages


class Views:
    """Each public method fills the template of its name."""

    def __init__(self, project: Project, figures: Figures) -> None:
        self.project, self.corpus, self._figures = project, project.corpus, figures
        self._checked: tuple[Version, list[str]] | None = None

    def triples(self, state: State, asked: Asked) -> Values:
        version, show = state.version, asked.get("show")
        owner, rows = state.changes.get(show or "", (version, version.triples))
        if rule := asked.get("rule"):
            rows = rows.filter(col("rules").list.contains(rule))
        if relation := asked.get("relation", "").strip():
            rows = rows.filter(
                col("relation").str.to_lowercase().str.contains(relation.lower(), literal=True)
            )
        documents = self.corpus.sentences["doc_id"]
        if document := asked.get("document", "").strip():
            rows = rows.filter(documents.gather(rows["sentence_index"]) == document)
        page, pages = _paged(asked, len(rows))
        relations = (
            version.triples.group_by("relation").len().sort("len", "relation", descending=[True, False])
        )
        return {
            "changes": {
                kind: (
                    len(found),
                    self._examples(state, source, found.head(CHANGES * (not any(asked.values())))),
                )
                for kind, (source, found) in state.changes.items()
            },
            "examples": self._examples(state, owner, rows.slice(page * PAGE, PAGE)),
            "total": len(rows),
            "page": page,
            "pages": pages,
            "relations": relations["relation"].head(COMMON),
            "documents": documents.unique(maintain_order=True).head(COMMON),
        }

    def _examples(self, state: State, version: Version, rows: pl.DataFrame) -> list[Values]:
        examples = []
        for row in self.project.judged(rows, state.labels).iter_rows(named=True):
            triples = version.runs[row["rules"][0]].triples
            assert triples
            tokens = [triples.tokens(row["row"], slot) for slot in range(3)]
            fields = triples.frame.drop(*TRIPLE, "rules").slice(row["row"], 1).to_dicts()
            shown = {"slots": slots_of(row), "fields": fields[0] if fields else {}}
            examples.append(row | self._marked(row["sentence_index"], tokens) | shown)
        return examples

    def _marked(self, sentence: int, tokens: list[list[int]]) -> Values:
        """A sentence and its drawing, with the tokens of each slot marked."""
        roles, first = roles_of(tokens), int(self.corpus.starts[sentence])
        return self.corpus.sentences.row(sentence, named=True) | {
            "sentence_index": sentence,
            "roles": {token - first: role for token, role in roles.items()},
            "words": words(self.corpus, sentence, roles),
            "tree": draw(self.corpus, sentence, roles),
        }

    def checks(self, state: State, asked: Asked) -> Values:
        """What `check --corpus` says, less the warnings in bundled files, which the user can't mend."""
        if not self._checked or self._checked[0] is not state.version:
            program = state.version.rules.program
            found = check_programs([program], self.corpus, self.project.options)
            own = (each for each in found if each.severity == "error" or not program.is_library(each.span))
            self._checked = state.version, list(map(str, own))
        return {"diagnostics": self._checked[1]}

    def search(self, state: State, asked: Asked) -> Values:
        if not (premise := asked.get("premise", "").strip()):
            return {}
        query = Query(premise, state.version.rules)
        query.vet(self.corpus)
        (outcome,) = (o for o in query.ruleset.run(self.corpus, edits=False) if o.rule.name.text == PREMISE)
        found = Found(outcome.graph, outcome.matches)
        page, pages = _paged(asked, len(found))
        examples = []
        for row in np.lexsort(found.matches.columns[::-1])[page * PAGE :][:PAGE]:
            columns = zip(found.names, found.matches.columns, strict=True)
            nodes = {
                name: found.graph.members(own[[row]])[1].tolist() for name, own in columns if own[row] >= 0
            }
            tokens = list(nodes.values())
            # There are three colours, which further nodes share.
            marked = self._marked(
                int(self.corpus.sentence[tokens[0][0]]),
                [[t for own in tokens[i::3] for t in own] for i in range(3)],
            )
            texts = {
                name: " ".join(self.corpus.column("form").strings(np.array(own)))
                for name, own in nodes.items()
            }
            examples.append(marked | {"nodes": texts})
        return {"examples": examples, "total": len(found), "page": page, "pages": pages}

    def _sentence(self, asked: Asked, rules: RuleSet) -> Corpus:
        """The typed `text`, or else the corpus's `sentence` with what the rules need of its document."""
        sentence = _number(asked, "sentence", len(self.corpus))
        if text := asked.get("text", "").strip():
            corpus = parse_examples([text], self.project.options, "<sentence>", rules.crosses_sentences)
        elif rules.entities and not rules.crosses_sentences:
            corpus = sentence_with_mentions(self.corpus, sentence, rules.entities)
        else:
            corpus = self.corpus.take(rules.context(self.corpus, np.array([sentence])))
        if len(corpus.head) > limits.EXPLAINED_WORDS:
            raise LimitError(f"a text to explain may have at most {limits.EXPLAINED_WORDS:,} words")
        return corpus

    def explain(self, state: State, asked: Asked) -> Values:
        if not asked.get("text", "").strip() and not asked.get("sentence"):
            return {}
        rules, corpus = state.version.rules, self._sentence(asked, state.version.rules.ruleset)
        chosen = named(asked["rule"], [rules], definitions=True) if asked.get("rule") else None
        found = explain_sentence(rules.program, rules.ruleset, rules.admit(corpus), chosen)
        lines = list((detail if chosen else overview)(found, "all" in asked, False))
        trace = _COLOUR.sub("", "\n".join(lines[2:]))  # The page has the sentence already.
        trees = [draw(corpus, sentence, {}, whole=True) for sentence in range(len(corpus))]
        return {"explanation": found, "trees": trees, "trace": trace}

    def suggestion(self, state: State, asked: Asked) -> Values:
        rules, triple = state.version.rules, slots_of({"subject": "", "relation": "", "object": "", **asked})
        if not all(map(str.strip, triple)):
            raise RuledslError("a rule can be suggested only for a triple with three slots")
        corpus = self._sentence(asked, RuleSet([]))
        return {"text": from_example(rules.program, rules.ruleset, corpus, triple).text}

    def label(self, state: State, asked: Asked) -> Values:
        if not self.project.labels or not asked.get("sentence"):
            return {}
        corpus, sentence = self.corpus, _number(asked, "sentence", len(self.corpus))
        labels = state.labels.filter(sentence_index=self.project.sentences["first"][sentence])
        found = self._examples(state, state.version, state.version.triples.filter(sentence_index=sentence))
        items = {each["wording"]: each for each in found}
        for row in labels.filter(col("verdict") != "").iter_rows(named=True):
            marked = self._marked(sentence, locate(corpus, sentence, slots_of(row)))
            items.setdefault(row["wording"], row | marked | {"slots": slots_of(row), "rules": []})
        tokens = slice(*corpus.starts[sentence : sentence + 2])
        return corpus.sentences.row(sentence, named=True) | {
            "sentence_index": sentence,
            "tokens": zip(corpus.column("form").strings(tokens), corpus.space[tokens], strict=True),
            "items": list(items.values()),
            "marks": labels.row(0, named=True) if len(labels) else {"complete": "no", "sampling": None},
            "undecided": self._figures.evidence(state).filter(sentence_index=sentence)["rule"].to_list(),
            "tree": draw(corpus, sentence, {}, whole=True),
        }

    def figures(self, state: State, asked: Asked) -> Values:
        verdicts = self._figures.verdicts(state)
        sentences = state.labels.unique("sentence_index")
        return {
            "precisions": self._figures.precisions(state),
            "result": verdicts.result,
            "reason": verdicts.reason,
            "tests": {test.rules[0]: test for test in (verdicts.result.tests if verdicts.result else ())},
            "random": self._figures.sample(state, sampling="random"),
            "complete": self._figures.sample(state),
            "unfinished": len(sentences.filter(complete="no")),
            "not_random": len(sentences.filter(col("sampling") != "random")),
        }

    def rules(self, state: State, asked: Asked) -> Values:
        """The labelled triples that the rules miss, and those that they give wrongly."""
        version, labels = state.version, state.labels
        given = version.triples.filter(col("sentence_index").is_in(labels["sentence_index"].implode()))
        judged = self.project.judged(given, labels)
        missed = labels.filter(verdict="right").join(
            judged, ["sentence_index", "wording"], "anti", maintain_order="left"
        )
        wrong = given.filter(judged["verdict"].is_in(["wrong", "unlisted"]))
        examples = []
        for row in missed.tail(PAGE).reverse().iter_rows(named=True):
            sentence, slots = row["sentence_index"], slots_of(row)
            marked = self._marked(sentence, locate(self.corpus, sentence, slots))
            examples.append(row | marked | {"slots": slots, "rules": []})
        return {
            "missed": (len(missed), examples),
            "wrong": (len(wrong), self._examples(state, version, wrong.head(PAGE))),
        }
