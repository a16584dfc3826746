"""Testing rule files by their `example` lines."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ruledsl.api.checking import load_programs
from ruledsl.api.rules import Names, Rules
from ruledsl.authoring.definitions import as_rules, definition_names
from ruledsl.authoring.examples import ExampleReport, ExampleResult, run_examples
from ruledsl.compiler import ir
from ruledsl.compiler.loading import STD, locate
from ruledsl.compiler.program import load_program
from ruledsl.corpus.batching import collect
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.documents import Document, Section
from ruledsl.corpus.options import DEFAULT_MODEL, ReadOptions
from ruledsl.corpus.text.parsing import parse_documents
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import RuledslError
from ruledsl.files import StrPath
from ruledsl.syntax import ast
from ruledsl.syntax.source import RuleError
from ruledsl.syntax.spelling import nearest

# Where a statement is: its file, and its offset there.
Place = tuple[Path, int]


def test(
    *rules: StrPath | Rules,
    rule: Names = None,
    only: Names = None,
    without: Names = None,
    model: str = DEFAULT_MODEL,
    pretokenized: bool = False,
) -> ExampleReport:
    """Run the `example` lines of rule files, folders or loaded rules, and of the files that they use.

    `rule` picks the rules and definitions whose examples are judged. `only` and `without` pick the
    rules that run.
    """
    given = [each for each in rules if isinstance(each, Rules)]
    given += map(Rules, load_programs(*(each for each in rules if not isinstance(each, Rules))))
    files = list(_files(given))
    # A rule may have a prefix in a file that uses it, and none where its own examples run.
    loaded = [*given, *(whole for whole, _ in files)]
    judged, kept, left_out = _places(rule, loaded, True), _places(only, loaded), _places(without, loaded)
    suites: list[tuple[Rules, list[ir.Rule], list[ir.Rule]]] = []
    for whole, file in files:
        running = whole.choose(_names_at(kept, whole), _names_at(left_out, whole))
        exemplified = (
            each for each in whole.program.definitions.values() if any(c.examples for c in each.clauses)
        )
        defined = _judged(as_rules(whole.program, exemplified), file, judged)
        own = sorted([*_judged(running.ruleset.rules, file, judged), *defined], key=lambda r: r.span.start)
        suites.append((running, defined, own))

    tested = [each for _, _, own in suites for each in own]
    untested = [each.name.text for each in tested if not each.examples]
    sentences: dict[str, int] = {}
    for example in (example for each in tested for example in each.examples):
        if not example.sentence.strip():
            raise RuledslError("this example has no sentence", example.span.source.name, example.span.line)
        sentences.setdefault(example.sentence, len(sentences))
    if not sentences:
        return ExampleReport([], untested, None)
    crosses = any(each.ruleset.crosses_sentences or RuleSet(own).crosses_sentences for each, own, _ in suites)
    corpus = parse_examples(
        list(sentences), ReadOptions(model, pretokenized=pretokenized), "<examples>", crosses
    )
    results: list[ExampleResult] = []
    for running, defined, own in suites:
        if own := [each for each in own if each.examples]:
            vet_on_few(running, corpus)
            # Of two namesakes, `overrides` means the later.
            results += run_examples(RuleSet([*defined, *running.ruleset.rules]), own, corpus, sentences)
    return ExampleReport(results, untested, corpus.parser)


# Keeps pytest from collecting the function in a user's test module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


def parse_examples(texts: Sequence[str], options: ReadOptions, source: str, crosses: bool) -> Corpus:
    """A document for each text, which is one sentence unless the rules look beyond one."""
    documents = (
        Document(source, None, str(number), [Section(text, whole=not crosses)])
        for number, text in enumerate(texts, 1)
    )
    return collect(parse_documents(documents, options, None))


def vet_on_few(rules: Rules, corpus: Corpus) -> None:
    """Vet rules on a few typed sentences, in which a lack of entities or features means nothing."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*warning\[missing-column\]")
        rules.vet(corpus)


def named(names: Names, given: Sequence[Rules], definitions: bool) -> list[ir.Rule | ir.Definition]:
    """The rules, and if asked for the definitions, that comma-separated lists name in any of the files."""
    known: dict[str, list[ir.Rule | ir.Definition]] = {}
    for each in given:
        for rule in each.ruleset.rules:
            known.setdefault(rule.name.text, []).append(rule)
    shown = [pair for each in given if definitions for pair in definition_names(each.program).items()]
    for definition, name in shown:
        known.setdefault(name, []).append(definition)
    # A prefix may be left out where the bare name means nothing else.
    taken = set(known)
    for definition in (definition for definition, _ in shown if definition.name not in taken):
        known.setdefault(definition.name, []).append(definition)
    lists = [names] if isinstance(names, str) else names or ()
    wanted = dict.fromkeys(name for each in lists for name in each.replace(",", " ").split())
    for name in (name for name in wanted if name not in known):
        close = nearest(name, known)
        hint = f"did you mean `{close}`?" if close else f"the names are {', '.join(known)}"
        what = "rule or definition" if shown else "rule"
        raise RuledslError(f"no {what} is named `{name}`", given[0].program.files[-1].source.name, hint=hint)
    return [each for name in wanted for each in known[name]]


def _place(statement: ir.Rule | ir.Definition) -> Place:
    span = (statement if isinstance(statement, ir.Rule) else statement.clauses[0]).name.span
    return locate(span.source.name).resolve(), span.start


def _places(names: Names, given: Sequence[Rules], definitions: bool = False) -> set[Place] | None:
    return None if names is None or not given else set(map(_place, named(names, given, definitions)))


def _names_at(places: Collection[Place] | None, rules: Rules) -> list[str] | None:
    return None if places is None else [r.name.text for r in rules.ruleset.rules if _place(r) in places]


def _judged(rules: Sequence[ir.Rule], file: ast.File, places: Collection[Place] | None) -> list[ir.Rule]:
    own = (rule for rule in rules if rule.span.source.name == file.source.name)
    return [rule for rule in own if places is None or _place(rule) in places]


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
