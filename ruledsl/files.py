"""Reading text, writing whole files, and the cache folder."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ruledsl.errors import RuledslError

StrPath = str | os.PathLike[str]


def decode(data: bytes, file: object, encoding: str | None = None, first_line: int = 1) -> str:
    """Turn a file's bytes into text: UTF-8, with or without a BOM, unless told otherwise."""
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise RuledslError(
            f"these bytes are not {encoding or 'UTF-8'} text",
            file,
            first_line + data.count(b"\n", 0, error.start),
            "save the file as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16",
        ) from None
    except LookupError:
        raise RuledslError(f"--encoding: unknown encoding `{encoding}`") from None


@contextmanager
def os_errors(file: object) -> Iterator[None]:
    """Report a missing file, a full disk and the like as a user's error that names the file."""
    try:
        yield
    except OSError as error:
        # Polars gives the number only in its message.
        if error.errno == errno.EPIPE or f"os error {errno.EPIPE})" in str(error):
            raise BrokenPipeError(errno.EPIPE, "broken pipe") from None
        raise RuledslError((error.strerror or str(error)).lower(), file) from None


def read_text(path: StrPath, encoding: str | None = None) -> str:
    with os_errors(path):
        return decode(Path(path).read_bytes(), path, encoding)


@contextmanager
def whole_file(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file for writing that takes its name only once it is complete."""
    with os_errors(path):
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device can't be replaced.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def cache_folder() -> Path:
    """Where parses and the parser's tables are kept. It may not exist yet."""
    import platformdirs

    return Path(os.environ.get("RULEDSL_CACHE") or platformdirs.user_cache_dir("ruledsl"))
