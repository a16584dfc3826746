"""A rule file together with the files that it uses, with every `$name` filled in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import BinaryIO, TypeVar

from ruledsl import limits
from ruledsl.errors import LimitError, RuledslError
from ruledsl.files import BOM, StrPath, decode_utf8, os_errors, package_folder
from ruledsl.syntax import ast
from ruledsl.syntax.parser import parse_file, parse_premise
from ruledsl.syntax.source import Diagnostic, Source, Span
from ruledsl.syntax.spelling import nearest, unknown

STD = "std:"
Definition = TypeVar("Definition", ast.Rule, ast.Let)
Reader = Callable[[str], Source]
Parser = Callable[[Source], tuple[ast.File, list[Diagnostic]]]


@dataclass(frozen=True)
class Program:
    """`files` are as written, the main one last. `diagnostics` are those found while loading."""

    files: tuple[ast.File, ...]
    rules: tuple[ast.Rule, ...]
    diagnostics: tuple[Diagnostic, ...]

    @property
    def declared_labels(self) -> frozenset[str]:
        return frozenset(word.text for line in _statements(self.files, ast.Labels) for word in line.labels)

    def may_lack(self, name: str) -> bool:
        """Whether a rule or `$name` may be missing only because of a mistake already reported."""
        return self._unread or name in self.broken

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


def used_name(use: ast.Use) -> str:
    """The path or `std:` name that a `use` line means."""
    user, target = use.span.source.name, use.target.text
    if target.startswith(STD):
        return target
    if user.startswith(STD):
        return STD + target.removesuffix(".rules")
    return str(Path(user).parent / target)


def load_program(source: Source, read: Reader = read_source, parse: Parser = parse_file) -> Program:
    """Parse a file and all that it uses. Mistakes become diagnostics; nothing is raised.

    An editor passes a `read` that sees unsaved text, and a `parse` that remembers.
    """
    loaded: dict[Path, ast.File] = {}
    diagnostics: list[Diagnostic] = []
    _gather(source, {}, loaded, diagnostics, read, parse)
    return resolve(tuple(loaded.values()), diagnostics)


def premise_program(premise: str) -> Program:
    """A program whose one rule, `search`, has this premise and a bare `merge` that is never run."""
    source = Source("<premise>", premise)
    parsed = parse_premise(source)
    rule = ast.Rule(parsed.span, ast.Name(parsed.span, "search"), parsed, ast.Merge(parsed.span, ()))
    return resolve((ast.File(source, (rule,), ()),), [])


def _usable(name: str, written: str) -> Path:
    """The file behind a `use`. A stranger's rules must not open a device, or have a secret quoted."""
    if written.replace("\\", "/").startswith("//"):
        raise RuledslError("it is a network path", hint="copy the file, or mount its folder")
    path = locate(name)
    if not path.is_file():
        raise RuledslError("no such file", hint="a path is relative to the file that has the `use`")
    if path.resolve().suffix.lower() != ".rules":
        raise RuledslError("it is not a .rules file", hint="only files whose names end in .rules can be used")
    return path


def _gather(
    source: Source,
    users: dict[Path, str],
    loaded: dict[Path, ast.File],
    diagnostics: list[Diagnostic],
    read: Reader,
    parse: Parser,
) -> None:
    file, found = parse(source)
    diagnostics += found
    here = locate(source.name).resolve()
    users = {**users, here: source.name}
    for use in _statements((file,), ast.Use):
        name, span = used_name(use), use.target.span
        try:
            path = _usable(name, use.target.text)
            if path.resolve() in users:
                ring = list(users.values())[list(users).index(path.resolve()) :]
                message = f"files use each other in a cycle: {' -> '.join([*ring, name])}"
                diagnostics.append(
                    Diagnostic("import-cycle", message, span, "move what they share to a new file")
                )
            elif len(users) > limits.NESTING:
                raise LimitError(
                    f"`use` nests more than {limits.NESTING} deep", hint="use the files directly"
                )
            elif path.resolve() not in loaded:
                _gather(read(name), users, loaded, diagnostics, read, parse)
        except RuledslError as error:
            diagnostics.append(
                Diagnostic("missing-import", f"cannot use `{name}`: {error.message}", span, error.hint)
            )
        except OSError as error:
            message = f"cannot use this file: {error.strerror}"
            diagnostics.append(Diagnostic("missing-import", message, span, "check the path"))
    loaded[here] = file


def _statements(files: tuple[ast.File, ...], kind: type[ast.T]) -> Iterator[ast.T]:
    return (statement for file in files for statement in file.statements if isinstance(statement, kind))


def _by_name(definitions: Iterator[Definition], diagnostics: list[Diagnostic]) -> dict[str, Definition]:
    table: dict[str, Definition] = {}
    for definition in definitions:
        first = table.setdefault(definition.name.text, definition)
        if first is not definition:
            code = "duplicate-rule" if isinstance(first, ast.Rule) else "duplicate-let"
            message = f"`{first.name.text}` is already defined at {first.span.source.name}:{first.span.line}"
            diagnostics.append(
                Diagnostic(code, message, definition.name.span, "rename or remove one of them")
            )
    return table


def resolve(files: tuple[ast.File, ...], diagnostics: list[Diagnostic]) -> Program:
    lets = _by_name(_statements(files, ast.Let), diagnostics)
    rules = _by_name(_statements(files, ast.Rule), diagnostics)
    loaded = Program(files, (), tuple(diagnostics))
    expanded: dict[str, ast.Choice] = {}
    budget, typos = limits.RULE_VALUES, 0

    def expand(choice: ast.Choice) -> ast.Choice:
        nonlocal budget, typos
        values: list[ast.Word | ast.Regex | ast.Ref] = []
        for value in choice:
            if not isinstance(value, ast.Ref):
                values.append(value)
            elif value.name in lets and budget >= 0:
                words = expanded.get(value.name, ())
                budget -= len(words)
                if budget < 0:
                    message = f"`$names` stand for more than {limits.RULE_VALUES:,} values in all"
                    hint = "use the longest lists in fewer places"
                    diagnostics.append(Diagnostic("too-complex", message, value.span, hint))
                elif len(choice) == 1:
                    return words
                values += words
            elif value.name not in lets and not loaded.may_lack(value.name):
                typos += 1
                advice = f"define it: let {value.name} = word | word"
                known = lets if typos <= limits.DIAGNOSTICS else ()
                diagnostics.append(unknown("unknown-let", "name", value.name, value.span, known, advice))
        return tuple(dict.fromkeys(values))

    needs = {
        name: [ref.name for ref in ast.find(let, ast.Ref) if ref.name in lets] for name, let in lets.items()
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        ring, order = error.args[1], list(lets)
        message = f"names are defined by each other: {' -> '.join(ring)}"
        diagnostics.append(
            Diagnostic("let-cycle", message, lets[ring[0]].name.span, "list the words instead")
        )
    for name in order:
        expanded[name] = expand(lets[name].values)
    resolved = tuple(ast.rewrite_choices(rule, expand) for rule in rules.values())
    return Program(files, resolved, tuple(diagnostics))
