"""Formatting rule files."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from dataclasses import dataclass
from difflib import unified_diff
from io import StringIO

from ruledsl import limits
from ruledsl.api.checking import rule_files
from ruledsl.compiler.loading import STD, locate, read_written
from ruledsl.errors import LimitError, RuledslError
from ruledsl.files import BOM, StrPath, os_errors, whole_file
from ruledsl.syntax.formatter import format_source
from ruledsl.syntax.source import Source

STDIN = "-"


@dataclass(frozen=True)
class Formatted:
    """A file's text before and after formatting, with its line endings and byte order mark."""

    file: str
    before: str
    after: str

    @property
    def changed(self) -> bool:
        return self.before != self.after

    def diff(self) -> str:
        """The change as a patch."""
        before, after = (StringIO(text, newline="").readlines() for text in (self.before, self.after))
        return "".join(
            line if line.endswith(("\n", "\r")) else f"{line}\n\\ No newline at end of file\n"
            for line in unified_diff(before, after, self.file, self.file)
        )

    def write(self) -> None:
        """Replace the file, if it has changed."""
        if self.changed:
            if self.file.startswith(STD):
                raise RuledslError("a bundled file is not rewritten", self.file, hint="use --check or --diff")
            with whole_file(self.file) as stream:
                stream.write(self.after.encode())


def format_rules(text: str) -> str:
    """Rule text in the standard layout."""
    return format_source(Source("<rules>", text))


def fmt(*paths: StrPath, write: bool = True) -> list[Formatted]:
    """Format rule files and folders of them. If one has a syntax error, none is written."""
    results = [format_file(name) for name in rule_files(*paths)]
    for result in results if write else ():
        result.write()
    return results


def format_file(name: str) -> Formatted:
    """Format a file, or standard input for `-`, and write nothing."""
    shown = "<stdin>" if name == STDIN else name
    with (
        os_errors(shown),
        nullcontext(sys.stdin.buffer) if name == STDIN else locate(name).open("rb") as stream,
    ):
        before = read_written(stream, shown)
    after = BOM * before.startswith(BOM) + format_source(Source(shown, before.removeprefix(BOM)))
    if len(after.encode()) > limits.RULE_FILE_BYTES:
        message = f"a rule file may have at most {limits.RULE_FILE_BYTES:,} bytes once formatted"
        raise LimitError(message, shown)
    return Formatted(name, before, after)
