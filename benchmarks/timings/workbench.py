"""The workbench after a save."""

import json
import re
import subprocess
import time
from statistics import median
from urllib.request import ProxyHandler, build_opener

from harness import show
from timings.bench import RULEDSL, environment, seconds

import ruledsl
from ruledsl.compiler.loading import bundled


def saved_edits(bench):
    """From the save of an edit of one rule until the new page has arrived, as a browser waits for it."""
    corpus, text = bench.prose(10**5), bundled()["std:facts"].read_text("utf-8")
    if len((whole := ruledsl.read(corpus)).head) > 10**5:
        part = whole.take((whole.starts[1:] <= 10**5).nonzero()[0])
        corpus = bench.file("prose-part.conllu", lambda path: ruledsl.parse(part, path))
    rules, times = bench.rules("facts", text), {}
    fresh = seconds(RULEDSL, "extract", rules, corpus, "-o", bench.folder / "out.tsv", runs=5)
    command = [RULEDSL, "serve", rules, corpus, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment()) as server:
        address, opener = server.stdout.readline().strip(), build_opener(ProxyHandler({}))

        def get(path):
            return opener.open(address + path).read().decode()

        try:
            for rule in ruledsl.load(rules).ruleset.rules:
                if rule.span.source.name != str(rules) or not rule.premise.required:
                    continue
                # A new guard, which makes the rule match and word its triples again.
                end, guard = rule.premise.span.end, f" unless {rule.premise.required[0]} >punct _"
                for version in (text[:end] + guard + text[end:], text):
                    stamp = re.search(r'data-stamp="(.*?)"', get(""))[1]
                    start = time.perf_counter()
                    rules.write_text(version, "utf-8")
                    assert json.loads(get(f"wait?stamp={stamp}")) and "Mend the rules" not in get("")
                    times.setdefault(rule.name.text, []).append(time.perf_counter() - start)
        finally:
            server.terminate()
    each = [median(own) for own in times.values()]
    rows = [("edited rule", "workbench s", "extract s", "share")]
    for name, ours in ("median", median(each)), ("slowest", max(each)):
        rows.append((name, f"{ours:.2f}", f"{fresh:.2f}", f"{ours / fresh:.2f}"))
    show("A saved edit of std:facts on 100,000 words, against a fresh extract", rows)
