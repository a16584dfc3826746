"""Testing rule files by their `example` lines."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ruledsl.api.checking import load_programs
from ruledsl.api.rules import Names, Rules
from ruledsl.authoring.examples import ExampleResult, run_examples
from ruledsl.compiler import ir
from ruledsl.compiler.loading import STD, locate
from ruledsl.compiler.program import load_program
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.options import DEFAULT_MODEL, ReadOptions
from ruledsl.corpus.text.parsing import parse_sentences
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath
from ruledsl.syntax import ast
from ruledsl.syntax.source import RuleError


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


def test(
    *rules: StrPath | Rules,
    rule: Names = None,
    only: Names = None,
    without: Names = None,
    model: str = DEFAULT_MODEL,
    pretokenized: bool = False,
) -> ExampleReport:
    """Run the `example` lines of rule files, folders or loaded rules, and of the files that they use.

    `rule` picks whose examples are judged; `only` and `without` pick the rules that run.
    """
    given = [each for each in rules if isinstance(each, Rules)]
    given += map(Rules, load_programs(*(each for each in rules if not isinstance(each, Rules))))
    judged, kept, left_out = (_known(names, given) for names in (rule, only, without))
    suites: list[tuple[Rules, list[ir.Rule]]] = []
    for whole, file in _files(given):
        running = whole.choose(
            None if kept is None else kept & set(whole.names), (left_out or set()) & set(whole.names)
        )
        own = [each for each in running.ruleset.rules if each.span.source.name == file.source.name]
        suites.append((running, [each for each in own if judged is None or each.name.text in judged]))

    tested = [each for _, own in suites for each in own]
    untested = [each.name.text for each in tested if not each.examples]
    sentences: dict[str, int] = {}
    for example in (example for each in tested for example in each.examples):
        if not example.sentence.strip():
            raise RuledslError("this example has no sentence", example.span.source.name, example.span.line)
        sentences.setdefault(example.sentence, len(sentences))
    if not sentences:
        return ExampleReport([], untested, None)
    corpus = parse_sentences(list(sentences), ReadOptions(model, pretokenized=pretokenized), "<examples>")
    results: list[ExampleResult] = []
    for running, own in suites:
        if own := [each for each in own if each.examples]:
            vet_on_few(running, corpus)
            results += run_examples(running.ruleset, own, corpus, sentences)
    return ExampleReport(results, untested, corpus.parser)


# Keeps pytest from collecting the function in a user's test module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


def vet_on_few(rules: Rules, corpus: Corpus) -> None:
    """Vet rules on a few typed sentences, in which a lack of entities or features means nothing."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*warning\[missing-column\]")
        rules.vet(corpus)


def _known(names: Names, given: list[Rules]) -> set[str] | None:
    """The names in comma-separated lists, each of which must be a rule of one of the files."""
    if names is None or not given:
        return None
    everything = Rules(given[0].program, [rule for each in given for rule in each.ruleset.rules])
    return {everything.names[index] for index in everything.find(names)}


def _files(given: list[Rules]) -> Iterator[tuple[Rules, ast.File]]:
    """Each file once, with the rules that its examples run under: its own, and those that it uses."""
    seen: set[Path] = set()
    for whole in given:
        main = whole.program.files[-1]
        for file in whole.program.files:
            name = file.source.name
            # A bundled file's examples are no test of the user's work, and may need another model.
            borrowed = name.startswith(STD) and not main.source.name.startswith(STD)
            if borrowed or (locate(name).resolve() in seen and not name.startswith("<")):
                continue
            seen.add(locate(name).resolve())
            try:
                yield whole if file is main else Rules(load_program(file.source)), file
            except RuleError:
                # It leans on names that its user defines, so it cannot run alone.
                yield whole, file
