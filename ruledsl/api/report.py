"""The scoring functions, bound to a page."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ruledsl.api.evaluation import evaluate, evaluate_extractions
from ruledsl.api.overwriting import check_writable
from ruledsl.api.selection import select
from ruledsl.api.significance import significance, significance_of_ratios, significance_of_table
from ruledsl.files import StrPath


class Report:
    """An HTML file. Each method is the `ruledsl` function of that name, and also writes the page.

    They are `evaluate`, `evaluate_extractions`, `significance`, `significance_of_ratios`,
    `significance_of_table` and `select`.
    """

    def __init__(self, path: StrPath) -> None:
        check_writable(path)
        self.path = Path(path)
        self.evaluate = partial(evaluate, report=path)
        self.evaluate_extractions = partial(evaluate_extractions, report=path)
        self.significance = partial(significance, report=path)
        self.significance_of_ratios = partial(significance_of_ratios, report=path)
        self.significance_of_table = partial(significance_of_table, report=path)
        self.select = partial(select, report=path)
