"""What `check` says of definitions, `has` tests, named slots and modules."""

import pytest

from ruledsl.compiler.checker import blocking
from tests.compiler.helpers import diagnose, found, program

STEP = "def f(a, b): a >conj b\n"


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        ("def f(a): a >nn b and c >nn d", "disconnected", "c >nn d"),
        ("def f(a): a unless b >nn c", "disconnected", "b >nn c"),
        ("def f(a): _ >nn _", "no-named-node", "_ >nn _"),
        ("def f(a): a >nn b where a before c", "unbound-name", "c"),
        ("def f(a, b): a >nn _", "unbound-name", "b"),
        ("def f(a, b): a maybe a >nn b", "unbound-name", "b"),
        ("def f(a, b): a unless a >nn b", "unbound-name", "b"),
        ("def f(a): a >nn{3,2} _", "bad-repeat", "{3,2}"),
        ("def f(a): a[has >nn{0}]", "bad-repeat", "{0}"),
        ("rule r: a (>nn[has >nn{11}]){10} _ -> drop a", "bad-repeat", "{11}"),
        ("def f(a): a[colour=red]", "unknown-attribute", "colour"),
        ("rule r: a[not has >nn[is_title=true]] -> drop a", "unknown-attribute", "true"),
        ("def f(a): a[has >/(/]", "bad-regex", "/(/"),
        ("def s(a) = phrase(a along /(/)", "bad-regex", "/(/"),
        pytest.param("def f(a): a " + ">nn " * 201 + "_", "too-complex", "f", id="steps"),
        pytest.param("rule r: a[has " + ">nn " * 201 + "] -> drop a", "too-complex", "r", id="has"),
        ("def s(a) = phrase(a except b)", "unbound-name", "b"),
        ("def s(a) = a v\nrule r: v >nn n -> extract (s(n), v, v)", "unbound-name", "v"),
        ("def s(a) = x\ndef t(a) = s(a)\nrule r: v -> extract (t(v), v, v)", "unbound-name", "x"),
        ("def s(a) = a\nrule r: v -> extract (s(x), v, v)", "unbound-name", "x"),
        ("rule r: path only {nsubj, >@dep} -> extract", "bad-label", ">@dep"),
        ("let $a = @dep | nn\nrule r: path only {$a} -> extract", "bad-label", "$a"),
        ("rule r: a[dep!=@dep] -> drop a", "bad-label", "dep!=@dep"),
        ("rule r: a >nn b -> link a >@dep b", "bad-link", "@dep"),
        (STEP + "rule r: a -> extract (a, a, phrase(a with f))", "bad-label", "phrase(a with f)"),
        (STEP + "def s(a) = phrase(a without nn | f)", "bad-label", "phrase(a without nn | f)"),
        ("rule r: a[is f] -> drop a", "unknown-def", "f"),
        (STEP + "rule r: a[is f] -> drop a", "unknown-def", "f"),
        ("rule r: a -> extract (s(a), a, a)", "unknown-def", "s"),
        ("def s(a) = a\nrule r: a -> extract (s(a, a), a, a)", "bad-def", "s(a, a)"),
        ("def s(a) = a\ndef s(b) = b", "bad-def", "s"),
        ("def f(a): a[not is f]", "negation-cycle", "not is f"),
        ("def f(a): a[is g]\ndef g(a): a unless a >nn _[is f]", "negation-cycle", "is f"),
        ("def f(a, b): a >nn b maybe a >f c", "negation-cycle", ">f"),
        ("def f(a): a >$none _", "unknown-let", "$none"),
        ("rule r overrides en.none: a -> drop a", "unknown-rule", "en.none"),
    ],
)
def test_blocking_errors(text, code, place):
    assert found(text) == [(code, place)]
    assert blocking(program(text)) == diagnose(text)
