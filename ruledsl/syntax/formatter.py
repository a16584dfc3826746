"""The standard layout of a rule file. Only the white space between tokens and comments changes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ruledsl.errors import RuledslError
from ruledsl.syntax import ast
from ruledsl.syntax.keywords import keywords
from ruledsl.syntax.parser import parse_file, tokenize
from ruledsl.syntax.source import RuleError, Source

WIDTH = 110
INDENT = "    "
BLANK_LINES = 2
KEYWORDS = frozenset(keywords())
CLAUSES = keywords("clause")
CONNECTIVES = keywords("conjunction", "clause")
# No line ends with one of these.
LEADING = {
    "|",
    "=",
    "->",
    *keywords("statement", "modifier", "import", "test", "example"),
    *CONNECTIVES,
    "extract",
}


class CommentLine(NamedTuple):
    """A comment on a line of its own, with the number of blank lines above it."""

    text: str
    blanks: int
    indented: bool


@dataclass
class Piece:
    """A token with its layout. `role` is a keyword's or a sign's text, or else the terminal's name."""

    text: str
    role: str
    above: list[CommentLine] = field(default_factory=list)
    blanks: int = 0
    beside: str = ""  # the comment that follows on its line
    was_first: bool = False  # on its line, as written
    spaced: bool = False
    starts_line: bool = False
    nesting: int = 0  # the further indents that it gets if it does
    depth: int = 0  # the brackets that are open before it


def format_source(source: Source) -> str:
    """The text laid out anew, with its own kind of line ending. Raises RuleError on a syntax error.

    >>> print(format_source(Source("<rules>", "rule svo:path  nsubj(dobj|attr)->extract#why")), end="")
    rule svo: path nsubj (dobj | attr) -> extract  #why
    """
    ending = re.search(r"\r\n?|\n", source.text)
    source = Source(source.name, re.sub(r"\r\n?", "\n", source.text))
    file, mistakes = parse_file(source)
    if mistakes:
        raise RuleError(mistakes)
    text = "".join(f"{line}\n" for line in _file_lines(file)).lstrip("\n")
    after, mistakes = (file, []) if text == source.text else parse_file(Source(source.name, text))
    if mistakes or _content(after) != _content(file):
        raise RuledslError("formatting would change this file's meaning, so it is left as it is", source.name)
    return text.replace("\n", ending[0]) if ending else text


def _content(file: ast.File) -> object:
    return file.statements, [comment.text.rstrip() for comment in file.comments]


def _file_lines(file: ast.File) -> Iterator[str]:
    in_block = False
    for tokens in _statements(file):
        first = tokens[0]
        for comment in first.above:
            # An indented comment just under a block, such as an example put aside, stays with it.
            in_block &= comment.indented and not comment.blanks
            yield from [""] * min(comment.blanks, BLANK_LINES)
            yield INDENT * in_block + comment.text
        if first.text:
            # A block is a statement with a colon and a pattern or a path after it.
            first.above, in_block = [], any(token.role == ":" for token in tokens)
            yield from [""] * min(first.blanks, BLANK_LINES)
            _space(tokens)
            _fix_breaks(tokens)
            yield from _block_lines(tokens) if in_block else _wrapped(tokens, "")


def _statements(file: ast.File) -> list[list[Piece]]:
    """Each statement's tokens with their comments. Last comes an empty token, for the closing comments."""
    text, starts = file.source.text, {statement.span.start for statement in file.statements}
    places = [(kind, span.start, span.end) for kind, span in tokenize(file.source)]
    statements: list[list[Piece]] = []
    previous, done = None, 0
    for kind, start, end in [*places, ("END", len(text), len(text))]:
        word = text[start:end]
        sign = kind != "DIRECTION" and re.fullmatch(r"\W|->|!=", word)
        fixed = sign or (word in KEYWORDS and kind == word.upper() != "WORD")
        gap = text[done:start].split("\n")
        token = Piece(word, word if fixed else kind, was_first=len(gap) > 1)
        if previous:
            previous.beside = gap.pop(0).strip()
        for number, line in enumerate(gap, 1):
            if line.strip():
                token.above.append(CommentLine(line.strip(), token.blanks, line[0].isspace()))
                token.blanks = 0
            elif number < len(gap):
                token.blanks += 1
        if start in starts or not word:
            statements.append([])
        statements[-1].append(token)
        previous, done = token, end
    return statements


def _space(tokens: Sequence[Piece]) -> None:
    """Decide which tokens have a space before them, and how deep in brackets each is."""
    brackets: list[str] = []
    in_pattern = in_slots = False
    for left, right in pairwise(tokens):
        in_pattern |= left.role == ":"
        in_slots |= left.role == "->" or (left.role == "=" and not in_pattern)
        # In a pattern, a bracket after a name opens a group of steps.
        call = right.role == "(" and (left.role in ("phrase", "NAME") or (in_slots and left.role == "WORD"))
        repeat = right.role == "{" and left.role not in ("labels", "only")
        right.spaced = not (
            repeat
            or brackets[-1:] == ["repeat"]
            or left.role in ("(", "[", "{", ".", "DIRECTION")
            or right.role in (")", "[", "]", "}", ".", ",", ":", "?", "*", "+")
            or call
            or (brackets and (in_slots or "[" in brackets) and {left.role, right.role} & {"=", "!="})
        )
        right.depth = len(brackets)
        if right.role in ("(", "[", "{"):
            brackets.append("repeat" if repeat else right.role)
        elif right.role in (")", "]", "}"):
            brackets.pop()


def _fix_breaks(tokens: Sequence[Piece]) -> None:
    """Mark the tokens that start a line however much room is left."""
    # A long list keeps its author's lines, which often group its words.
    long_list = any(token.role == "let" for token in tokens[:2]) and len(_flat(tokens)) > WIDTH
    opened: list[int] = []
    for at, (left, right) in enumerate(pairwise(tokens), 1):
        right.starts_line = bool(left.beside or right.above)
        if long_list and left.role == "|" and right.was_first and not right.starts_line:
            left.starts_line = True
        right.starts_line |= long_list and right.role == "|" and right.was_first
        if right.role == "(":
            opened.append(at)
        elif right.role == ")":
            # A group of steps that is too long for one line has a line for each branch.
            start = opened.pop()
            group = tokens[start : at + 1]
            bars = [token for token in group if token.role == "|" and token.depth == right.depth]
            steps = any(token.role == "DIRECTION" for token in group)
            if bars and steps and len(2 * INDENT + _flat(group)) > WIDTH:
                # A lone name is too little for a line.
                lone = tokens[start - 2].role in (":", *CONNECTIVES)
                group[0].starts_line |= not lone and tokens[start - 1].role != "has"
                for token in group[1:]:
                    token.nesting += 1
                for bar in bars:
                    bar.starts_line, bar.nesting = True, 0


def _split(tokens: Sequence[Piece], roles: Sequence[str]) -> list[list[Piece]]:
    """Cut before each of these keywords that is outside brackets."""
    parts: list[list[Piece]] = []
    for token in tokens:
        if not parts or (token.role in roles and not token.depth):
            parts.append([])
        parts[-1].append(token)
    return parts


def _flat(tokens: Sequence[Piece]) -> str:
    return tokens[0].text + "".join(" " * token.spaced + token.text for token in tokens[1:])


def _fits(tokens: Sequence[Piece], indent: str) -> bool:
    return not any(token.starts_line for token in tokens[1:]) and len(indent + _flat(tokens)) <= WIDTH


def _is_simple(tokens: Sequence[Piece]) -> bool:
    """Whether a block reads well on one line: it has no clause, or one with nothing after it."""
    roles = [token.role for token in tokens if token.role in (*CONNECTIVES, "->")]
    return not any(role in CLAUSES for role in roles[:-1])


def _block_lines(tokens: list[Piece]) -> Iterator[str]:
    block, *examples = _split(tokens, ["example"])
    colon = next(i for i, token in enumerate(block) if token.role == ":") + 1
    if _fits(block, "") and _is_simple(block):
        yield from _wrapped(block, "")
    else:
        yield from _wrapped(block[:colon], "", 2)
        for clause in _split(block[colon:], [*CLAUSES, "->"]):
            # After an `unless` or a `maybe`, an `and` would seem to belong to it, and it does not.
            together = _fits(clause, INDENT) and clause[0].role not in ("unless", "maybe")
            for part in [clause] if together else _split(clause, ["and"]):
                yield from _wrapped(part, INDENT)
    for example in examples:
        yield from _wrapped(example, INDENT)


def _wrapped(tokens: Sequence[Piece], indent: str, hang: int = 1) -> Iterator[str]:
    """One clause with its comments, on as many lines as they and the width call for."""
    further, start = indent + INDENT * hang, 0
    while start < len(tokens):
        indent += INDENT * tokens[start].nesting
        for comment in tokens[start].above:
            yield from [""] * min(comment.blanks, 1)
            yield indent + comment.text
        end = _line_end(tokens, start, WIDTH - len(indent), WIDTH - len(further))
        yield indent + "  ".join(filter(None, [_flat(tokens[start:end]), tokens[end - 1].beside]))
        start, indent = end, further


def _reach(tokens: Sequence[Piece], start: int, room: int) -> tuple[int, bool]:
    """How far a line from `start` can go, and whether it ends there for another reason than its width."""
    room -= len(tokens[start].text)
    for end in range(start + 1, len(tokens)):
        if tokens[end].starts_line:
            return end, True
        room -= tokens[end].spaced + len(tokens[end].text)
        if room < 0:
            return end, False
    return len(tokens), True


def _rank(tokens: Sequence[Piece], at: int) -> tuple[int, int] | None:
    """How bad a line break before this token is, or None where there may be none."""
    left, right = tokens[at - 1], tokens[at]
    if not right.spaced or left.role in LEADING:
        return None
    if right.role in ("gives", *CONNECTIVES):
        return right.depth, 0
    if left.role == "," or right.role == "|":
        return right.depth, 1 + (right.role == "|")
    return None if right.role == "=" else (right.depth, 3 if right.role in ("DIRECTION", "(") else 4)


def _line_end(tokens: Sequence[Piece], start: int, room: int, next_room: int) -> int:
    """Break at the outermost place that keeps the next part whole; failing that, fill the line."""
    reach, stopped = _reach(tokens, start, room)
    if stopped:
        return reach
    latest = {rank: at for at in range(start + 1, reach + 1) if (rank := _rank(tokens, at))}
    for rank, at in sorted(latest.items()):
        onward, whole = _reach(tokens, at, next_room)
        ranks = filter(None, (_rank(tokens, i) for i in range(at + 1, onward + 1 - whole)))
        if whole or rank[1] == 0 or any(other <= rank for other in ranks):
            return at
    if latest:
        return max(latest.values())
    # Nothing fits, as with a long string, so the line runs on to the first chance.
    for end in range(reach, len(tokens)):
        if _rank(tokens, end) or tokens[end].starts_line:
            return end
    return len(tokens)
