"""`ruledsl serve`."""

from __future__ import annotations

from typing import Annotated

from typer import Option, echo

from ruledsl.cli import options
from ruledsl.corpus.options import ReadOptions
from ruledsl.errors import RuledslError
from ruledsl.extras import require

_LABELS = "The .tsv or .csv file that holds the labels. It need not exist yet."
_PORT = "The port on 127.0.0.1; 0 takes any. Default: 8750 if that is free."


def command(
    rules: options.RulesArgument,
    corpus: options.CorpusArguments,
    labels: Annotated[str | None, Option("--labels", metavar="FILE", help=_LABELS)] = None,
    port: Annotated[int | None, Option("--port", metavar="N", min=0, max=65535, help=_PORT)] = None,
    reading: ReadOptions = options.READING,
) -> None:
    """Open the workbench, a local page for writing rules.

    The page follows each save of RULES. It shows the triples and their parses, searches and explains,
    and says from your labels which rules to keep. The first line of output is its address.

    \b
    Example:
      ruledsl serve my.rules text.txt --labels labels.tsv
    """
    for package in ("starlette", "uvicorn"):
        require(package, "workbench")
    from ruledsl import activity
    from ruledsl.api.overwriting import refuse_overwrite
    from ruledsl.api.reading import batches
    from ruledsl.compiler.loading import read_source
    from ruledsl.corpus.batching import collect
    from ruledsl.workbench.labels import LabelFile
    from ruledsl.workbench.project import Project
    from ruledsl.workbench.server import HOST, listen, serve

    # What is quick to refuse comes before the corpus is parsed.
    read_source(rules)
    if file := LabelFile(labels) if labels else None:
        refuse_overwrite(file.path, corpus)
        file.read()
    with listen(port) as listener:
        if not len(parsed := collect(batches(corpus, reading))):
            raise RuledslError("the corpus has no sentences")
        activity.report("done")
        project = Project(rules, parsed, file, reading)
        project.state()
        echo(f"http://{HOST}:{listener.getsockname()[1]}/")
        echo("Open this address in a browser. Ctrl-C stops the workbench.", err=True)
        serve(project, listener)
