"""A sentence in which the rules pass a limit is named, or left out and counted."""

import pickle
import re

import pytest

import ruledsl
from ruledsl import limits
from ruledsl.corpus.skipping import Invalid
from ruledsl.engine.matching.budget import SentenceTooLarge
from ruledsl.errors import LimitError, RuledslWarning
from ruledsl.sharding import workers
from tests.parses import conllu

PREMISE = "v >dep a and v >dep b"
RULE = f"rule pairs: {PREMISE} -> extract (a, phrase(v), b)"
LARGE = "v/0/ROOT" + " w/1/dep" * 70
SENTENCES = [LARGE if i in (2, 3, 9) else f"v/0/ROOT a{i}/1/dep b/1/dep" for i in range(1, 10)]
KEPT = ["1", "4", "5", "6", "7", "8"]
LIMITS = ["MATCHES_PER_SENTENCE", "SLOT_WORDS", "ROWS_AT_ONCE"]


@pytest.fixture
def path(write):
    return write("x.conllu", conllu(*(f"# triple = a | v | b\n{each}" for each in SENTENCES)))


@pytest.fixture(params=LIMITS)
def lowered(request, monkeypatch):
    monkeypatch.setattr(limits, request.param, 1_000)


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_other_sentences_keep_their_triples(path, lowered, jobs):
    ruleset, corpus = ruledsl.loads(RULE).ruleset, ruledsl.read(path)
    with workers(jobs), pytest.warns(RuledslWarning, match=r"skipped 9 .*x\.conllu: .* in sentence 2$"):
        found = [t for part in ruleset.extract_all([corpus] * 3, Invalid(True)) for t in part.texts()]
    pairs = [(i, pair) for i in KEPT for pair in ((f"a{i}", "b"), ("b", f"a{i}"))]
    assert found == [(a, f"v a{i} b", b) for i, (a, b) in pairs] * 3


def test_without_skipping_the_error_names_the_sentence_and_the_flag(path, lowered):
    with pytest.raises(LimitError, match=r"(?s)x\.conllu: .* in sentence 2\n.*--skip-invalid"):
        list(ruledsl.loads(RULE).ruleset.extract_all([ruledsl.read(path)], Invalid(False)))


def test_a_search_that_stops_early_still_warns(path, monkeypatch):
    monkeypatch.setattr(limits, "MATCHES_PER_SENTENCE", 1_000)
    outcomes = ruledsl.loads(RULE).ruleset.outcomes("pairs", [ruledsl.read(path)], Invalid(True))
    assert [len(next(outcomes).matches) for _ in range(2)] == [2, 2]
    with pytest.warns(RuledslWarning, match="skipped 2 "):
        outcomes.close()


def test_the_error_can_come_from_another_process(path):
    error = pickle.loads(pickle.dumps(SentenceTooLarge.at(ruledsl.read(path), 2, "too many", "use fewer")))
    assert error.sentence == 2
    assert "too many in sentence 3" in str(error)


@pytest.mark.parametrize("limit", ["MATCHES_PER_SENTENCE", "SLOT_WORDS"])
@pytest.mark.parametrize("command", ["evaluate", "significance", "select"])
def test_scoring_names_the_sentence(cli, write, path, command, limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1_000)
    rules = write("x.rules", f"{RULE}\nrule one: v >dep a -> extract (a, v, a)")
    status, _, err = cli(command, rules, path)
    assert status == 2
    assert re.search(r"x\.conllu: .* in sentence 2\n", err)
    assert "--skip-invalid" not in err


@pytest.mark.parametrize("command", ["extract", "extract --jobs 2", "search"])
def test_commands_leave_out_and_count(cli, write, path, command, monkeypatch):
    monkeypatch.setattr(limits, "MATCHES_PER_SENTENCE", 1_000)
    arguments = [*command.split(), PREMISE if command == "search" else write("x.rules", RULE), path]
    status, _, err = cli(*arguments)
    assert status == 2
    assert "in sentence 2" in err and "--skip-invalid" in err
    status, out, err = cli(*arguments, "--skip-invalid")
    assert status == 0
    assert "skipped 3 invalid sentences" in err
    assert all(f"a{i}" in out for i in KEPT)


def test_every_sentence_may_be_left_out(write, monkeypatch):
    monkeypatch.setattr(limits, "MATCHES_PER_SENTENCE", 1_000)
    path = write("x.conllu", conllu(LARGE))
    with pytest.warns(RuledslWarning, match="skipped 1 "):
        assert ruledsl.loads(RULE).extract(path, skip_invalid=True).to_polars().is_empty()
    with pytest.warns(RuledslWarning, match="skipped 1 "):
        assert ruledsl.search(PREMISE, path, skip_invalid=True).to_polars().is_empty()
