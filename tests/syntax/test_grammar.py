import logging
import re

import pytest
from lark import Lark, logger
from lark.lexer import PatternStr

from ruledsl.files import package_folder
from ruledsl.syntax.formatter import format_source
from ruledsl.syntax.grammar import lark_parser
from ruledsl.syntax.keywords import keywords
from ruledsl.syntax.parser import parse_file
from ruledsl.syntax.source import Source

GRAMMAR = package_folder("grammar").joinpath("rules.lark").read_text("utf-8")
# `zz` stands in each place where a name, a label or a value can.
PLACES = """
labels {zz, a, zz}
let $zz = zz | a | zz
let $a = (zz | $zz)
let $b = zz
rule zz: path zz -> merge
rule zz priority 1 overrides zz, zz quality zz: path a zz zz+ (zz | a zz) >zz <(zz | a) zz within 3 -> extract
rule a overrides zz: path with zz a zz[pos=zz] zz -> extract
rule a quality zz priority 2: path only {zz, >zz, (zz | zz), zz} -> merge
rule a: zz -> drop zz
rule a: zz >zz zz <zz zz[lemma=zz] >(zz | zz) zz >a+ zz >a{2} zz >a[pos=X] zz (>zz | >a) zz -> drop zz
rule a: a[lemma=zz | zz, form!=(zz | zz), Number[zz]=zz] >$zz zz >/a/ zz >"a" zz >@next zz -> merge (zz, zz)
rule a: zz >a b and zz >a zz unless zz >zz zz maybe zz <a zz -> drop a
rule a: a where zz before zz and zz after zz -> link zz >zz zz
rule a: a maybe (zz >a zz unless (zz >a zz) where zz before zz) -> link zz <zz zz
rule a: a -> extract (zz, zz zz.lemma zz "a" zz, zz phrase(zz) zz)
rule a: a -> extract (a, a, phrase(zz along zz with zz | zz without (zz) except zz, zz))
rule a: a -> drop zz example "a" gives nothing
"""
NEWER = ("def", "private", "is", "has", "not", "as", "scheme", "language", "fixed")


def conflicts(grammar, caplog):
    caplog.clear()
    with caplog.at_level(logging.WARNING, logger.name):
        Lark(grammar, parser="lalr", start=["file", "search"], debug=True)
    return [each for each in caplog.messages if "conflict" in each]


def test_the_grammar_has_no_conflicts(caplog):
    assert conflicts(GRAMMAR, caplog) == []
    assert conflicts(GRAMMAR.replace("slot: _item+", "slot: _item | slot slot"), caplog)


def test_the_keyword_table_has_the_keywords_of_the_grammar():
    fixed = (each.pattern.value for each in lark_parser().terminals if isinstance(each.pattern, PatternStr))
    assert sorted(keywords()) == sorted(filter(str.isalpha, fixed))


def parsed(text):
    file, mistakes = parse_file(Source("<rules>", text))
    return repr(file.statements), len(mistakes)


@pytest.mark.parametrize("word", [*NEWER, *(f"{word}_x" for word in NEWER), "use", "rule", "let", "example"])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_keyword_can_be_any_name_label_or_value(word, gap):
    plain = PLACES.replace(" ", gap)
    text, expected = plain.replace("zz", word), parsed(plain)[0].replace("zz", word)
    assert parsed(text) == (expected, 0)
    assert parsed(format_source(Source("<rules>", text))) == (expected, 0)


@pytest.mark.parametrize("word", NEWER)
def test_such_names_do_not_mislead_recovery(word):
    text = re.sub(r"(:|and|unless|where|\(zz,) ", r"\1\n    ", PLACES).replace("zz", word)
    assert parsed(f"rule broken: >\n{text}") == (parsed(text)[0], 1)
