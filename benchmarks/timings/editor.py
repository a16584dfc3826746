"""The language server's work for a keystroke, without the pipe to the editor."""

from itertools import count

from harness import ROOT, show, timed
from timings.bench import RULEDSL, seconds

from ruledsl.compiler.loading import bundled
from ruledsl.editor.completion import completions
from ruledsl.editor.documents import OpenFile, OpenFiles


def _milliseconds(path):
    files, versions, text = OpenFiles(), count(), path.read_text("utf-8") + "\nrule typed: s <"

    def keystroke(ending):
        files.put(OpenFile(path.as_uri(), text + ending, next(versions)))
        return files.analysis(path.as_uri())

    def check():
        return keystroke(f'nsubj v -> extract (s, v, "{next(versions)}")').diagnostics

    def complete():
        return completions(keystroke(""), len(text))

    return [f"{1000 * timed(work, runs=7)[0]:.0f}" for work in (check, complete)]


def keystrokes(bench):
    paths = [bundled()["std:paper"], ROOT / "examples/chemicals/induces.rules"]
    paths += [bundled()[name] for name in ("std:facts", "std:causal")]
    rows = [
        (path.name, *_milliseconds(path), f"{1000 * seconds(RULEDSL, 'check', path):.0f}") for path in paths
    ]
    show(
        "A keystroke in the editor", [("file", "diagnostics ms", "completion ms", "ruledsl check ms"), *rows]
    )
