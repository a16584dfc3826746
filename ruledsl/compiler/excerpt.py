"""Some of a program's rules as one file that stands alone, in the author's own text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import pairwise

from ruledsl.compiler.program import Program
from ruledsl.syntax import ast
from ruledsl.syntax.builder import written
from ruledsl.syntax.labels import spellings
from ruledsl.syntax.parser import tokenize
from ruledsl.syntax.schemes import schemes_of
from ruledsl.syntax.source import Span

Cut = tuple[int, int]


def excerpt(program: Program, kept: Collection[str], fixed: Collection[str] = ()) -> str:
    """The program less its other rules and unused `let`s, with the files that it uses written in.

    The `fixed` rules get that option.
    """
    parts = []
    # A label that only a removed `link` made would now be taken for a typo.
    lost = _links(program, kept, False) - _links(program, kept, True)
    if orphans := {label for label in lost if not schemes_of(label)}:
        rules = tuple(rule for rule in program.written if rule.name.text in kept)
        if used := sorted(
            {word.text for word in ast.find(rules, ast.Word)} & orphans - program.declared_labels
        ):
            parts.append(f"labels {{{', '.join(map(written, used))}}}  # made by rules that were left out")
    needed = _needed_lets(program, kept)
    for file in program.files:
        edits = [(*cut, "") for cut in _cuts(file, kept, needed)]
        for rule in (each for each in file.statements if isinstance(each, ast.Rule) and not each.fixed):
            if rule.name.text in fixed and rule.name.text in kept:
                edits.append((rule.name.span.end, rule.name.span.end, " fixed"))
        if text := _edited(file.source.text, sorted(edits)):
            origin = re.split(r"[/\\]", file.source.name)[-1]
            parts.append(f"# From {' '.join(origin.split())}\n\n{text}" if len(program.files) > 1 else text)
    return "\n\n".join(parts) + "\n"


def _links(program: Program, names: Collection[str], among: bool) -> set[str]:
    actions = (rule.action for rule in program.written if (rule.name.text in names) == among)
    return {label for link in actions if isinstance(link, ast.Link) for label in spellings(link.label.text)}


def _needed_lets(program: Program, kept: Collection[str]) -> set[str]:
    """The `$names` that the kept rules use, directly or through others."""
    statements = [statement for file in program.files for statement in file.statements]
    unseen = {each.name.text: each for each in statements if isinstance(each, ast.Let)}
    users: list[ast.Rule | ast.Let] = [
        each for each in statements if isinstance(each, ast.Rule) and each.name.text in kept
    ]
    for user in users:
        users += (unseen.pop(ref.name) for ref in ast.find(user, ast.Ref) if ref.name in unseen)
    return {user.name.text for user in users if isinstance(user, ast.Let)}


def _cuts(file: ast.File, kept: Collection[str], needed: set[str]) -> Iterator[Cut]:
    text = file.source.text
    comments = {comment.line: comment for comment in file.comments}
    tokens = [span for _, span in tokenize(file.source)]
    starts = [span.start for span in tokens]
    for statement in file.statements:
        if isinstance(statement, ast.Use):
            yield _line(text, statement.span.start, statement.span.end)
        elif (isinstance(statement, ast.Rule) and statement.name.text not in kept) or (
            isinstance(statement, ast.Let) and statement.name.text not in needed
        ):
            yield _line(text, *_with_comments(statement.span, comments))
        elif isinstance(statement, ast.Rule):
            staying = [name.span.start for name in statement.overrides if name.text in kept]
            for name in (name.span for name in statement.overrides if name.text not in kept):
                at = bisect_left(starts, name.start)
                # A name takes the comma or keyword before it, unless a later name needs that keyword.
                if staying and name.start < staying[0]:
                    yield from (_line(text, token.start, token.end) for token in tokens[at : at + 2])
                else:
                    for before, token in pairwise(tokens[at - 2 : at + 1]):
                        gap = text[before.end : token.start]
                        yield token.start if gap.strip(" \t") else before.end, token.end


def _with_comments(span: Span, comments: dict[int, Span]) -> Cut:
    """A statement with the comment that ends its last line, and those on the lines just above it."""
    text, start, end = span.source.text, span.start, span.end
    after = comments.get(Span(span.source, end, end).line)
    if after and not text[end : after.start].strip():
        end = after.end
    line = span.line
    while _opens_line(span) and (above := comments.get(line - 1)) and _opens_line(above):
        if "ignore-file" in above.text:
            break
        line, start = line - 1, above.start
    # The comment that opens a file is about the file, even with no blank line under it.
    return start if text[:start].strip() else span.start, end


def _opens_line(span: Span) -> bool:
    return not span.source.text[span.start - span.column + 1 : span.start].strip()


def _line(text: str, start: int, end: int) -> Cut:
    """A cut with the spaces after it, and with its whole lines if nothing else is on them."""
    first = text.rfind("\n", 0, start) + 1
    end += len(re.split(r"[^ \t]", text[end : end + 200], maxsplit=1)[0])
    return (first, end + 1) if not text[first:start].strip() and text[end : end + 1] in "\n" else (start, end)


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, new in edits:
        pieces += text[done:start], new
        done = end
    return re.sub(r"\n{3,}", "\n\n", "".join([*pieces, text[done:]])).strip()
