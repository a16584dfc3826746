"""A `use` with a `*` loads the one file that suits the corpus."""

import pytest

import ruledsl

TREE = "1\tA\ta\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\tb\tb\tVERB\t_\t_\t0\troot\t_\t_\n\n"
RULE = 'use "say-*.rules"\nrule r: s <nsubj v -> extract (s, v, said(v))\n'


@pytest.fixture
def folder(tmp_path):
    for name, scope in {"de": "language de", "fr": "language fr", "other": ""}.items():
        (tmp_path / f"say-{name}.rules").write_text(f'{scope}\ndef said(v) = "{name}"\n')
    (tmp_path / "main.rules").write_text(RULE)
    (tmp_path / "a.conllu").write_text(TREE)
    return tmp_path


def test_one_loaded_set_serves_each_language(folder):
    rules = ruledsl.load(folder / "main.rules")
    found = [rules.extract(folder / "a.conllu", language=code).tuples() for code in ("fr", "it", "de", None)]
    assert found == [[("A", "b", name)] for name in ("fr", "other", "de", "other")]


def test_a_corpus_that_no_variant_suits_is_refused(folder):
    (folder / "say-other.rules").unlink()
    with pytest.raises(ruledsl.RuledslError, match="out-of-scope"):
        ruledsl.load(folder / "main.rules").extract(folder / "a.conllu", language="it")


def test_the_names_of_a_variant_stop_at_a_bundled_file():
    assert ruledsl.loads('use "std:facts"\nrule r: a >subject b -> extract (a, a, b)')
    with pytest.raises(ruledsl.RuledslError, match="narrowed"):
        ruledsl.loads('use "std:facts"\nrule r: a[is narrowed] -> extract (a, a, a)')


def test_variants_may_not_differ_in_their_rules(folder):
    with (folder / "say-fr.rules").open("a") as file:
        file.write("rule extra: path nsubj -> extract\n")
    with pytest.raises(ruledsl.RuledslError, match="`extra` is in only some"):
        ruledsl.load(folder / "main.rules").extract(folder / "a.conllu", language="fr")


def test_a_pattern_with_no_file_is_reported(folder):
    (folder / "main.rules").write_text(RULE.replace("say", "tell"))
    assert [each.code for each in ruledsl.check(folder / "main.rules")] == ["missing-import"]
