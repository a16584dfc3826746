"""Scoring many subsets of the rules at once."""

from itertools import product

import numpy as np
from harness import ROOT, agree, show, timed
from timings import workloads
from timings.bench import RULEDSL, seconds
from timings.scale import measured

import ruledsl
from ruledsl.engine.ruleset import RuleSet
from ruledsl.evaluation.modes import judge
from ruledsl.evaluation.subsets import SubsetScorer


def at_once(ruleset, gold, mode, subsets):
    tally = SubsetScorer(ruleset, gold, mode, subsets).totals(subsets)
    return list(zip(tally.extracted.tolist(), tally.correct.tolist(), strict=True))


def one_by_one(rulesets, gold, mode):
    judgements = (judge(ruleset.extract(gold.corpus).frame, gold, mode) for ruleset in rulesets)
    return [(len(np.unique(each.key)), len(np.unique(each.key[each.hit >= 0]))) for each in judgements]


def against_running_each(bench):
    data = bench.data
    ruleset = ruledsl.load("std:paper").ruleset
    subsets = np.array(list(product([False, True], repeat=len(ruleset.rules))))
    rulesets = [RuleSet([rule for rule, on in zip(ruleset.rules, row, strict=True) if on]) for row in subsets]
    rows = [("corpus", "words", "at once ms", "one by one ms", "ratio")]
    for path, mode in (
        (ROOT / "examples/health.conllu", "exact"),
        (data / "domains/phee-dev.tsv", "arguments"),
    ):
        gold = ruledsl.read_gold(path)
        ours, scores = timed(at_once, ruleset, gold, mode, subsets, runs=5)
        plain, expected = timed(one_by_one, rulesets, gold, mode, runs=1)
        agree(path.name, scores, expected)
        rows.append(
            (
                path.name,
                len(gold.corpus.head),
                f"{ours * 1000:.0f}",
                f"{plain * 1000:.0f}",
                f"{plain / ours:.0f}x",
            )
        )
    show("All subsets of std:paper", rows)


def against_evaluate(bench):
    gold = bench.labelled()
    rows = [("command", "rules", "edit rules", "seconds", "MB", "evaluate", "ratio")]
    for count, edits, command, *options in [
        (20, 3, "significance", "--subsets", "all"),
        (20, 3, "select"),
        (60, 15, "significance"),
        (60, 15, "select"),
    ]:
        rules = workloads.rule_file(bench.folder / "many.rules", count, edits)
        one = seconds(RULEDSL, "evaluate", rules, gold)
        many, megabytes = measured(RULEDSL, command, rules, gold, *options)
        name = " ".join([command, *options])
        rows.append((name, count, edits, f"{many:.1f}", megabytes, f"{one:.2f}", f"{many / one:.1f}x"))
    show("Whole commands on 10,000 labelled sentences", rows)


def against_smaller_jobs(bench):
    phee = "std:causal", bench.data / "domains/phee-dev.tsv", "--match", "arguments"
    gold = bench.file("labelled-3000.conllu", lambda path: workloads.labelled_corpus(bench.data, path, 3000))
    few, many = (workloads.lexical_rules(bench.folder / f"{n}.rules", gold, n) for n in (300, 1000))
    files = workloads.one_sentence_files(gold, bench.folder / "files", 300)
    jobs, scoring = [], ("evaluate", *phee, "--format", "json")
    for command in "significance", "select":
        jobs.append((f"{command} std:causal, PHEE dev", "evaluate", (command, *phee), scoring))
        jobs.append((f"{command}, 1,000 rules", "300 rules", (command, many, gold), (command, few, gold)))
    for kind in "conllu", "tsv":
        both = (("evaluate", "std:paper", files / name) for name in (kind, f"all.{kind}"))
        jobs.append((f"evaluate, 300 .{kind} files", "one file", *both))
    rows = [("command", "seconds", "MB", "against", "seconds", "ratio")]
    for name, against, large, small in jobs:
        # This first run also leaves the parses in the cache.
        megabytes = measured(RULEDSL, *large)[1]
        ours, base = seconds(RULEDSL, *large), seconds(RULEDSL, *small)
        rows.append((name, f"{ours:.2f}", megabytes, against, f"{base:.2f}", f"{ours / base:.1f}x"))
    show("Whole commands against smaller jobs", rows)
