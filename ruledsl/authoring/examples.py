"""Running `example` lines against the parses of their sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from ruledsl.authoring.effects import Triple, effects
from ruledsl.compiler import ir
from ruledsl.corpus.corpus import Corpus
from ruledsl.engine.ruleset import RuleSet
from ruledsl.syntax import ast

# A triple that is pasted from `explain` has these around right-to-left words.
_ISOLATES = dict.fromkeys(range(0x2066, 0x206A))


@dataclass(frozen=True)
class ExampleResult:
    """One `example` line: the triples that it lists, and those that its rule or definition gave."""

    rule: str
    file: str
    line: int
    sentence: str
    expected: tuple[Triple, ...]
    found: tuple[Triple, ...]

    @property
    def missing(self) -> list[Triple]:
        return [triple for triple in self.expected if triple not in self.found]

    @property
    def surplus(self) -> list[Triple]:
        return [triple for triple in self.found if triple not in self.expected]

    @property
    def passed(self) -> bool:
        return not self.missing and not self.surplus

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"passed": self.passed, "missing": self.missing, "surplus": self.surplus}


@dataclass(frozen=True)
class ExampleReport:
    """`untested` names the rules with no example. `parser` is the model's name and version."""

    examples: list[ExampleResult]
    untested: list[str]
    parser: str | None

    @property
    def failures(self) -> list[ExampleResult]:
        return [example for example in self.examples if not example.passed]

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_json(self) -> dict[str, object]:
        return {
            "passed": len(self.examples) - len(self.failures),
            "failed": len(self.failures),
            "untested": self.untested,
            "parser": self.parser,
            "examples": [example.to_json() for example in self.examples],
        }


def run_examples(
    ruleset: RuleSet, tested: Sequence[ir.Rule], corpus: Corpus, sentences: Mapping[str, int]
) -> Iterator[ExampleResult]:
    """Run all of `ruleset`, and judge the examples of `tested`. `sentences` numbers their documents."""
    # By identity, since a rule that stands for a definition may have a namesake.
    outcomes = {id(outcome.rule): outcome for outcome in ruleset.run(corpus)}
    for rule in tested:
        outcome = outcomes[id(rule)]
        triples = effects(rule, outcome.graph, outcome.made())
        given: dict[int, dict[Triple, None]] = {}
        for sentence, triple in zip(
            corpus.document.take(triples.sentence).tolist(), triples.texts(), strict=True
        ):
            given.setdefault(sentence, {})[triple] = None
        for example in rule.examples:
            yield ExampleResult(
                rule.name.text,
                example.span.source.name,
                example.span.line,
                example.sentence,
                expected(example),
                tuple(given.get(sentences[example.sentence], ())),
            )


def expected(example: ast.Example) -> tuple[Triple, ...]:
    return tuple(dict.fromkeys(map(_as_parsed, example.gives)))


def _as_parsed(triple: Triple) -> Triple:
    """Spacing and accents as the parser leaves them in a sentence."""
    subject, relation, object_ = (
        " ".join(normalize("NFC", slot).translate(_ISOLATES).split()) for slot in triple
    )
    return subject, relation, object_
