import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from ruledsl.compiler.loading import parse_source, read_source
from ruledsl.files import read_cached, whole_file, write_cached
from ruledsl.syntax.grammar import lark_parser
from ruledsl.syntax.parser import parse_file
from ruledsl.syntax.source import Source
from tests.parses import conllu

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices")

PATTERNS = '{"p": [[{"RIGHT_ID": "v", "RIGHT_ATTRS": {}}, %s]]}' % (  # noqa: UP031
    '{"LEFT_ID": "v", "REL_OP": ">", "RIGHT_ID": "s", "RIGHT_ATTRS": {"DEP": "nsubj"}}'
)
# Each command line, with the file that it writes.
WRITERS = [
    ("extract a.rules a.conllu -o {}", "out.tsv"),
    ("extract a.rules a.conllu -o {}", "out.parquet"),
    ("parse a.conllu -o {}", "out.conllu"),
    ("select a.rules g.conllu -o {}", "out.rules"),
    ("suggest a.rules g.conllu -o {}", "out.rules"),
    ("import p.json -o {}", "out.rules"),
    ("learn a.conllu --ontology o.ttl -o {}", "out.ttl"),
    ("evaluate a.rules a.conllu --report {}", "out.html"),
]


@pytest.fixture(autouse=True)
def _inputs(here, write, examples):
    write("p.json", PATTERNS)
    write("o.ttl", (examples / "megaline" / "ontology.ttl").read_bytes())
    claims = (
        f"# triple = s{i} | v | o\ns{i}/2/nsubj v/0/ROOT o/2/{label}"
        for i, label in enumerate(["dobj", "attr"] * 10)
    )
    write("g.conllu", conllu(*claims))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("line", "name"), [*WRITERS, ("fmt {}", "out.rules")])
def test_a_full_disk_leaves_the_old_file(child, here, write, line, name):
    write(name, "rule   old: path nsubj dobj -> extract")
    before = contents(here)
    done = child(line.format(name), FSIZE=10)
    assert done.returncode == 2
    assert f"{name}: file too large" in done.stderr
    assert contents(here) == before


@pytest.mark.parametrize("line", ["extract a.rules a.conllu", "check a.rules", "import p.json"])
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_standard_output(child, line, unbuffered):
    with Path("/dev/full").open("wb") as full:
        done = child(line, {"PYTHONUNBUFFERED": unbuffered}, stdout=full)
    assert done.returncode == 2
    assert "standard output: no space left" in done.stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("form", ["tsv", "csv", "jsonl", "ttl", "parquet"])
def test_a_pipe_that_is_closed_from_the_start_ends_quietly(child, form, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = child(
            f"extract a.rules a.conllu --format {form}", {"PYTHONUNBUFFERED": unbuffered}, stdout=pipe
        )
    assert (done.returncode, done.stderr) == (1, "")


def test_a_kill_during_a_write_leaves_nothing(here):
    before = contents(here)
    code = (
        "import os, ruledsl.files\n"
        "with ruledsl.files.whole_file('a.rules') as out:\n"
        "    out.write(bytes(100_000)); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False, timeout=60).returncode == -9
    assert contents(here) == before


@pytest.mark.parametrize("unnamed", [True, False])
def test_a_replaced_file_keeps_its_mode_and_links(here, monkeypatch, unnamed):
    if not unnamed:
        monkeypatch.delattr(os, "O_TMPFILE")
    Path("a.rules").chmod(0o600)
    Path("link").symlink_to("a.rules")
    names = set(here.iterdir())
    with whole_file("link") as stream:
        stream.write(b"new")
    assert (Path("a.rules").read_text(), Path("a.rules").stat().st_mode & 0o777) == ("new", 0o600)
    assert set(here.iterdir()) == names


def test_a_log_behind_dev_stdout_is_not_replaced(child, write):
    with write("log", "earlier\n").open("ab") as log:
        child("extract a.rules a.conllu -o /dev/stdout", stdout=log)
    assert Path("log").read_text().startswith("earlier\nsubject")


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(("line", "name"), WRITERS)
def test_no_link_lets_an_output_replace_an_input(cli, here, line, name, link):
    for given in (word for word in line.split() if Path(word).is_file()):
        Path(name).unlink(missing_ok=True)
        link(given, name)
        before = contents(here)
        status, _, err = cli(*line.format(name).split())
        assert (status, "also an input" in err, contents(here)) == (2, True, before)


@pytest.mark.parametrize(
    "line",
    [
        "extract a.rules folder -o a.conllu",
        "parse folder -o a.conllu",
        "select a.rules folder -o a.conllu",
        "suggest a.rules folder -o a.conllu",
        "extract user.rules a.conllu -o a.rules",
        "select user.rules g.conllu -o a.rules",
        "suggest user.rules g.conllu -o a.rules",
        "extract a.rules - -o a.conllu",
        "parse - -o a.conllu",
        "import - -o a.conllu",
    ],
)
def test_inputs_that_are_not_named_are_spared(cli, here, write, line):
    write("user.rules", 'use "a.rules"')
    Path("folder").mkdir()
    Path("folder/link.conllu").symlink_to("../a.conllu")
    saved = os.dup(0)
    try:
        with Path("a.conllu").open("rb") as given:
            os.dup2(given.fileno(), 0)
        status, _, err = cli(*line.split())
    finally:
        os.dup2(saved, 0)
        os.close(saved)
    assert (status, "also an input" in err) == (2, True)


class Planted:
    def __reduce__(self):
        return os.mkdir, ("planted",)


@pytest.mark.parametrize("damage", ["flip", "cut", "code", "folder", "no folder"])
def test_the_grammars_cache_is_never_trusted(here, monkeypatch, damage):
    monkeypatch.setenv("RULEDSL_CACHE", str(here / ("a.rules/cache" if damage == "no folder" else "cache")))
    text, path = Path("a.rules").read_text(), here / "cache" / "grammar.tables"
    tree = lark_parser.__wrapped__().parse(text, "file")
    if damage == "flip":
        path.write_bytes(path.read_bytes().replace(b"extract", b"extrabt"))
    elif damage == "cut":
        path.write_bytes(path.read_bytes()[:-500])
    elif damage == "code":
        write_cached(path, read_cached(path).partition(b"\x80\x05")[0] + pickle.dumps(Planted()))
    elif damage == "folder":
        path.unlink()
        path.mkdir()
    assert lark_parser.__wrapped__().parse(text, "file") == tree
    assert not Path("planted").exists()


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}])
def test_results_are_utf8_in_any_locale(child, write, env):
    write("b.conllu", conllu("# triple = α | b | γ\nα/2/nsubj b/0/ROOT β/2/dobj"))
    done = child("evaluate a.rules b.conllu --errors", env)
    assert "α | b | β" in done.stdout
    assert "is not in its sentence" in done.stderr


@pytest.mark.parametrize("damage", ["none", "code", "other text"])
def test_a_bundled_files_cached_tree_is_the_parsed_one(here, monkeypatch, damage):
    monkeypatch.setenv("RULEDSL_CACHE", str(here / "cache"))
    source, path = read_source("std:paper"), here / "cache" / "paper.tree"
    parse_source(Source(source.name, "let $a = b") if damage == "other text" else source)
    if damage == "code":
        write_cached(path, read_cached(path)[:64] + pickle.dumps(Planted()))
    file, expected = parse_source(source)[0], parse_file(source)[0]
    assert (file.statements, file.comments) == (expected.statements, expected.comments)
    assert [each.span.text for each in file.statements] == [each.span.text for each in expected.statements]
    assert not Path("planted").exists()
