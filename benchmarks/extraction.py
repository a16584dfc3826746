"""The accuracy of the bundled rule sets, beside published extractors.

python benchmarks/extraction.py DATA [--style facts]
"""

import warnings
from importlib.util import find_spec

from harness import parser, show

from ruledsl.api.evaluation import evaluate, evaluate_extractions, read_gold
from ruledsl.errors import RuledslWarning
from ruledsl.render.text.prose import figure

MODELS = ("en_core_web_sm", "en_core_web_md")
PARTS = ("work", "held-out", None)
# For each style: the name of its benchmark, the match mode, and the (file, part) of each column.
STYLES = {
    "facts": ("benchie", "benchie", [("openie/benchie-dev.txt", part) for part in PARTS]),
    "clauses": ("carb", "carb", [("openie/carb-dev.tsv", part) for part in PARTS]),
    "causal": ("phee", "arguments", [("domains/phee-train.tsv", None), ("domains/phee-dev.tsv", None)]),
}


def cell(score):
    return " ".join(map(figure, (score.precision, score.ratio, score.f1)))


def rows(data, style):
    benchmark, match, columns = STYLES[style]
    yield ["P R F1", *(part or file.split("/")[1] for file, part in columns)]
    for model in filter(find_spec, MODELS):
        golds = {file: read_gold(data / file, model=model) for file in {file for file, _ in columns}}
        scores = (evaluate(f"std:{style}", golds[file], match, part=part) for file, part in columns)
        yield [f"std:{style}, {model}", *map(cell, scores)]
    for peer in sorted((data / "openie/peers").glob(f"{benchmark}-*.tsv")):
        scores = (evaluate_extractions(peer, data / file, match, part=part) for file, part in columns)
        yield [peer.stem.removeprefix(f"{benchmark}-"), *map(cell, scores)]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--style", choices=STYLES, help="measure this rule set alone")
    given = arguments.parse_args()
    # The public files have a few cut-off words, and the peers ran on sentences with no gold.
    warnings.simplefilter("ignore", RuledslWarning)
    for style in [given.style] if given.style else STYLES:
        show(f"std:{style} on {STYLES[style][0]}", list(rows(given.data, style)))


if __name__ == "__main__":
    main()
