"""The accuracy of the bundled rule sets, beside published extractors.

python benchmarks/extraction.py DATA [--style facts]
"""

import json
import re
import warnings
from collections import defaultdict
from importlib.util import find_spec
from itertools import permutations
from statistics import mean

from harness import parser, show

import ruledsl
from ruledsl.api.evaluation import evaluate, evaluate_extractions, read_gold
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.text.parsing import parse_sentences
from ruledsl.errors import RuledslWarning
from ruledsl.evaluation.gold.gold import held_out
from ruledsl.render.text.prose import figure

MODELS = ("en_core_web_sm", "en_core_web_md", "en_core_web_trf")
PARTS = ("work", "held-out", None)
# For each style, or styles joined by "+": its benchmark, the match mode, and each column's (file, part).
STYLES = {
    "facts": ("benchie", "benchie", [("openie/benchie-dev.txt", part) for part in PARTS]),
    "facts+implied": ("benchie-fl", "benchie", [("openie/benchie-fl-dev.txt", part) for part in PARTS]),
    "clauses": ("carb", "carb", [("openie/carb-dev.tsv", part) for part in PARTS]),
    "causal": ("phee", "arguments", [("domains/phee-train.tsv", None), ("domains/phee-dev.tsv", None)]),
}


def cell(score):
    return " ".join(map(figure, (score.precision, score.ratio, score.f1)))


def rows(data, style):
    benchmark, match, columns = STYLES[style]
    rules = ruledsl.loads("".join(f'use "std:{name}"\n' for name in style.split("+")))
    yield ["P R F1", *(part or file.split("/")[1] for file, part in columns)]
    for model in filter(find_spec, MODELS):
        golds = {file: read_gold(data / file, model=model) for file in {file for file, _ in columns}}
        scores = (evaluate(rules, golds[file], match, part=part) for file, part in columns)
        yield [f"std:{style}, {model}", *map(cell, scores)]
    for peer in sorted((data / "openie/peers").glob(f"{benchmark}-*.tsv")):
        scores = (evaluate_extractions(peer, data / file, match, part=part) for file, part in columns)
        yield [peer.stem.removeprefix(f"{benchmark}-"), *map(cell, scores)]


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def extracted(rules, texts, model):
    """The triples of each text, as a list of sets."""
    found = defaultdict(set)
    corpus = parse_sentences(texts, ReadOptions(model=model), "texts")
    for row in ruledsl.load(rules).extract(corpus):
        found[row.sentence_id].add((row.subject, row.relation, row.object))
    return [found[name] for name in corpus.sentences["sentence_id"]]


def holds(triples, cause, effect):
    cause, effect = (re.compile(rf"\b{re.escape(noun)}\b") for noun in (cause, effect))
    return any(cause.search(subject) and effect.search(object_) for subject, _, object_ in triples)


def semeval_rows(data):
    """How often a triple of std:causal holds a sentence's two marked nouns, the cause in its subject."""
    yield ["", "Cause-Effect pairs held", "Other pairs held", "Precision", "Other sentences with a triple"]
    cases = records(data / "documents/semeval-train.jsonl")
    for model in filter(find_spec, MODELS):
        found = extracted("std:causal", [case["sentence"] for case in cases], model)
        for part in PARTS:
            causes, others, fired = [], [], []
            for case, triples in zip(cases, found, strict=True):
                text = case["sentence"]
                if part and held_out(text) != (part == "held-out"):
                    continue
                nouns = {each["id"]: text[each["start"] : each["end"]] for each in case["entities"]}
                pair = next((each for each in case["relations"] if each["relation"] == "Cause-Effect"), None)
                if pair:
                    causes.append(holds(triples, nouns[pair["subject_id"]], nouns[pair["object_id"]]))
                else:
                    others.append(any(holds(triples, *order) for order in permutations(nouns.values())))
                    fired.append(bool(triples))
            precision = sum(causes) / (sum(causes) + sum(others))
            figures = mean(causes), mean(others), precision, mean(fired)
            yield [f"{model}, {part or 'all'}", *map(figure, figures)]


def case_rows(data):
    """The cases that get every triple that they must, and none that they must not."""
    yield ["", "Cases", "Passed", "Forbidden triples"]
    cases = records(data / "faults/english.jsonl")
    for model in filter(find_spec, MODELS):
        sets = {name: ruledsl.load(name) for name in {case["rules"] for case in cases}}
        passed = forbidden = 0
        for case in cases:
            found = set(sets[case["rules"]].extract(ruledsl.read(text=case["text"], model=model)).tuples())
            wrong = found & set(map(tuple, case["never"]))
            passed += found >= set(map(tuple, case["must"])) and not wrong
            forbidden += len(wrong)
        yield [model, *map(str, (len(cases), passed, forbidden))]


def language_rows(data):
    """std:clauses on the translations of Re-OIE2016, whose models give UD."""
    yield ["P R F1", *(part or "all" for part in PARTS)]
    for language in ("es", "pt"):
        if find_spec(model := f"{language}_core_news_md"):
            gold = read_gold(data / f"openie/reoie-{language}-dev.tsv", model=model)
            yield [model, *(cell(evaluate("std:clauses", gold, "carb", part=part)) for part in PARTS)]


def treebank_rows(data):
    """The triples of std:facts from EWT's own trees, and from its text."""
    rules, trees = ruledsl.load("std:facts"), ruledsl.read(data / "treebanks/en_ewt-ud-dev.conllu")
    parsed = parse_sentences(trees.sentences["sentence"].to_list(), ReadOptions(), "texts")
    yield ["From the UD trees", "From the text"]
    yield [str(len(rules.extract(corpus))) for corpus in (trees, parsed)]


MEASURES = {"semeval": semeval_rows, "cases": case_rows, "languages": language_rows, "ewt": treebank_rows}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--style", choices=[*STYLES, *MEASURES], help="take this measure alone")
    given = arguments.parse_args()
    # The public files have a few cut-off words, and the peers ran on sentences with no gold.
    warnings.simplefilter("ignore", RuledslWarning)
    for style in [given.style] if given.style else [*STYLES, *MEASURES]:
        if style in MEASURES:
            show(style, list(MEASURES[style](given.data)))
        else:
            show(f"std:{style} on {STYLES[style][0]}", list(rows(given.data, style)))


if __name__ == "__main__":
    main()
