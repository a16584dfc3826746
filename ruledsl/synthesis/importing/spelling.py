"""Names and values as the language writes them."""

from __future__ import annotations

import json
import re

from ruledsl.errors import RuledslError
from ruledsl.syntax.builder import quote, written

KEYWORDS = frozenset(
    {
        *("use", "labels", "let", "rule", "priority", "overrides", "quality", "path", "with", "only"),
        *("within", "and", "or", "where", "unless", "maybe", "before", "after", "extract", "merge", "link"),
        *("drop", "phrase", "along", "without", "except", "example", "gives", "nothing"),
    }
)


class Refusal(RuledslError):
    """Something in a pattern that no rule can say."""


def shown(value: object) -> str:
    """A piece of a pattern on one short line, fit for a comment or a terminal."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    text = text if text.isprintable() else json.dumps(value, default=repr)
    return text if len(text) <= 80 else f"{text[:77]}..."


def word(value: str) -> str:
    return quote(value) if value in KEYWORDS or value.startswith("@") else written(value)


class Names:
    """Legal names, all different."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._taken: dict[str, int] = {}

    def add(self, wish: object) -> str:
        base = re.sub(r"\W+", "_", str(wish)).strip("_")[:60] or self._prefix
        if base[0].isdigit():
            base = f"{self._prefix}_{base}"
        elif base in KEYWORDS:
            base += "_"
        name = base
        while name in self._taken:
            self._taken[base] += 1
            name = f"{base.rstrip('_')}_{self._taken[base]}"
        self._taken[name] = 1
        return name
