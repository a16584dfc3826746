import doctest

import pytest

from ruledsl.syntax import labels, schemes, spelling


@pytest.mark.parametrize("module", [labels, schemes, spelling])
def test_docstring_examples(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


def test_meanings():
    assert schemes.meaning("obj") == schemes.meaning("dobj")
    assert "a kind of `obl`" in schemes.meaning("obl:dose")
    assert schemes.meaning("nsbuj") is None


@pytest.mark.parametrize(
    ("name", "scheme", "tags"),
    [
        pytest.param("en_core_web_sm", schemes.SPACY, schemes.PENN, marks=pytest.mark.model),
        pytest.param(
            "de_core_news_sm", schemes.TIGER, schemes.STTS, marks=pytest.mark.model("de_core_news_sm")
        ),
    ],
)
def test_all_that_a_model_gives_is_known(name, scheme, tags):
    import spacy.util

    given = spacy.util.get_model_meta(spacy.util.get_package_path(name))["labels"]
    assert [label for label in given["parser"] if scheme not in schemes.schemes_of(label)] == []
    assert set(given["tagger"]) <= tags | {"_SP"}
    assert set(given["ner"]) <= schemes.ENTITIES
