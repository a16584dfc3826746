"""What the bundled sets give on the development data: the README's figures, and a digest of every triple.

After a change that is meant to alter the triples, run `python -m tests.rules.test_pinned DATA` to renew the
digests.
"""

import json
import re
import sys
import warnings
from functools import cache
from hashlib import sha256
from pathlib import Path

import pytest

import ruledsl

DIGESTS = Path(__file__).with_name("digests.json")
README = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
GOLD = {
    "std:facts": ("openie/benchie-dev.txt", "benchie"),
    "std:clauses": ("openie/carb-dev.tsv", "carb"),
    "std:causal": ("domains/phee-dev.tsv", "arguments"),
}
CORPORA = ("openie/carb-dev.tsv", "domains/phee-dev.tsv")
SETS = (*GOLD, "std:paper")
pytestmark = [pytest.mark.model, pytest.mark.filterwarnings("ignore")]


@cache
def gold(path):
    return ruledsl.read_gold(path)


def digest(*parts):
    return sha256(repr(parts).encode()).hexdigest()[:16]


def parse_digest(corpus):
    return digest(corpus.head.tolist(), *(corpus.column(name).strings().to_list() for name in ("dep", "tag")))


def triples_digest(rules, corpus):
    return digest(ruledsl.load(rules).extract(corpus).to_polars().drop("source").rows())


def stated(name):
    """The figures in the README's row for something."""
    row = re.search(rf"^\| `{name}` \|[^|]*\|([^|]*)\|", README, re.MULTILINE)
    return [float(figure) for figure in re.findall(r"\.\d+", row[1])]


@pytest.mark.parametrize("rules", GOLD)
def test_a_set_scores_what_the_readme_says(data, rules):
    file, match = GOLD[rules]
    assert round(ruledsl.evaluate(rules, gold(data / file), match).f1, 3) >= stated(rules)[0]


@pytest.mark.model("en_core_web_md")
@pytest.mark.parametrize(("place", "name"), list(enumerate(["webnlg", "crossner"])))
def test_learn_scores_what_the_readme_says(data, place, name):
    folder, model = data / "concepts" / name, "en_core_web_md"
    corpus = ruledsl.read(folder / "texts.txt", model=model, lines=True)
    ontology = ruledsl.load_ontology(data / "concepts/ontology.ttl", list(folder.glob("known.ttl")))
    scores = ruledsl.learn(corpus, ontology, gold=folder / "targets.tsv", model=model).scores
    assert round(scores["strict"].mean(), 3) >= stated("learn")[place]


@pytest.mark.parametrize("file", CORPORA)
@pytest.mark.parametrize("rules", SETS)
def test_a_set_gives_the_pinned_triples(data, rules, file):
    pinned, corpus = json.loads(DIGESTS.read_text("utf-8"))[file], gold(data / file).corpus
    if parse_digest(corpus) != pinned["parse"]:
        pytest.skip("this model parses the sentences differently")
    assert triples_digest(rules, corpus) == pinned[rules]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    corpora = {file: gold(Path(sys.argv[1], file)).corpus for file in CORPORA}
    digests = {
        file: {"parse": parse_digest(corpus), **{rules: triples_digest(rules, corpus) for rules in SETS}}
        for file, corpus in corpora.items()
    }
    DIGESTS.write_text(json.dumps(digests, indent=2) + "\n", "utf-8")
