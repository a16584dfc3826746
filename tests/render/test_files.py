"""A report never takes the place of an input, and a bad name is refused before any corpus is read."""

import pytest

import ruledsl
from ruledsl import RuledslError

RULE = "rule a: path <nsubj >dobj -> extract\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate std:paper in.html",
        "evaluate in.html bad.conllu",
        "evaluate uses.rules bad.conllu",
        "evaluate std:paper link.conllu",
        "evaluate --extractions in.html bad.conllu",
        "significance std:paper bad.conllu --subsets in.html",
        "significance --ratios in.html",
        "select std:paper in.html",
    ],
)
def test_an_input_is_not_replaced(cli, write, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    given = write("in.html", RULE)
    write("bad.conllu", "1\tbroken\n")
    write("uses.rules", 'use "used.rules"\n')
    (tmp_path / "used.rules").hardlink_to(given)
    (tmp_path / "link.conllu").symlink_to(given)
    status, out, err = cli(*arguments.split(), "--report", given)
    assert (status, out, given.read_text()) == (2, "", RULE)
    assert "also an input" in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--report absent/out.html", "no such file or directory"),
        ("--report .", "this is a folder"),
        ("--report other.conllu", "not a web page"),
        ("--report out.html -o ./out.html", "the same file"),
        ("--report out.html --metric f2", "f2"),
    ],
)
def test_mistakes_are_refused_before_reading(cli, write, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    write("other.conllu", "# precious\n")
    status, _, err = cli("select", "std:paper", write("bad.conllu", "1\tbroken\n"), *options.split())
    assert status == 2 and message in err


def test_a_failed_run_leaves_the_old_page(write, tmp_path):
    page = write("out.html", "old")
    with pytest.raises(RuledslError):
        ruledsl.Report(page).evaluate("std:paper", write("bad.conllu", "1\tbroken\n"))
    assert page.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.conllu", "out.html"]


def test_a_page_may_lie_in_the_folder_that_is_scored(write, examples, tmp_path):
    gold = write("a.conllu", (examples / "health.conllu").read_bytes())
    page = write("out.html", "old")
    assert ruledsl.Report(page).evaluate("std:paper", tmp_path).gold == 100
    assert page.read_text("utf-8").startswith("<!DOCTYPE html>")
    with pytest.raises(RuledslError, match="also an input"):
        ruledsl.Report(gold).evaluate("std:paper", ruledsl.read_gold(gold))
