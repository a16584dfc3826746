"""`ruledsl cache`."""

from __future__ import annotations

from typing import Annotated

from typer import Option

from ruledsl.cli import options
from ruledsl.cli.output import print_json


def command(
    clear: Annotated[bool, Option("--clear", help="Remove every cached parse.")] = False,
    format: options.FormatOption = options.ResultFormat.text,
) -> None:
    """Show or clear the cache of parsed text.

    Example: ruledsl cache --clear
    """
    from ruledsl.corpus.text import cache

    size, limit = cache.trim(-1 if clear else 2**63), cache.capacity()
    if format is options.ResultFormat.json:
        print_json({"folder": str(cache.folder()), "bytes": size, "limit": limit})
    else:
        print(f"{cache.folder()}: {size / 1e6:,.1f} MB of at most {limit / 1e6:,.0f} MB")
