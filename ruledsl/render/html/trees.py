"""Where the words and arcs of a dependency drawing go."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from ruledsl.corpus.corpus import Corpus
from ruledsl.render.text.bidi import reads_from_right

# A drawing is filled up to CONTEXT words, and never has more than DRAWN. A quotation has up to QUOTED.
CONTEXT, DRAWN, QUOTED = 13, 30, 100
LETTERS = 24
# In pixels: the height of one level of arcs, and the width of a letter in a word and in a label.
LEVEL, WORD_LETTER, LABEL_LETTER = 19, 8.2, 6.4

Roles = Mapping[int, int]  # the slot of each token that is in one


class DrawnWord(NamedTuple):
    text: str
    role: int | None
    tag: str = ""
    x: int = 0
    width: int = 0


class DrawnArc(NamedTuple):
    head: int  # this and `dependent` are horizontal positions
    dependent: int
    height: int
    label: str
    kind: str  # `on` between the triple's words, `off` elsewhere, `new` for a link


class Drawing(NamedTuple):
    words: list[DrawnWord]
    arcs: list[DrawnArc]
    width: int
    height: int  # of the arcs
    from_right: bool


def find(corpus: Corpus, sentence: int, text: str, near: int = 0) -> list[int]:
    """The run of tokens closest to `near` that spells `text`, whatever the spacing and case; or none."""
    tokens = range(*corpus.starts[sentence : sentence + 2])
    wanted = "".join(text.casefold().replace("[", "").replace("]", "").split())
    runs = []
    # A contraction may be written either way: "zum" or "zu dem".
    for spelled in {token: _value(corpus, "form", token) for token in tokens}, _written(corpus, tokens):
        forms = ["".join(form.casefold().split()) for form in spelled.values()]
        starts = [tokens.start, *(token + 1 for token in spelled)]
        whole, edges = "".join(forms), dict(zip(accumulate(map(len, forms), initial=0), starts, strict=True))
        runs += [
            range(first, edges[at + len(wanted)])
            for at, first in edges.items()
            if at + len(wanted) in edges and whole.startswith(wanted, at)
        ]
    return list(min(runs, key=lambda run: abs(run.start - near), default=()))


def _written(corpus: Corpus, tokens: range) -> dict[int, str]:
    """The forms as they were written. A contraction stands at its last word, in place of them all."""
    forms = {token: _value(corpus, "form", token) for token in tokens}
    lows, highs, surface = corpus.contractions
    for run in ((lows >= tokens.start) & (highs < tokens.stop)).nonzero()[0]:
        for inner in range(lows[run], highs[run]):
            del forms[inner]
        forms[highs[run]] = surface.vocabulary.strings[surface.codes[run]]
    return forms


def locate(corpus: Corpus, sentence: int, slots: Sequence[str]) -> list[list[int]]:
    """The tokens of each slot of a labelled triple, as near to its relation as they can be found."""
    relation = min(find(corpus, sentence, slots[1]), default=0)
    return [find(corpus, sentence, text, relation) for text in slots]


def roles_of(tokens: Sequence[Sequence[int]]) -> Roles:
    """From the tokens of each slot. One that is in several goes to an argument."""
    return {token: slot for slot in (1, 2, 0) for token in tokens[slot]}


def words(corpus: Corpus, sentence: int, roles: Roles) -> list[DrawnWord]:
    """The sentence as runs of text, each in one slot or in none."""
    first, end, roles = _within(corpus, sentence, roles)
    start = max(first, min(min(roles, default=first) - 10, end - QUOTED))
    stop = min(end, start + QUOTED)
    runs = [DrawnWord("… ", None)] * (start > first)
    # A contraction has the role of the first of its words that has one.
    forms = _written(corpus, range(start, stop))
    role_of = {
        last: next((roles[token] for token in range(before + 1, last + 1) if token in roles), None)
        for before, last in pairwise([start - 1, *forms])
    }
    for role, tokens in groupby(forms, role_of.get):
        text = "".join(_cut(forms[token], 200) + " " * int(corpus.space[token]) for token in tokens)
        runs += [DrawnWord(text.rstrip(" "), role), DrawnWord(" " * text.endswith(" "), None)]
    # A last space would show at the wrong end of a sentence that reads from the right.
    return [*runs, DrawnWord("…", None)] if stop < end else runs[:-1]


def draw(
    corpus: Corpus, sentence: int, roles: Roles, link: str | None = None, whole: bool = False
) -> Drawing | None:
    """The parse around the marked tokens, or None if there is no parse. `link` labels an added arc.

    With `whole`, it has as many words as a quotation may.
    """
    first, end, roles = _within(corpus, sentence, roles)
    heads = dict(enumerate(corpus.head[first:end].tolist(), first))
    if max(heads.values()) < 0:
        return None
    core = set(heads) if whole else _joined(heads, roles)
    anchors = sorted(core)[: QUOTED if whole else DRAWN] or [first]
    nearest = sorted(heads, key=lambda token: min(abs(token - anchor) for anchor in anchors))
    shown = sorted(nearest[: max(CONTEXT, len(anchors))])
    edges = [
        (
            heads[token],
            token,
            _cut(_value(corpus, "dep", token)),
            "on" if {token, heads[token]} <= core else "off",
        )
        for token in shown
        if heads[token] in shown
    ]
    tops = {
        role: token for token, role in roles.items() if roles.get(heads[token]) != role and token in shown
    }
    if link is not None and {0, 2} <= tops.keys():
        edges.append((tops[0], tops[2], _cut(link), "new"))
    # Neighbours stand far enough apart for the label between them.
    label_space = {max(a, b): len(label) * LABEL_LETTER + 28 for a, b, label, _ in edges if abs(a - b) == 1}
    placed: list[DrawnWord] = []
    xs: dict[int, int] = {}

    def place(word: DrawnWord, apart: float = 0) -> int:
        width = round(max(_letters(word.text) * WORD_LETTER + 8, len(word.tag) * LABEL_LETTER))
        last = placed[-1] if placed else DrawnWord("", None)
        x = last.x + round(max((last.width + width) / 2 + 8, apart))
        placed.append(word._replace(x=x, width=width))
        return x

    for before, token in pairwise([first - 1, *shown, end]):
        if token > before + 1:
            place(DrawnWord("…", None))
        if token < end:
            form, tag = (_cut(_value(corpus, name, token)) for name in ("form", "pos"))
            xs[token] = place(DrawnWord(form, roles.get(token), tag), label_space.get(token, 0))
    width = placed[-1].x + placed[-1].width // 2 + 8
    if from_right := reads_from_right(corpus.sentences["sentence"][sentence]):
        placed = [word._replace(x=width - word.x) for word in placed]
        xs = {token: width - x for token, x in xs.items()}
    arcs = _stacked([DrawnArc(xs[head], xs[token], 0, label, kind) for head, token, label, kind in edges])
    height = max((arc.height for arc in arcs), default=0) + 10
    return Drawing(placed, arcs, width, height, from_right)


def _within(corpus: Corpus, sentence: int, roles: Roles) -> tuple[int, int, Roles]:
    """The sentence's bounds, and the roles of its own tokens: a triple may reach into other sentences."""
    first, end = corpus.starts[sentence : sentence + 2].tolist()
    return first, end, {token: role for token, role in roles.items() if first <= token < end}


def _joined(heads: Mapping[int, int], roles: Roles) -> set[int]:
    """The marked tokens and those on the paths between them."""
    below: dict[int, int] = {}
    marked = sorted(roles)[:DRAWN]
    for token in marked:
        while token >= 0:
            below[token] = below.get(token, 0) + 1
            token = heads[token]
    paths = {token for token, count in below.items() if count < len(marked)}
    return {*marked, *paths, *(heads[token] for token in paths)} - {-1}


def _stacked(arcs: list[DrawnArc]) -> list[DrawnArc]:
    """Each arc one level above the shorter ones that it overlaps."""
    done: list[DrawnArc] = []
    for arc in sorted(arcs, key=lambda arc: abs(arc.head - arc.dependent)):
        left, right = sorted(arc[:2])
        under = (other.height for other in done if min(other[:2]) < right and max(other[:2]) > left)
        done.append(arc._replace(height=max(under, default=0) + LEVEL))
    return done


def _value(corpus: Corpus, column: str, token: int) -> str:
    values = corpus.columns[column]
    return values.vocabulary.strings[int(values.codes[token])]


def _cut(text: str, letters: int = LETTERS) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def _letters(text: str) -> float:
    return sum(
        1.8 if east_asian_width(sign) in "WF" else 1.3 if sign.isupper() or sign in "mw" else 1
        for sign in text
    )
