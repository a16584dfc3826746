"""Each option is declared once, and reaches the functions, `help()` and the command line from there."""

import pickle
from dataclasses import fields
from inspect import signature

import pytest

import ruledsl
from ruledsl import RuledslError
from ruledsl.ablation.options import SelectOptions, SignificanceOptions
from ruledsl.cli.options import flags_of
from ruledsl.corpus.options import ReadOptions
from ruledsl.evaluation.options import EvaluateOptions

COMMANDS = {"evaluate": EvaluateOptions, "significance": SignificanceOptions, "select": SelectOptions}


def test_type_checkers_know_every_reading_option():
    public = {each.name for each in fields(ReadOptions)} - {"resumable", "prefilter"}
    assert set(ruledsl.Reading.__annotations__) == public


@pytest.mark.parametrize("name", COMMANDS)
def test_each_flag_is_a_keyword_with_the_same_default(cli, tmp_path, name):
    text = cli(name, "--help").out
    for owner in (ruledsl, ruledsl.Report(tmp_path / "out.html")):
        keywords = signature(getattr(owner, name)).parameters
        for flag, parameter in flags_of(COMMANDS[name]).items():
            assert f"  --{flag.replace('_', '-')} " in text
            assert keywords[flag].default == parameter.default


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ruledsl.significance("std:paper", "absent", alpah=0.05), "did you mean `alpha`"),
        (lambda: ruledsl.select("std:paper", "absent", alpha=0.05), "unknown option `alpha`"),
        (lambda: ruledsl.significance_of_table("1,2/3,4", metric="f1"), "unknown option `metric`"),
        (lambda: ruledsl.evaluate_extractions("absent", "absent", only="r1"), "unknown option `only`"),
        (lambda: ruledsl.select("std:paper", "absent", lines="no"), "True or False"),
        (lambda: ruledsl.select("std:paper", "absent", options=SelectOptions(), seed=1), "no other option"),
    ],
)
def test_a_keyword_that_would_do_nothing_is_refused(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize("name", ["match", "part", "metric", "classes"])
def test_a_bad_value_is_refused_before_anything_is_read(name):
    with pytest.raises(RuledslError, match="`odd`"):
        ruledsl.significance("absent.rules", "absent", **{name: "odd"})


def test_iterators_serve_as_lists(examples, tmp_path):
    gold, given = examples / "health.conllu", {"test": [["r1"]], "only": ["r0", "r1", "r5"]}
    expected = ruledsl.significance("std:paper", gold, **given).to_json()
    found = ruledsl.Report(tmp_path / "out.html").significance(
        "std:paper", iter([gold]), (iter(each) for each in given["test"]), only=iter(given["only"])
    )
    assert pickle.loads(pickle.dumps(found)).to_json() == expected
