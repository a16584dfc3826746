"""Importing the patterns of spaCy's DependencyMatcher."""

from __future__ import annotations

import json
import sys
import warnings
from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ruledsl import limits
from ruledsl.errors import LimitError, RuledslError, RuledslWarning, abridged
from ruledsl.files import StrPath, decode_utf8, os_errors
from ruledsl.synthesis.importing.naming import shown
from ruledsl.synthesis.importing.translation import translate

_SHAPE = 'expected {"NAME": [PATTERN, ...]}, where a pattern is a list of nodes'


def import_patterns(patterns: StrPath | Mapping[str, Any], *, skip_invalid: bool = False) -> str:
    """Rule text for patterns, given as a dict of name to list of patterns, a JSON file of one, or `-`.

    A pattern that no rule can say is an error, or with `skip_invalid` is left out with a warning.
    """
    file = None if isinstance(patterns, Mapping) else "<stdin>" if patterns == "-" else str(patterns)
    found = translate(patterns if isinstance(patterns, Mapping) else _read(patterns, str(file)))
    if found.refused and not (skip_invalid and found.rules):
        lines = "\n  ".join(abridged(found.refused, limits.DIAGNOSTICS))
        hint = "--skip-invalid imports the others" if found.rules else None
        raise RuledslError(f"cannot import\n  {lines}", file, hint=hint)
    if not found.rules:
        raise RuledslError("there are no patterns", file, hint=_SHAPE)
    if len(found.text.encode()) > limits.RULE_FILE_BYTES:
        message = f"the rules would have more than {limits.RULE_FILE_BYTES:,} bytes"
        raise LimitError(message, file, hint="split the patterns over several files")
    notes = [f"left out {each}" for each in found.refused]
    if found.declared:
        notes.append(f"no known scheme has {', '.join(abridged(found.declared, 10))}; see `labels` for typos")
    if found.narrower:
        notes.append(
            f"spaCy may give one word to two nodes of {', '.join(abridged(found.narrower, 10))}, "
            "and a rule never does; see the comments"
        )
    for note in notes:
        warnings.warn(note, RuledslWarning, stacklevel=2)
    return found.text


def _read(path: StrPath, file: str) -> Mapping[str, object]:
    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise RuledslError(f"an object has the key {shown(key)} twice", file, hint="join or rename them")
        return found

    with os_errors(file), nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
        data = stream.read(limits.PATTERN_FILE_BYTES + 1)
    if len(data) > limits.PATTERN_FILE_BYTES:
        raise LimitError(f"a file of patterns may have at most {limits.PATTERN_FILE_BYTES:,} bytes", file)
    try:
        value = json.loads(decode_utf8(data, file), object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        hint = "write the patterns with Python's json.dump"
        raise RuledslError(f"this is not JSON: {error.msg}", file, error.lineno, hint) from None
    except (RecursionError, ValueError):
        raise RuledslError("this JSON nests too deeply or has too long a number", file) from None
    if isinstance(value, list):
        return {"pattern" if path == "-" else Path(path).stem: value}
    if not isinstance(value, dict):
        raise RuledslError(_SHAPE, file)
    return value
