"""Every figure in docs/reference/speed.md. Run it on an idle machine. It stops if a peer disagrees."""

import os
import tempfile
from pathlib import Path

from harness import parser
from timings import commands, dictionaries, editor, functions, matching, parsing, scale, subsets, workbench
from timings.bench import Bench

PARTS = {
    "udapi": matching.against_udapi,
    "queries": matching.queries_against_udapi,
    "treesearch": matching.against_treesearch,
    "files": commands.large_files,
    "text": commands.raw_text,
    "parsing": parsing.against_spacy,
    "facts": matching.facts_against_parsing,
    "dictionary": dictionaries.against_phrase_matcher,
    "subsets": subsets.against_running_each,
    "statistics": subsets.against_evaluate,
    "workbench": workbench.saved_edits,
    "editor": editor.keystrokes,
    "many": subsets.against_smaller_jobs,
    "start": commands.start_up,
    "everything": commands.every_command,
    "python": functions.every_function,
    "rare": scale.rare_word,
    "scale": scale.memory_and_growth,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--treesearch", metavar="PYTHON", help="a Python 3.12 that has treesearch-ud")
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="run these parts alone")
    arguments.add_argument("--folder", type=Path, help="keep the generated corpora here between runs")
    given = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        os.environ["RULEDSL_CACHE"] = str(folder / "cache")
        bench = Bench(given.data.resolve(), folder.resolve(), given.treesearch)
        for name in given.only:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
