"""A rule language for extracting triples from dependency parses."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported on first use, so that `ruledsl check` never pays for NumPy or Polars.
_EXPORTS = {
    "Corpus": "corpus.corpus",
    "Dataset": "ablation.datasets",
    "Report": "api.report",
    "Reading": "corpus.options",
    "Rules": "api.rules",
    "RuledslError": "errors",
    "RuledslWarning": "errors",
    "Table": "api.tables",
    "calibrate": "api.calibration",
    "check": "api.checking",
    "count_by": "api.search",
    "evaluate": "api.evaluation",
    "explain": "api.explanation",
    "fmt": "api.formatting",
    "format_rules": "api.formatting",
    "evaluate_extractions": "api.evaluation",
    "graph": "api.graph",
    "import_patterns": "api.importing",
    "init": "api.starting",
    "learn": "api.learning",
    "load": "api.rules",
    "load_ontology": "api.learning",
    "loads": "api.rules",
    "parse": "api.storing",
    "workers": "sharding",
    "read": "api.reading",
    "read_gold": "api.evaluation",
    "rewrite": "api.rewriting",
    "search": "api.search",
    "select": "api.selection",
    "significance": "api.significance",
    "significance_of_clues": "api.clue_significance",
    "significance_of_ratios": "api.significance",
    "significance_of_scorers": "api.significance",
    "significance_of_table": "api.significance",
    "suggest": "api.suggestion",
    "suggest_rule": "api.suggestion",
    "test": "api.examples",
    "triples_of": "component.triples",
}
__all__ = list(_EXPORTS)

if TYPE_CHECKING:
    from ruledsl.ablation.datasets import Dataset as Dataset
    from ruledsl.api.calibration import calibrate as calibrate
    from ruledsl.api.checking import check as check
    from ruledsl.api.clue_significance import significance_of_clues as significance_of_clues
    from ruledsl.api.evaluation import evaluate as evaluate
    from ruledsl.api.evaluation import evaluate_extractions as evaluate_extractions
    from ruledsl.api.evaluation import read_gold as read_gold
    from ruledsl.api.examples import test as test
    from ruledsl.api.explanation import explain as explain
    from ruledsl.api.formatting import fmt as fmt
    from ruledsl.api.formatting import format_rules as format_rules
    from ruledsl.api.graph import graph as graph
    from ruledsl.api.importing import import_patterns as import_patterns
    from ruledsl.api.learning import learn as learn
    from ruledsl.api.learning import load_ontology as load_ontology
    from ruledsl.api.reading import read as read
    from ruledsl.api.report import Report as Report
    from ruledsl.api.rewriting import rewrite as rewrite
    from ruledsl.api.rules import Rules as Rules
    from ruledsl.api.rules import load as load
    from ruledsl.api.rules import loads as loads
    from ruledsl.api.search import count_by as count_by
    from ruledsl.api.search import search as search
    from ruledsl.api.selection import select as select
    from ruledsl.api.significance import significance as significance
    from ruledsl.api.significance import significance_of_ratios as significance_of_ratios
    from ruledsl.api.significance import significance_of_scorers as significance_of_scorers
    from ruledsl.api.significance import significance_of_table as significance_of_table
    from ruledsl.api.starting import init as init
    from ruledsl.api.storing import parse as parse
    from ruledsl.api.suggestion import suggest as suggest
    from ruledsl.api.suggestion import suggest_rule as suggest_rule
    from ruledsl.api.tables import Table as Table
    from ruledsl.component.triples import triples_of as triples_of
    from ruledsl.corpus.corpus import Corpus as Corpus
    from ruledsl.corpus.options import Reading as Reading
    from ruledsl.errors import RuledslError as RuledslError
    from ruledsl.errors import RuledslWarning as RuledslWarning
    from ruledsl.sharding import workers as workers
else:

    def __getattr__(name: str) -> object:
        if name not in _EXPORTS:
            raise AttributeError(f"module 'ruledsl' has no attribute {name!r}")
        return getattr(import_module(f"ruledsl.{_EXPORTS[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
