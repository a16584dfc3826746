"""The passes of `check`, in order. A pass takes a survey of a program and yields diagnostics."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from ruledsl import limits
from ruledsl.compiler.checks.actions import check_actions, check_label_places, check_phrases
from ruledsl.compiler.checks.attributes import check_attributes
from ruledsl.compiler.checks.documents import check_mention_attributes, check_reach
from ruledsl.compiler.checks.overrides import check_overrides
from ruledsl.compiler.checks.regexes import check_regexes
from ruledsl.compiler.checks.scopes import check_scopes
from ruledsl.compiler.checks.sizes import check_sizes
from ruledsl.compiler.checks.values import check_features, check_spaces, check_stated, check_values
from ruledsl.compiler.program import Program
from ruledsl.compiler.silencing import Silences, check_silences
from ruledsl.compiler.survey import Survey
from ruledsl.syntax.parser import collector_paused
from ruledsl.syntax.source import Diagnostic

Pass = Callable[[Survey], Iterable[Diagnostic]]

# The engine relies on these, so every command runs them and no comment silences them.
BLOCKING: tuple[Pass, ...] = (
    check_sizes,
    check_attributes,
    check_scopes,
    check_mention_attributes,
    check_reach,
    check_actions,
    check_label_places,
    check_overrides,
    check_regexes,
    check_stated,
)
# Rules run in spite of these. They may meet a program that the passes above have refused.
LINTS: tuple[Pass, ...] = (check_values, check_features, check_spaces, check_phrases, check_silences)


def blocking(program: Program) -> list[Diagnostic]:
    """The errors that make running impossible, in file order."""
    return in_file_order(program, _errors(Survey(program)))


@collector_paused()
def check_program(program: Program, enhanced: bool = False) -> list[Diagnostic]:
    """Everything that is wrong with a program, in file order. `enhanced` allows edges beyond the tree."""
    survey = Survey(program)
    errors = _errors(survey)
    return in_file_order(program, [*errors, *lints(survey, enhanced, runnable=not errors)])


def lints(survey: Survey, enhanced: bool, runnable: bool = True) -> list[Diagnostic]:
    """The diagnostics that a comment can silence, less those that one does."""
    passes = [check(survey) for check in LINTS]
    if runnable:
        # Imported here because every command needs `blocking`, and few need these.
        from ruledsl.compiler.lints.passes import check_meaning

        passes += check_meaning(survey, enhanced)
    silences = Silences(survey.program)
    return [each for diagnostics in passes for each in capped(silences.apply(diagnostics))]


def _errors(survey: Survey) -> list[Diagnostic]:
    return [*survey.program.diagnostics, *(each for check in BLOCKING for each in capped(check(survey)))]


def in_file_order(program: Program, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Sort diagnostics, used files first, keeping one of each."""
    rank = {file.source.name: number for number, file in enumerate(program.files)}
    return sorted(dict.fromkeys(diagnostics), key=lambda each: (rank[each.span.source.name], each.span.start))


def capped(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Stop a pass that floods the author, and say so."""
    seen: set[Diagnostic] = set()
    for each in diagnostics:
        if each in seen:
            continue
        if len(seen) == limits.DIAGNOSTICS:
            message = f"more than {limits.DIAGNOSTICS} mistakes of this kind; the rest are not shown"
            yield Diagnostic(
                "too-many-errors", message, each.span, "mend these and check again", each.severity
            )
            return
        seen.add(each)
        yield each
