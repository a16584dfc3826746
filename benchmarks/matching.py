"""Matching a million words in memory, beside plain loops over udapi's trees."""

import tempfile

from harness import agree, parser, repeated_treebank, show, timed
from udapi.core.document import Document
from udapi_loops import PATHS, TWELVE

import ruledsl


def compare(title, loops, corpus, nodes):
    rows, totals = [("premise", "matches", "first ms", "again ms", "udapi ms", "first", "again")], [0, 0, 0]
    for premise, loop in loops.items():
        first, _ = timed(ruledsl.search, premise, corpus, runs=1)
        again, ours = timed(ruledsl.search, premise, corpus, runs=5)
        peer, theirs = timed(loop, nodes)
        agree(premise, len(ours), len(theirs))
        totals = [total + part for total, part in zip(totals, (first, again, peer), strict=True)]
        rows.append(row(premise, len(ours), first, again, peer))
    show(title, [*rows, row("all", "", *totals)])


def row(name, count, first, again, peer):
    times = (f"{seconds * 1000:.1f}" for seconds in (first, again, peer))
    return (name, count, *times, f"{peer / first:.0f}x", f"{peer / again:.0f}x")


def main():
    data = parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        path = repeated_treebank(data, folder, 1_000_000)
        nodes = list(Document(str(path)).nodes)
        for title, loops in ("Paths", PATHS), ("The twelve reference patterns", TWELVE):
            corpus = ruledsl.read(path)
            # Loading, on both sides, includes every column that the premises read.
            for name in ("lemma", "pos", "dep"):
                _ = corpus.column(name).counts
            ruledsl.search("path iobj", corpus)
            compare(title, loops, corpus, nodes)


if __name__ == "__main__":
    main()
