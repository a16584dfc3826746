"""Options types: frozen dataclasses whose fields are both a function's keywords and a command's flags."""

from __future__ import annotations

from dataclasses import is_dataclass
from inspect import Parameter, get_annotations
from typing import NamedTuple


class Flag(NamedTuple):
    """Marks a field, inside `Annotated`, as a flag of the same name.

    The flag's value has the type of the field's default. With a default of None it is text, or a list of
    texts if the flag can be `repeated`.
    """

    help: str
    metavar: str | None = None
    repeated: bool = False


def keywords_of(kind: type) -> list[Parameter]:
    """An options type's own fields, then those it inherits. A field that holds options gives theirs."""
    found = []
    for owner in kind.__mro__:
        for name, annotation in get_annotations(owner, eval_str=True).items():
            if isinstance(annotation, type) and is_dataclass(annotation):
                found += keywords_of(annotation)
            else:
                default = getattr(kind, name)
                found.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
    return found
