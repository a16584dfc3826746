"""Legal names for what a pattern names, and its pieces as messages quote them."""

from __future__ import annotations

import json
import re

from ruledsl.errors import RuledslError
from ruledsl.syntax.keywords import KEYWORDS, keywords

# `is`, `has`, `as` and the like are common names for a pattern, and no reader takes them for keywords there.
_AVOIDED = keywords(*KEYWORDS.keys() - {"test", "import", "modifier"})


class Refusal(RuledslError):
    """Something in a pattern that no rule can say."""


def shown(value: object) -> str:
    """A piece of a pattern on one short line, fit for a comment or a terminal."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    text = text if text.isprintable() else json.dumps(value, default=repr)
    return text if len(text) <= 80 else f"{text[:77]}..."


class FreshNames:
    """A supply of legal names, all different."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._taken: dict[str, int] = {}

    def add(self, wish: object) -> str:
        base = re.sub(r"\W+", "_", str(wish)).strip("_")[:60] or self._prefix
        if base[0].isdigit():
            base = f"{self._prefix}_{base}"
        elif base in _AVOIDED:
            base += "_"
        name = base
        while name in self._taken:
            self._taken[base] += 1
            name = f"{base.rstrip('_')}_{self._taken[base]}"
        self._taken[name] = 1
        return name
