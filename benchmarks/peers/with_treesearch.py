"""treesearch-ud's side of the benchmarks. It needs Python 3.12, so it runs as a program of its own.

match SET FILE        print each pattern's number of matches and seconds in memory, as JSON
extract SET FILE OUT  load each tree once and write every pattern's triples
"""

import gc
import json
import statistics
import sys
import time
from itertools import islice

import treesearch
from patterns import SETS

SAYING = treesearch.compile_query('MATCH { v [lemma="say"]; d [upos="PROPN"]; }')


def lies_below(tree, word, ancestor):
    # By `head`, since `parent()` and `descendants()` give wrong words in some trees in 0.3.1.
    while word is not None and word != ancestor:
        word = tree.word(word).head
    return word is not None


def matches(trees, query):
    if query:
        return treesearch.search_trees(trees, query)
    return (
        (tree, match)
        for tree, match in treesearch.search_trees(trees, SAYING)
        if lies_below(tree, match["d"], match["v"])
    )


def match(queries, path):
    trees, results = list(treesearch.trees(path)), []
    for query in queries:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            count = sum(1 for _ in matches(trees, query))
            times.append(time.perf_counter() - start)
        results.append((count, statistics.median(times)))
    print(json.dumps(results))


def extract(queries, patterns, path, output):
    def writer(number, slots):
        items = (slot.split() for slot in slots)
        texts = (
            " ".join(i[1:-1] if i[0] == '"' else f"{{t.word(m['{i}']).form}}" for i in slot) for slot in items
        )
        # Compiled, so that the peer pays no more for a line than hand-written code would.
        line = "\\t".join([*texts, f"p{number}", "{path}", "{t.metadata['sent_id']}", "{t.sentence_text}"])
        return eval(f'lambda t, m: f"{line}\\n"', {"path": path})

    writers = [writer(number, slots) for number, (_, slots, _) in enumerate(patterns)]
    stream = iter(treesearch.trees(path))
    with open(output, "w", encoding="utf-8") as out:  # noqa: PTH123
        out.write("subject\trelation\tobject\trules\tsource\tsentence_id\tsentence\n")
        while trees := list(islice(stream, 2000)):
            for query, write in zip(queries, writers, strict=True):
                out.writelines(write(tree, found) for tree, found in matches(trees, query))


def main(job, name, *files):
    gc.disable()
    queries = [query and treesearch.compile_query(query) for _, _, query in SETS[name]]
    match(queries, *files) if job == "match" else extract(queries, SETS[name], *files)


if __name__ == "__main__":
    main(*sys.argv[1:])
