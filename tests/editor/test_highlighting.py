import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Error, Keyword

from ruledsl.compiler.loading import bundled, read_source
from ruledsl.editor import lexer
from ruledsl.syntax import ast
from ruledsl.syntax.keywords import keywords
from ruledsl.syntax.parser import parse_file, tokenize

ROOT = Path(__file__).parents[2]
AWKWARD = Path(__file__).with_name("awkward.rules")
KEYWORDS = set(keywords())


def lexed(text):
    return list(lexer.RuledslLexer().get_tokens_unprocessed(text))


def test_pygments_finds_the_lexer():
    assert isinstance(get_lexer_by_name("ruledsl"), lexer.RuledslLexer)
    assert isinstance(get_lexer_for_filename("my.rules"), lexer.RuledslLexer)


@pytest.mark.parametrize("name", [*bundled(), AWKWARD], ids=lambda name: Path(name).name)
def test_the_lexer_reads_as_the_parser_does(name):
    source = read_source(name)
    tokens = lexed(source.text)
    assert [text for _, kind, text in tokens if kind is Error] == []

    def starts(family):
        return {start for start, kind, _ in tokens if kind in family}

    named = (
        (terminal.removeprefix("ONE_"), span) for terminal, span in tokenize(source) if terminal != "WORD"
    )
    words = (span for terminal, span in named if terminal.lower() == span.text in KEYWORDS)
    assert starts(Keyword) == {span.start for span in words}
    statements = parse_file(source)[0].statements
    labels = [word for edge in ast.find(statements, ast.Edge) for word in ast.find(edge.labels, ast.Word)]
    assert starts(lexer.LABEL) >= {word.span.start for word in labels if word.span.text == word.text}
    assert starts(lexer.NODE) >= {node.span.start for node in ast.find(statements, ast.Node)}
    compared = [name for each in ast.find(statements, ast.Comparison) for name in each.attributes]
    for each in ast.find(statements, ast.Assignment):
        compared += [each.attribute, *(each.value[1:] if isinstance(each.value, tuple) else ())]
    assert starts(lexer.ATTRIBUTE) == {
        each.span.start for each in [*ast.find(statements, ast.ValueTest), *compared]
    }
    assert starts(lexer.TEST) == {
        name.span.start for test in ast.find(statements, ast.Is) for name in test.names
    }
    assert starts(lexer.SLOT) == {call.span.start for call in ast.find(statements, ast.SlotCall)}


def test_the_lexer_has_every_keyword_of_the_grammar():
    found = {text for _, kind, text in lexed(AWKWARD.read_text("utf-8")) if kind in Keyword}
    assert found == KEYWORDS


def test_the_textmate_grammar_is_current():
    script = runpy.run_path(ROOT / "editors/vscode/make_grammar.py")
    assert script["TARGET"].read_text("utf-8") == script["grammar"](), "run editors/vscode/make_grammar.py"


@given(st.lists(st.sampled_from([*sorted(KEYWORDS), *'a$"/\\[](){}|=>:.#😀 \n', "->"])))
def test_the_lexer_keeps_any_text(pieces):
    text = "".join(pieces)
    assert "".join(piece for *_, piece in lexed(text)) == text
