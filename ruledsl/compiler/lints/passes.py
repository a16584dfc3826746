"""The passes that reason about rules."""

from __future__ import annotations

from collections.abc import Iterable

from ruledsl.compiler.lints.context import LintContext
from ruledsl.compiler.lints.definitions import check_base_cases, check_definition_names
from ruledsl.compiler.lints.edits import check_linked, check_merged, check_seen
from ruledsl.compiler.lints.growth import check_growth
from ruledsl.compiler.lints.impossible import check_lower, check_possible, check_root
from ruledsl.compiler.lints.mixing import check_schemes
from ruledsl.compiler.lints.repeats import check_repeats
from ruledsl.compiler.lints.unused import check_declarations, check_names
from ruledsl.compiler.survey import Survey
from ruledsl.syntax.source import Diagnostic

PASSES = (
    check_possible,
    check_lower,
    check_root,
    check_merged,
    check_linked,
    check_schemes,
    check_repeats,
    check_seen,
    check_names,
    check_declarations,
    check_definition_names,
    check_base_cases,
    check_growth,
)


def check_meaning(survey: Survey, enhanced: bool) -> list[Iterable[Diagnostic]]:
    """The diagnostics of each pass."""
    context = LintContext(survey, enhanced)
    return [check(context) for check in PASSES]
