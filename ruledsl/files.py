"""File access: decoding text, writing atomically, and keeping checksummed files in the cache folder."""

from __future__ import annotations

import errno
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ruledsl.errors import RuledslError

StrPath = str | os.PathLike[str]

BOM = "\ufeff"

_DESCRIPTOR = re.compile(r"/dev/std(out|err)|/(dev|proc/self)/fd/\d+")


def decode(data: bytes, file: object, encoding: str | None = None, first_line: int = 1) -> str:
    """Turn a file's bytes into text: UTF-8, with or without a BOM, unless told otherwise."""
    try:
        return data.decode(encoding or "utf-8").removeprefix(BOM)
    except UnicodeDecodeError as error:
        raise RuledslError(
            f"these bytes are not {encoding or 'UTF-8'} text",
            file,
            first_line + data.count(b"\n", 0, error.start),
            "save the file as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16",
        ) from None
    except LookupError:
        raise RuledslError(f"--encoding: unknown encoding `{encoding}`") from None


def check_encoding(encoding: str | None, file: object) -> None:
    """Refuse the name of an unknown encoding. Python would not look it up for empty input."""
    decode(bytes(4), file, encoding)


def decode_utf8(data: bytes, file: object) -> str:
    """As `decode`, for a format to which --encoding does not apply."""
    try:
        return decode(data, file)
    except RuledslError as error:
        raise RuledslError(error.message, file, error.line, "save the file as UTF-8") from None


@contextmanager
def os_errors(file: object) -> Iterator[None]:
    """Report a missing file, a full disk and the like as a user's error that names the file."""
    try:
        yield
    except OSError as error:
        # Polars gives the error number only in its message.
        if error.errno == errno.EPIPE or f"os error {errno.EPIPE})" in str(error):
            raise BrokenPipeError(errno.EPIPE, "broken pipe") from None
        raise RuledslError((error.strerror or str(error)).lower(), file) from None


def read_text(path: StrPath, encoding: str | None = None) -> str:
    with os_errors(path):
        return decode(Path(path).read_bytes(), path, encoding)


def _anonymous_file(folder: Path) -> BinaryIO | None:
    """A file that vanishes with the process unless it is given a name, where the system has those."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


@contextmanager
def whole_file(path: StrPath, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file for writing that takes its name only once it is complete and, if `durable`, on the disk."""
    with os_errors(path):
        if _DESCRIPTOR.fullmatch(os.fspath(path)) or (Path(path).exists() and not Path(path).is_file()):
            # A pipe or a device can't be replaced, and the file behind /dev/stdout may be a log.
            with Path(path).open("ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        if target.exists() and not os.access(target, os.W_OK):
            raise RuledslError("this file is read-only", path)
        draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
        unnamed = _anonymous_file(target.parent)
        try:
            with unnamed or draft.open("xb") as stream:
                if target.exists():
                    os.chmod(stream.fileno() if unnamed else draft, target.stat().st_mode)  # noqa: PTH101
                yield stream
                stream.flush()
                if durable:
                    os.fsync(stream.fileno())
                if unnamed:
                    # With `src_dir_fd`, Python calls linkat(), which can follow the link in /proc.
                    os.link(f"/proc/self/fd/{stream.fileno()}", draft, src_dir_fd=stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def package_folder(name: str) -> Path:
    """The folder `grammar` or `rules`. An install has them in the package, and a clone beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def cache_folder() -> Path:
    """Where parses and the parser's tables are kept. It may not exist yet."""
    import platformdirs

    return Path(os.environ.get("RULEDSL_CACHE") or platformdirs.user_cache_dir("ruledsl"))


def read_cached(path: Path) -> bytes | None:
    """What `write_cached` kept, unless it is missing or damaged."""
    with suppress(OSError):
        entry = path.read_bytes()
        if (data := entry[4:]) and zlib.crc32(data).to_bytes(4) == entry[:4]:
            return data
    return None


def write_cached(path: Path, data: bytes) -> None:
    """Keep bytes with their checksum. A full or read-only disk only means doing the work again."""
    with suppress(OSError, RuledslError):
        path.parent.parent.mkdir(parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)  # It may hold the user's text.
        with whole_file(path, durable=False) as stream:
            stream.write(zlib.crc32(data).to_bytes(4) + data)
