"""`--language` gives parsed input its language."""

import pytest

import ruledsl
from tests.parses import conllu

RULES = "language de\nrule r: path nsubj obj -> extract"


@pytest.fixture
def treebank(tmp_path):
    path = tmp_path / "de.conllu"
    path.write_text(conllu("Zink/2/nsubj heilt/0/root Wunden/2/obj"), encoding="utf-8")
    return path


def test_a_file_takes_the_given_language(treebank):
    assert ruledsl.read(treebank).language is None
    assert ruledsl.read(treebank, treebank, language="DE-at").language == "de"
    assert len(ruledsl.loads(RULES).extract(treebank, language="de")) == 1
    with pytest.raises(ruledsl.RuledslError, match="these rules are for `de`"):
        ruledsl.loads(RULES).extract(ruledsl.read(treebank), language="es")


def test_a_wrong_language_is_refused(treebank):
    with pytest.raises(ruledsl.RuledslError, match="not a language code"):
        ruledsl.read(treebank, language="German")
    corpus = ruledsl.read(treebank)
    corpus.parser = "en_core_web_sm 3.8.0"
    with pytest.raises(ruledsl.RuledslError, match="was parsed as `en`"):
        ruledsl.read(corpus, language="de")
