"""How well some signs of a wrong parse predict a wrong triple.

python benchmarks/confidence.py DATA [--second MODEL]
"""

import warnings

import numpy as np
from harness import parser, show
from scipy.stats import mannwhitneyu

import ruledsl
from ruledsl.api.agreement import reparsed
from ruledsl.errors import RuledslWarning
from ruledsl.evaluation.calibration import credited
from ruledsl.evaluation.modes import judge, numbered_triples
from ruledsl.render.text.prose import figure

MODEL = "en_core_web_sm"


def keys(rules, corpus):
    """The sentence and slots of each triple."""
    return rules.suited(corpus).ruleset.frame(corpus)[:, :4].rows()


def signs(rules, corpus, second):
    """For each sign, its value for each triple. Higher is surer."""
    triples = rules.suited(corpus).ruleset.extract(corpus)
    tokens = [[triples.tokens(row, slot) for slot in range(3)] for row in range(len(triples))]
    subject, verb = (
        np.array([min(each[slot] or each[0], key=corpus.depth.take) for each in tokens]) for slot in (0, 1)
    )
    again = set(keys(rules, reparsed(corpus, second)))
    return {
        "agreement": np.array([key in again for key in keys(rules, corpus)], float),
        "words in the triple": -np.array([sum(map(len, each)) for each in tokens]),
        "words in the sentence": -np.diff(corpus.starts).take(triples.sentence),
        "depth of the verb": -corpus.depth.take(verb),
        "distance from subject to verb": -abs(subject - verb),
        "the rule's confidence": triples.frame["confidence"].to_numpy(),
    }


def labelled(rules, file, match):
    """A benchmark's corpus, and each triple's credit towards precision."""
    gold = ruledsl.read_gold(file, model=MODEL)
    distinct, key = numbered_triples(rules.suited(gold.corpus).ruleset.frame(gold.corpus))
    if match == "carb":
        return gold.corpus, credited(distinct, gold, match)["credit"].to_numpy().take(key)
    return gold.corpus, (judge(distinct, gold, match).hit >= 0).take(key).astype(float)


def treebank(rules, file):
    """A treebank as the model parses it. A triple is right if the treebank's own tree gives it too."""
    trees = ruledsl.read(file)
    corpus, right = reparsed(trees, MODEL), set(keys(rules, trees))
    return corpus, np.array([key in right for key in keys(rules, corpus)], float)


def rows(rules, corpus, credit, second):
    """Each sign keeps as many triples as agreement does. CaRB's credit counts as right from one half."""
    found, right = signs(rules, corpus, second), credit >= 0.5
    kept = int(found["agreement"].sum())
    yield [f"{len(credit)} at {figure(credit.mean())}", "AUC", f"Surest {kept}", "The others"]
    shuffled = np.random.default_rng(0).permutation(len(credit))  # to break ties
    for name, values in found.items():
        area = mannwhitneyu(values[right], values[~right]).statistic / right.sum() / (~right).sum()
        ranked = credit.take(np.lexsort((shuffled, -values)))
        yield [name, *map(figure, (area, ranked[:kept].mean(), ranked[kept:].mean()))]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--second", default="en_core_web_md", help="the model that is to agree")
    given = arguments.parse_args()
    warnings.simplefilter("ignore", RuledslWarning)
    facts, clauses = ruledsl.load("std:facts"), ruledsl.load("std:clauses")
    for title, rules, judged in (
        ("std:facts, BenchIE", facts, labelled(facts, given.data / "openie/benchie-dev.txt", "benchie")),
        ("std:clauses, CaRB", clauses, labelled(clauses, given.data / "openie/carb-dev.tsv", "carb")),
        ("std:facts, EWT", facts, treebank(facts, given.data / "treebanks/en_ewt-ud-dev.conllu")),
    ):
        show(title, list(rows(rules, *judged, given.second)))


if __name__ == "__main__":
    main()
