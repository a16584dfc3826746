import json
import random
import subprocess
import sys

import pytest

import ruledsl
from ruledsl.compiler.loading import bundled
from ruledsl.compiler.silencing import Silences
from ruledsl.syntax import formatter
from ruledsl.syntax.parser import parse_file, tokenize
from ruledsl.syntax.source import Source
from tests.random_rules import Writer

MESSY = "rule  svo :path nsubj\n  dobj->extract"
TIDY = "rule svo: path nsubj dobj -> extract\n"
STANDARD = """\
# Heading

use "std:paper"  # beside
labels {sb, oa}
let $long = aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa | bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
    | cccccccccccccccc


rule a priority -1 overrides b, c: path only {nsubj, >amod[pos=ADJ]} within 3 -> extract
rule b: v >neg _ and v >conj{1,3} w[Number[psor]!=Sing | "#"] -> drop w
    # example "Put aside." gives nothing

rule c:
    s <nsubj v (>prep >pobj | >dobj)+ o and v >(aux | /aux.*/i)? x
    # Why not.
    unless (v >advmod a where a before v)  # beside
    and o >det _
    -> extract (phrase(s without relcl), v.lemma "to", o)
    example "A sentence that is long enough for its triples not to fit on the same line as it does."
        gives ("a", "b", "c"), ("d", "e", "f")
# The end.
"""


def content(text):
    file, mistakes = parse_file(Source("x", text))
    assert not mistakes
    return file.statements, [comment.text.rstrip() for comment in file.comments]


def test_the_standard_layout():
    assert ruledsl.format_rules(STANDARD) == STANDARD
    loose = (
        STANDARD.replace("(", " ( ")
        .replace(", ", " , ")
        .replace("\n    ->", "->")
        .replace("\n\n\n", "\n" * 6)
    )
    assert ruledsl.format_rules(f"\n\n{loose}\n\n") == STANDARD
    assert ruledsl.format_rules(" \n") == ""


@pytest.mark.parametrize("seed", range(40))
def test_any_layout_keeps_meaning_and_settles(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(formatter, "WIDTH", rng.choice([30, 60, 110]))
    writer = Writer(rng, adjacent=True)
    rules = [f"rule r{i}: {writer.body(kind)}" for i, kind in enumerate(["extract", "link", "merge"])]
    plain = "\n".join([*rules, STANDARD])
    comments = ["# a\n", "\n  #b # c \n", "\n\n# d\n\n#\n"] * rng.randint(0, 1)
    gaps = [" "] * rng.choice([5, 50]) + ["\t", "\n", "\n\n\n\n", *comments]
    text = "".join(rng.choice(gaps) + span.text for _, span in tokenize(Source("x", plain))) + rng.choice(
        gaps
    )
    once = ruledsl.format_rules(text)
    assert content(once) == content(text)
    assert ruledsl.format_rules(once) == once
    assert all(line == line.rstrip() for line in once.splitlines())
    if formatter.WIDTH == 110 and not comments:
        assert max(map(len, once.splitlines())) <= 110


@pytest.mark.parametrize("name", bundled())
def test_bundled_files_settle(name):
    once = ruledsl.fmt(name, write=False)[0].after
    assert ruledsl.format_rules(once) == once


def test_silencing_comments_keep_their_rules():
    ignore = "# ruledsl: ignore[x]"
    text = f"{ignore}\n{MESSY} {MESSY} {ignore}\n{ignore}\n\n{MESSY}\n  {ignore}\n{MESSY}"
    text = "".join(f"{part}r{i}" for i, part in enumerate(text.split("svo")))[:-2]
    for program in (ruledsl.loads(each).program for each in (text, ruledsl.format_rules(text))):
        assert [Silences(program).covers("x", rule.span) for rule in program.rules] == [
            True,
            True,
            False,
            True,
        ]


def test_a_change_of_meaning_is_refused(cli, write, monkeypatch):
    monkeypatch.setattr(formatter, "_file_lines", lambda file: [TIDY.replace("dobj", "attr")])
    path = write("a.rules", MESSY)
    assert cli("fmt", path).status == 2
    assert path.read_text() == MESSY


def test_check_diff_and_write(cli, write):
    path, tidy, broken = write("a.rules", MESSY), write("b/b.rules", TIDY), write("0.rules", "rule x")
    assert cli("fmt", "--check", path, tidy)[:2] == (1, f"Would format {path}\n1 file already formatted.\n")
    assert f"\\ No newline at end of file\n+{TIDY}" in cli("fmt", "--diff", path).out
    assert json.loads(cli("fmt", "--check", path, "--format", "json").out)[0]["changed"]
    assert path.read_text() == MESSY
    outcome = cli("fmt", path.parent)
    assert (outcome.status, path.read_text(), broken.read_text()) == (2, TIDY, "rule x")
    assert "0.rules:1:" in outcome.err
    assert cli("fmt", "--check", path).status == 0


def test_line_endings_and_the_byte_order_mark_stay(write):
    path = write("a.rules", "\ufeff# é\r\n" + MESSY.replace("\n", "\r\n"))
    ruledsl.fmt(path)
    assert path.read_bytes().decode() == "\ufeff# é\r\n" + TIDY.replace("\n", "\r\n")


def test_standard_input(cli):
    assert cli("fmt", "-", stdin=MESSY) == (0, TIDY, "")
    assert cli("fmt", "-", "--check", stdin=MESSY).status == 1
    assert cli("fmt", "-", stdin="rule x")[:2] == (2, "")


def test_no_heavy_import(write):
    code = "import sys; from ruledsl.cli.app import run; run(sys.argv[1:])"
    code += "; print({'numpy', 'polars'} & {*sys.modules})"
    command = [sys.executable, "-c", code, "fmt", write("a.rules", MESSY)]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("set()\n")
