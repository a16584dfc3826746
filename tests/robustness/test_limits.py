import gzip
import re
from pathlib import Path

import pytest

import ruledsl
from ruledsl import limits
from ruledsl.engine.ruleset import RuleSet
from ruledsl.errors import LimitError
from tests.parses import conllu


def chain(words):
    return conllu(" ".join(f"w/{i}/dep" for i in range(words)))


def star(words):
    return conllu("v/0/ROOT" + " w/1/dep" * words)


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| .+ \| ([\d,]+) \| .+ \| `(\w+)` \|$", page)
    stated = sorted((name, int(value.replace(",", ""))) for value, name in rows)
    assert stated == sorted(item for item in vars(limits).items() if item[0].isupper())


PAST = {
    "rule file": ("check x", lambda: "#" * (limits.RULE_FILE_BYTES + 1), "at most 1,000,000 bytes"),
    "endless rule file": ("check /dev/zero", str, "at most 1,000,000 bytes"),
    "nesting": ("extract x a.conllu", lambda: "rule a: path " + "(" * 100_000, "nest more than 20"),
    "sentence": ("extract a.rules x", lambda: chain(10_001), "x:1: this sentence has more than 10,000"),
    "matches": ("extract pairs.rules x", lambda: star(9_999), "`pairs` passes the limit of 2,000,000"),
    "phrases": (
        "extract phrases.rules x",
        lambda: star(9_999),
        "4,000,000 words into one slot in sentence 1",
    ),
    "deep phrases": ("extract phrases.rules x", lambda: chain(10_000), "4,000,000 words into one slot"),
    "merged nodes": ("extract merged.rules x", lambda: star(5_000)[:-1] + tail(), "words into one slot"),
    "many rules": ("extract many.rules x", lambda: star(1_900), "30,000,000 partial matches or slot words"),
    "subsets": (
        "significance x a.conllu --subsets all",
        lambda: "".join(f"rule r{i}: path nsubj dobj -> extract\n" for i in range(40)),
        "2^40 subsets",
    ),
    "gzip": ("extract a.rules x", lambda: gzip.compress(b"\n" * 20_000_000) * 200, "more than 200 times"),
}


def tail():
    return "".join(f"{i}\tw\tw\tX\t_\t_\t1\tconj\t_\t_\n" for i in range(5_002, 10_000))


@pytest.mark.parametrize("name", PAST)
def test_passing_a_limit_is_refused_within_the_memory_cap(child, write, name):
    line, content, message = PAST[name]
    write("x", content())
    write("pairs.rules", "rule pairs: v >dep a and v >dep b -> extract (a, v, b)")
    write("phrases.rules", "rule phrases: v >dep a -> extract (a, v, phrase(v))")
    write("merged.rules", "rule m: path dep -> merge\nrule r: v >conj a -> extract (a, a, v)")
    write("many.rules", "".join(f"rule r{i}: v >dep a -> extract (a, v, phrase(v))\n" for i in range(50)))
    done = child(line)
    assert done.returncode == 2
    assert message in done.stderr


def test_optional_words_cost_nothing(child, write):
    words = [f"w{i}" for i in range(200)]
    optional = " ".join(f"[{word}]" for word in words)
    write("gold", f"sent_id:1\ta b {' '.join(words)} c\n1--> Cluster 1:\na --> b --> {optional} c\n")
    write("system", "1\ta\tb\tw7 w150 c\n")
    assert "F1 1.000" in child("evaluate --extractions system gold").stdout


def test_sentences_that_fit_only_one_at_a_time_are_extracted(child, write):
    # Each has 1,690,000 partial matches, which the last step throws away.
    write("x", star(1_300) * 25 + conllu("v/0/ROOT a/1/dep b/1/dep c/2/conj d/3/conj"))
    write("x.rules", "rule r: v >dep a and v >dep b and a >@next b >_ d -> extract (a, v, b)")
    done = child("extract x.rules x")
    assert done.returncode == 0
    assert done.stdout.splitlines()[1].startswith("a\tv\tb\t")


def test_a_divided_batch_gives_the_same_triples(examples, monkeypatch):
    rules, corpus = ruledsl.load("std:facts"), ruledsl.read(examples / "health.conllu")
    whole = rules.extract(corpus).to_polars(), rules.ruleset.frame(corpus)
    monkeypatch.setattr(limits, "SLOT_WORDS", 60)
    assert len(list(rules.ruleset.extract_all([corpus]))) > 2
    assert rules.extract(corpus).to_polars().equals(whole[0])
    assert rules.ruleset.frame(corpus).equals(whole[1])


def test_sentences_that_would_not_fit_in_one_table_are_refused(write):
    rules = ruledsl.loads("rule r: v >dep a and v >dep b -> extract (a, v, b)")
    with pytest.raises(LimitError, match=r"30,000,000 partial matches .* at once"):
        rules.ruleset.extract(ruledsl.read(write("x.conllu", star(1_300) * 25)))


def test_running_out_of_memory_gets_a_message(cli, here, monkeypatch):
    monkeypatch.setattr(RuleSet, "extract", lambda *_: bytearray(2**62))
    status, _, err = cli("extract", "a.rules", "a.conllu")
    assert status == 2
    assert err.startswith("error: out of memory")


def test_costly_regexes_are_cut_short(cli, write, monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.1)
    many = "".join(f"rule r{i}: v[form=/\\w{{150}}{i}/] -> drop v\n" for i in range(900))
    assert "seconds to compile" in "".join(cli("check", write("a.rules", many))[1:])
    one = "rule r: v[form=/" + r"\p{Any}" * 50_000 + "/i] -> drop v"
    assert "more than 500 character classes" in "".join(cli("check", write("a.rules", one))[1:])
