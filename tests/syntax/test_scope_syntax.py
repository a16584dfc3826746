import pytest

from ruledsl.syntax.formatter import format_source
from ruledsl.syntax.source import Source
from tests.compiler.helpers import diagnose, found, mended

RULE = "\nrule r: path nsubj dobj -> extract\n"


@pytest.mark.parametrize(
    "text",
    [
        *(line + RULE for line in ("scheme: spacy", "language = en", "scheme spacy, ud", "scheme spacy ud")),
        *(line + RULE for line in ("schema spacy", "Language en", "scheme spcy")),
        "rule r fixd: path nn -> merge",
    ],
)
def test_the_fix_mends_it(text):
    [error] = diagnose(text)
    assert diagnose(mended(error)) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("scheme" + RULE, "ends too soon"),
        ("rule r: fixed s <nsubj v -> drop v", "before the colon"),
        ("rule r: s <nsubj v -> drop v fixed", "before the colon"),
        ("rule r fixed true: path nn -> merge", "takes no value"),
    ],
)
def test_a_mistake_is_named(text, words):
    [error] = diagnose(text)
    assert words in error.message


def test_checking_goes_on_at_a_scheme():
    assert found("rule r: path nn ->\nscheme penn" + RULE) == [("syntax", "->"), ("bad-scope", "penn")]


def test_layout_and_use_as_names():
    text = "scheme spacy|ud language  en rule fixed  fixed :scheme >fixed language->drop scheme"
    assert format_source(Source("<rules>", text)) == (
        "scheme spacy | ud\nlanguage en\nrule fixed fixed: scheme >fixed language -> drop scheme\n"
    )
