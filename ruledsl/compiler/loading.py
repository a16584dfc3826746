"""Finding, reading and parsing a rule file and the files that it uses."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ruledsl import limits
from ruledsl.errors import LimitError, RuledslError
from ruledsl.files import BOM, StrPath, decode_utf8, os_errors, package_folder
from ruledsl.syntax import ast
from ruledsl.syntax.caching import keep, recall
from ruledsl.syntax.parser import collector_paused, parse_file
from ruledsl.syntax.source import Diagnostic, Source, Span
from ruledsl.syntax.spelling import nearest

STD = "std:"
ONTOLOGIES = (".owl", ".ttl", ".rdf", ".obo", ".nt", ".n3", ".rdfs", ".xml", ".jsonld")
DICTIONARIES = (".tsv", ".csv", ".txt", ".xlsx", ".jsonl", ".gz", *ONTOLOGIES)
Reader = Callable[[str], Source]
Parser = Callable[[Source], tuple[ast.File, list[Diagnostic]]]
_TREE_CLASSES = (Source, Span, ast.File, *ast.Syntax.__subclasses__())


class Import(NamedTuple):
    """A `use` line: the name of the used file's source, and the prefix after `as`."""

    file: str
    alias: str | None
    variant: bool = False  # whether a `*` chose it


class Setting(NamedTuple):
    """A corpus's scheme, as a `scheme` statement calls it, and its language. They choose among variants."""

    scheme: str | None = None
    language: str | None = None


@dataclass(frozen=True, eq=False)
class Loaded:
    """`files` each come after those that they use. `imports` goes by the names of their sources."""

    files: tuple[ast.File, ...]
    imports: Mapping[str, Sequence[Import]]
    diagnostics: tuple[Diagnostic, ...]
    dictionaries: tuple[tuple[str, str], ...] = ()  # each `entities` line's type and file

    @cached_property
    def has_variants(self) -> bool:
        return any(each.variant for used in self.imports.values() for each in used)

    def may_lack(self, name: str) -> bool:
        """Whether a name may be missing only because of a mistake already reported."""
        unprefixed = "$" * name.startswith("$") + name.rpartition(".")[2]
        return self._unread or name in self.broken or unprefixed in self.broken

    @property
    def language(self) -> str:
        """The first language that the rules state, or English."""
        lines = (each for file in reversed(self.files) for each in file.statements)
        scopes = (each for each in lines if isinstance(each, ast.Scope) and each.kind == "language")
        return next((each.values[0].text for each in scopes), "en")

    @cached_property
    def _unread(self) -> bool:
        return any(each.code in ("missing-import", "too-many-errors") for each in self.diagnostics)

    @cached_property
    def broken(self) -> frozenset[str]:
        """What the statements with a syntax error would have defined."""
        return frozenset(name for file in self.files for name in file.broken)


@cache
def bundled() -> dict[str, Path]:
    """The files behind the `std:` names."""
    entries = sorted(package_folder("rules").iterdir())
    return {STD + entry.stem: entry for entry in entries if entry.suffix == ".rules"}


def is_bundled(span: Span) -> bool:
    return span.source.name.startswith(STD)


def locate(name: str) -> Path:
    """The file behind a path or a `std:` name."""
    if not name.startswith(STD):
        return Path(name)
    known = bundled()
    if name not in known:
        close = nearest(name.removeprefix(STD), (other.removeprefix(STD) for other in known))
        hint = f"did you mean `{STD}{close}`?" if close else f"there are {', '.join(known)}"
        raise RuledslError("no bundled rule set has this name", name, hint=hint)
    return known[name]


def read_written(stream: BinaryIO, name: StrPath) -> str:
    """A rule file's text as it was saved, with its line endings and any byte order mark."""
    data = stream.read(limits.RULE_FILE_BYTES + 1)
    if len(data) > limits.RULE_FILE_BYTES:
        message = f"a rule file may have at most {limits.RULE_FILE_BYTES:,} bytes"
        raise LimitError(message, name, hint="the rules come first on the command line, then the corpus")
    if b"\0" in data:
        raise RuledslError("this file is binary or UTF-16", name, hint="save the file as UTF-8")
    return BOM * data.startswith(BOM.encode()) + decode_utf8(data, name)


def read_source(name: StrPath) -> Source:
    with os_errors(name), locate(str(name)).open("rb") as stream:
        text = read_written(stream, name).removeprefix(BOM)
    return Source(str(name), text.replace("\r\n", "\n").replace("\r", "\n"))


@collector_paused()
def parse_source(source: Source) -> tuple[ast.File, list[Diagnostic]]:
    """As `parse_file`. A bundled file's tree is cached, since parsing is most of the time to load it."""
    if not source.name.startswith(STD):
        return parse_file(source)
    name, stamp = f"{locate(source.name).stem}.tree", _parser_digest() + sha256(source.text.encode()).digest()
    if file := recall(name, stamp, _TREE_CLASSES):
        return file, []
    file, diagnostics = parse_file(source)
    if not diagnostics:
        keep(name, stamp, pickle.dumps(file))
    return file, diagnostics


@cache
def _parser_digest() -> bytes:
    """It changes with any code that shapes a tree."""
    files = package_folder("grammar") / "rules.lark", *sorted(Path(ast.__file__).parent.glob("*.py"))
    return sha256(b"".join(map(Path.read_bytes, files))).digest()


def used_name(use: ast.Use) -> str:
    """The path or `std:` name that a `use` line means."""
    user, target = use.span.source.name, use.target.text
    if target.startswith(STD):
        return target
    if user.startswith(STD):
        return STD + target.removesuffix(".rules")
    return str(Path(user).parent / target)


def _stated(file: ast.File, kind: str) -> list[str]:
    scopes = (each for each in file.statements if isinstance(each, ast.Scope) and each.kind == kind)
    return [word.text for scope in scopes for word in scope.values]


def _variants(pattern: str) -> list[str]:
    """The names that a name with a `*` in its last part stands for."""
    if pattern.startswith(STD):
        return [name for name in bundled() if fnmatchcase(name, pattern)]
    path = Path(pattern)
    return [str(each) for each in sorted(path.parent.glob("*.rules")) if fnmatchcase(each.name, path.name)]


def _suitability(file: ast.File, setting: Setting) -> tuple[bool, bool, bool]:
    """The scheme counts most. A file for the very language is better than one for any."""
    schemes, languages = _stated(file, "scheme"), _stated(file, "language")
    return not schemes or setting.scheme in schemes, setting.language in languages, not languages


def load_files(source: Source, read: Reader, parse: Parser, setting: Setting | None = None) -> Loaded:
    """Without a `setting`, variants are chosen for the first scheme and language that `source` states."""
    files: dict[Path, ast.File] = {}
    imports: dict[str, list[Import]] = {}
    diagnostics: list[Diagnostic] = []

    def load(source: Source, users: dict[Path, str]) -> None:
        nonlocal setting
        file, found = parse(source)
        setting = setting or Setting([*_stated(file, "scheme"), "spacy"][0], *_stated(file, "language")[:1])
        diagnostics.extend(found)
        here = locate(source.name).resolve()
        users, imports[source.name] = {**users, here: source.name}, []
        for use in (each for each in file.statements if isinstance(each, ast.Use)):
            name, span = used_name(use), use.target.span
            try:
                if variant := "*" in name and not use.target.text.startswith(("//", "\\")):
                    names = [each for each in _variants(name) if _usable(each, each).resolve() not in users]
                    ranks = [_suitability(parse(read(each))[0], setting) for each in names]
                    name = names[ranks.index(max(ranks))] if names else name
                path = _usable(name, use.target.text).resolve()
                if path in users:
                    ring = list(users.values())[list(users).index(path) :]
                    message = f"files use each other in a cycle: {' -> '.join([*ring, name])}"
                    diagnostics.append(
                        Diagnostic("import-cycle", message, span, "move what they share to a new file")
                    )
                    continue
                if len(users) > limits.NESTING:
                    raise LimitError(
                        f"`use` nests more than {limits.NESTING} deep", hint="use the files directly"
                    )
                if path not in files:
                    load(read(name), users)
                imports[source.name].append(
                    Import(files[path].source.name, use.alias.text if use.alias else None, variant)
                )
            except RuledslError as error:
                diagnostics.append(
                    Diagnostic("missing-import", f"cannot use `{name}`: {error.message}", span, error.hint)
                )
            except OSError as error:
                message = f"cannot use this file: {error.strerror}"
                diagnostics.append(Diagnostic("missing-import", message, span, "check the path"))
        files[here] = file

    load(source, {})
    lines = [each for file in files.values() for each in file.statements if isinstance(each, ast.Entities)]
    for line in lines:
        try:
            _usable(dictionary_file(line), line.file.text, DICTIONARIES)
        except (RuledslError, OSError) as error:
            cause, hint = (
                (error.message, error.hint) if isinstance(error, RuledslError) else (error.strerror, None)
            )
            message = f"cannot read the dictionary `{dictionary_file(line)}`: {cause}"
            diagnostics.append(Diagnostic("missing-import", message, line.file.span, hint))
    dictionaries = tuple(dict.fromkeys((line.type.text, dictionary_file(line)) for line in lines))
    return Loaded(tuple(files.values()), imports, tuple(diagnostics), dictionaries)


def dictionary_file(line: ast.Entities) -> str:
    return str(Path(line.span.source.name).parent / line.file.text)


def is_ontology(dictionary: str) -> bool:
    return dictionary.lower().endswith(ONTOLOGIES)


def _usable(name: str, written: str, suffixes: Sequence[str] = (".rules",)) -> Path:
    """The file that a statement names. A stranger's rules must not open a device, or have a secret quoted."""
    if written.replace("\\", "/").startswith("//"):
        raise RuledslError("it is a network path", hint="copy the file, or mount its folder")
    path, kinds = locate(name), " or ".join(suffixes)
    if not path.is_file():
        raise RuledslError("no such file", hint="a path is relative to the file that it is written in")
    if not path.resolve().name.lower().endswith(tuple(suffixes)):
        raise RuledslError(
            f"it is not a {kinds} file", hint=f"only files whose names end in {kinds} can be used"
        )
    return path
