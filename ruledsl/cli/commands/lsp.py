"""`ruledsl lsp`."""

from __future__ import annotations

from typing import Annotated

import typer

from ruledsl.extras import require


def command(
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Changes nothing; accepted because many editors pass it.")
    ] = False,
) -> None:
    """Run the language server for an editor.

    It gives diagnostics, quick fixes, completion, hover, definitions, an outline and formatting.

    \b
    Example, as the server command in an editor's settings:
      ruledsl lsp
    """
    require("pygls", "lsp")
    from ruledsl.editor.server import serve

    serve()
