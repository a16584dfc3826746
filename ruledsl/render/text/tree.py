"""A sentence's graph, drawn with a row for each node in sentence order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from ruledsl.authoring.explanation import GraphNode
from ruledsl.render.text.bidi import painted_apart
from ruledsl.render.text.styles import BOLD, CYAN, DIM, MAGENTA, RED, paint, safe

UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8
# Indexed by the sum of the directions in which lines leave a cell.
BOX = " │││─┘┐┤─└┌├─┴┬┼"


def branches(heads: dict[int, int]) -> list[str]:
    """The lines of a tree, given each node's head in order, with 0 for a root.

    >>> print("\\n".join(branches({1: 2, 2: 3, 3: 0, 4: 3})))
      ┌─
    ┌─┴─
    ┼───
    └───
    """
    row = {node: i for i, node in enumerate(heads)}
    children: dict[int, list[int]] = {}
    for node, head in heads.items():
        children.setdefault(head, []).append(node)
    # A head has one upright line, right of its own head's, in a column that is free on those rows.
    cells: dict[tuple[int, int], int] = {}
    column = {0: -2}
    order = list(children[0])
    for node in order:
        if node in children:
            order += children[node]
            joined = {row[each] for each in (node, *children[node])}
            rows = range(min(joined), max(joined) + 1)
            x = column[heads[node]] + 2
            while any((y, x) in cells for y in rows):
                x += 2
            column[node] = x
            for y in rows:
                cells[y, x] = UP * (y > rows[0]) | DOWN * (y < rows[-1])
    width = max(max(column.values()) + 2, 2)
    for node, head in heads.items():
        y, start = row[node], column[head]
        for x in range(max(start, 0), width):
            # A line that only crosses this row passes in front of it.
            if (y, x) not in cells or x in (start, column.get(node)):
                cells[y, x] = cells.get((y, x), 0) | RIGHT | LEFT * (x > start)
    return ["".join(BOX[cells.get((y, x), 0)] for x in range(width)) for y in range(len(heads))]


def tree_lines(nodes: Sequence[GraphNode], attributes: Sequence[str] = ()) -> Iterator[str]:
    """The tree, each node's label and text, the chosen attributes, and then its links."""
    texts = {node.id: node.text for node in nodes}
    shown = [name for name in attributes if any(getattr(node, name) for node in nodes)]
    rows: list[list[tuple[str, str]]] = []
    for node, branch in zip(nodes, branches({node.id: node.head for node in nodes}), strict=True):
        text = f"[{node.text}]" if len(node.tokens) > 1 else node.text
        heads: dict[str, list[str]] = {}
        for label, head in node.links:
            heads.setdefault(label, []).append(texts[head])
        links = "  ".join(f"<{label} {', '.join(names)}" for label, names in heads.items())
        rows.append(
            [
                (f"{node.id:>{len(str(nodes[-1].id))}} {branch}", DIM),
                (node.dep, CYAN),
                (text, DIM if node.dropped else BOLD),
                *((getattr(node, name), DIM if name == "feats" else "") for name in shown),
                ("dropped", RED) if node.dropped else (links and f"+ {links}", MAGENTA),
            ]
        )
    if shown:
        rows.insert(0, [(name, DIM) for name in ("", "dep", "form", *shown, "")])
    widths = [max(cell_len(safe(text)) for text, _ in column) for column in zip(*rows, strict=True)]
    for cells in rows:
        yield (
            "  "
            + "".join(
                # The last cell, of links, is not one text.
                (paint if i == len(cells) - 1 else painted_apart)(text, style)
                + " " * (width - cell_len(safe(text)) + (2 if i else 1))
                for i, ((text, style), width) in enumerate(zip(cells, widths, strict=True))
            ).rstrip()
        )
