"""The passes that reason about rules."""

from __future__ import annotations

from collections.abc import Iterable

from ruledsl.checking.meaning.edits import check_linked, check_merged, check_seen
from ruledsl.checking.meaning.growth import check_growth
from ruledsl.checking.meaning.impossible import check_lower, check_possible, check_root
from ruledsl.checking.meaning.mixing import check_schemes
from ruledsl.checking.meaning.repeats import check_repeats
from ruledsl.checking.meaning.study import Study
from ruledsl.checking.meaning.unused import check_lets, check_names
from ruledsl.checking.parts import Survey
from ruledsl.language.source import Diagnostic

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
    check_lets,
    check_growth,
)


def check_meaning(survey: Survey, enhanced: bool) -> list[Iterable[Diagnostic]]:
    """The diagnostics of each pass."""
    study = Study(survey, enhanced)
    return [check(study) for check in PASSES]
