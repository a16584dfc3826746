"""The grammar's parsing tables, which are cached because building them doubles the start-up time."""

from __future__ import annotations

import io
from functools import cache
from typing import Any

from lark import Lark, Token, __version__

from ruledsl.files import package_folder
from ruledsl.syntax.caching import keep, recall


@cache
def lark_parser() -> Lark:
    grammar = package_folder("grammar").joinpath("rules.lark").read_text("utf-8")
    options: dict[str, Any] = {"parser": "lalr", "start": ["file", "search"], "keep_all_tokens": True}
    # Lark's own cache would run any code that is put in the file, and take damaged tables on trust.
    stamp = repr((__version__, options, grammar)).encode()
    if saved := recall("grammar.tables", stamp, [Token]):
        return Lark.load(dict(saved))
    parser, tables = Lark(grammar, **options), io.BytesIO()
    parser.save(tables)
    keep("grammar.tables", stamp, tables.getvalue())
    return parser
