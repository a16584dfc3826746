"""Reading JSON Lines records as passages to parse."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from ruledsl.corpus.inputs import printable
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.skipping import Invalid
from ruledsl.corpus.streams import Block
from ruledsl.corpus.text.passages import Passage, text_passages
from ruledsl.errors import RuledslError

_SHAPE = 'each line is one object, such as {"id": "a1", "text": "Zinc heals wounds."}'


def _record(data: bytes, source: str, line: int, options: ReadOptions) -> Iterable[Passage]:
    if data.lstrip().startswith(b"["):
        raise RuledslError("this is a JSON array, not JSON Lines", source, line, _SHAPE)
    try:
        record = json.loads(data.decode().lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        cause = (
            f": {error.msg.lower()} (column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        )
        raise RuledslError(f"this line is not JSON{cause}", source, line, _SHAPE) from None
    if not isinstance(record, dict):
        raise RuledslError("this line is not a JSON object", source, line, _SHAPE)
    fields = {key.strip().lower(): value for key, value in record.items()}
    key = next((key for key in ("text", "sentence") if key in fields), None)
    if key is None:
        raise RuledslError("this record has no `text` or `sentence` field", source, line, _SHAPE)
    text = "" if fields[key] is None else fields[key]
    if not isinstance(text, str):
        raise RuledslError(f"the `{key}` field is not a string", source, line, _SHAPE)
    name = str(line) if fields.get("id") in (None, "") else printable(str(fields["id"]))
    if key == "sentence":
        return [Passage(source, line, text, 0, True, name)] if text.strip() else []
    return (passage._replace(line=line, record=name) for passage in text_passages([text], source, options))


def jsonl_passages(blocks: Iterable[Block], options: ReadOptions, invalid: Invalid) -> Iterator[Passage]:
    """A `text` field is raw text, and a `sentence` field is one sentence. Offsets count in the field."""
    for source, first, data in blocks:
        for line, record in enumerate(data.splitlines(), first):
            if record.strip():
                try:
                    yield from _record(record, source, line, options)
                except RuledslError as error:
                    invalid.add(error)
