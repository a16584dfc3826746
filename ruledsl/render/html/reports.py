"""The library's scoring functions, each of which also writes its page."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from ruledsl.ablation.shapley import EXACT_RULES
from ruledsl.api import evaluation, selection, significance
from ruledsl.api.evaluation import Evaluation, Golds, gold_items, read_golds
from ruledsl.api.overwriting import refuse_overwrite
from ruledsl.api.results import Significance
from ruledsl.api.rules import Rules, load
from ruledsl.api.selection import Selection
from ruledsl.api.significance import Table
from ruledsl.compiler.loading import locate
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.evaluation.gold.gold import Gold
from ruledsl.files import StrPath, os_errors
from ruledsl.render.html import pages
from ruledsl.render.html.page import save


class Report:
    """An HTML file. Each method is the `ruledsl` function of that name, and also writes the page."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with os_errors(path):
            if self.path.is_dir():
                raise RuledslError("this is a folder", path, hint="name a file, as in --report report.html")
            if not self.path.exists() or self.path.is_file():
                TemporaryFile(dir=self.path.resolve().parent).close()

    def evaluate(
        self, rules: Rules | StrPath, gold: Golds, match: str | None = None, **options: Any
    ) -> Evaluation:
        run = self._run(rules, gold, options)
        result = evaluation.evaluate(run.rules, run, match, **options)
        save(pages.evaluation(result, run.chosen, run.golds), self.path)
        return result

    def evaluate_extractions(
        self, file: StrPath, gold: Golds, match: str | None = None, **options: Any
    ) -> Evaluation:
        given, reading = list(gold_items(gold)), _reading(options)
        self.spare([file, *given])
        golds: list[Gold] = []

        def read() -> Iterator[Gold]:
            golds.extend(read_golds(given, reading, parse=(match or "").lower() == "head"))
            yield from golds

        result = evaluation.evaluate_extractions(file, read(), match, **options)
        save(pages.extractions(result, file, golds, reading.encoding), self.path)
        return result

    def significance(
        self, rules: Rules | StrPath, golds: Golds, test: Any = None, **options: Any
    ) -> Significance:
        run = self._run(rules, golds, options)
        result = significance.significance(run.rules, run, test, **options)
        choice = None
        # Only where every subset was scored; the best of a random sample would pass for the best of all.
        if (result.kind == "all" or len(result.rules) <= EXACT_RULES) and pages.scores_at_all(result):
            metric, seed, match = result.settings.effect_metric, result.settings.seed, options.get("match")
            with _unvetted():
                model = _reading(options).model
                choice = selection.select(
                    run.chosen, run.golds, metric=metric, seed=seed, match=match, model=model
                )
        page = pages.significance(result, run.chosen, run.golds, choice, options.get("part"))
        save(page, self.path)
        return result

    def significance_of_ratios(self, ratios: Any, test: Any = None, **options: Any) -> Significance:
        ratios = list(ratios) if isinstance(ratios, Iterator) else ratios
        self.spare(
            [ratios] if isinstance(ratios, str | PathLike) else () if hasattr(ratios, "items") else ratios
        )
        result = significance.significance_of_ratios(ratios, test, **options)
        save(pages.significance(result), self.path)
        return result

    def significance_of_table(self, *tables: Table, **options: Any) -> Significance:
        self.spare(())
        result = significance.significance_of_table(*tables, **options)
        save(pages.significance(result), self.path)
        return result

    def select(self, rules: Rules | StrPath, golds: Golds, **options: Any) -> Selection:
        run = self._run(rules, golds, options)
        result = selection.select(run.rules, run, **options)
        save(pages.selection(result, run.golds, options.get("part")), self.path)
        return result

    def _run(self, rules: Rules | StrPath, golds: Golds, options: dict[str, Any]) -> _Run:
        run = _Run(load(rules), list(gold_items(golds)), options)
        files = [locate(file.source.name) for file in run.rules.program.files]
        self.spare([*files, *run.given, options.get("subsets")])
        return run

    def spare(self, inputs: Iterable[object]) -> None:
        files: list[object] = []
        for item in inputs:
            if isinstance(item, Gold):
                files.extend(item.corpus.sentences["source"].unique())
            elif isinstance(item, str | PathLike):
                files.append(item)
        refuse_overwrite(self.path, (file for file in files if not Path(str(file)).is_dir()))
        # With its own name forgotten, --report takes that of the corpus that follows it.
        if (
            self.path.suffix.lower() not in (".html", ".htm")
            and self.path.is_file()
            and self.path.stat().st_size
        ):
            raise RuledslError(
                "the report would replace a file that is not a web page",
                self.path,
                hint="give it a name that ends in .html",
            )


class _Run:
    """Rules and corpora for both a result and its page.

    The corpora are read once, since one may be a pipe, and only when the library iterates over them, so
    that it still refuses a bad option before anything is parsed.
    """

    def __init__(self, rules: Rules, given: list[Any], options: dict[str, Any]) -> None:
        self.rules, self.given, self.options = rules, given, options
        self.chosen = rules.choose(options.get("only"), options.get("without"))
        self.golds: list[Gold] = []

    def __iter__(self) -> Iterator[Gold]:
        reading, part = _reading(self.options), self.options.get("part")
        with _unvetted():
            self.golds = evaluation.golds_for(self.chosen, self.given, reading, part, needs=["pos"])
        return iter(self.golds)


@contextmanager
def _unvetted() -> Iterator[None]:
    """Hold back the warnings about rules that don't suit a corpus, which the main run gives."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*: warning\[")
        yield


def _reading(options: dict[str, Any]) -> ReadOptions:
    named = {field.name: options[field.name] for field in fields(ReadOptions) if field.name in options}
    return replace(options.get("options") or ReadOptions(), **named)
