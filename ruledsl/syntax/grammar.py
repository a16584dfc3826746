"""The grammar's parsing tables, which are cached because building them doubles the start-up time."""

from __future__ import annotations

import io
import pickle
from contextlib import suppress
from functools import cache
from typing import Any

from lark import Lark, Token, __version__

from ruledsl.files import cache_folder, package_folder, read_cached, write_cached


class _PlainData(pickle.Unpickler):
    """Lark's own cache would run any code that is put in the file, and take damaged tables on trust."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != (Token.__module__, Token.__name__):
            raise pickle.UnpicklingError(name)
        return Token


@cache
def lark_parser() -> Lark:
    grammar = package_folder("grammar").joinpath("rules.lark").read_text("utf-8")
    options: dict[str, Any] = {"parser": "lalr", "start": ["file", "search"], "keep_all_tokens": True}
    path, stamp = cache_folder() / "grammar.tables", repr((__version__, options, grammar)).encode()
    if (data := read_cached(path)) and data.startswith(stamp):
        with suppress(pickle.UnpicklingError):
            return Lark.load(dict(_PlainData(io.BytesIO(data[len(stamp) :])).load()))
    parser, tables = Lark(grammar, **options), io.BytesIO()
    parser.save(tables)
    write_cached(path, stamp + tables.getvalue())
    return parser
