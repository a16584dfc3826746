"""What `check` says of definitions, `has` tests, named slots and modules."""

import cProfile
import warnings

import pytest

import ruledsl
from ruledsl.api.rules import Rules
from ruledsl.compiler.checker import blocking, check_program
from tests.compiler.helpers import diagnose, found, mended, program
from tests.parses import conllu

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
        ("def s(a) = phrase(a along nn with @dep)", "bad-label", "phrase(a along nn with @dep)"),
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


RULE = "rule r: s <nsubj v{} -> extract (s, v, s)\n"


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        ("private def f(a): a", "unused-def", "f"),
        ("private def s(a) = a", "unused-def", "s"),
        ("private let $a = b", "unused-let", "$a"),
        (STEP + RULE.format(""), "unused-def", "f"),
        (STEP + "def f(a, c): a >conj >f c\n" + RULE.format(""), "unused-def", "f"),
        ("def s(a) = a\n" + RULE.format(""), "unused-def", "s"),
        ("def s(a, b) = a", "unused-name", "b"),
        ("def f(a): a >neg n", "unused-name", "n"),
        ("def agent(v, a): v >nsubj a", "label-clash", "agent"),
        ("def f(a, b): a >conj >f b", "no-base-case", "f"),
        ("def f(a): a[has >nn[is g]]\ndef g(a): a[is f]\ndef h(a): a[is g]", "no-base-case", "f"),
        ("def f(a): a[pos=NOUN, pos=VERB]", "contradiction", "pos=VERB"),
        ("def f(a): a >nn _ unless a >_ _", "contradiction", "a >_ _"),
        ("def f(a): a\n" + RULE.format("[is f, not is f]"), "contradiction", "not is f"),
        (RULE.format("[has >dobj, not has >_]"), "contradiction", "not has >_"),
        ("def f(a, b): a >nn _ <amod b", "not-a-tree", "<amod"),
        ("def f(a): a <root _", "root-edge", "<root"),
        ("def f(a): a >obl >pobj _", "mixed-schemes", ">pobj"),
        (RULE.format("[has >pobj] >obl _"), "mixed-schemes", ">pobj"),
        ("def f(a, b): a <_+ >_+ b", "may-explode", "a <_+ >_+ b"),
        ("def f(a): a[lower=Zinc]", "not-lower-case", "Zinc"),
        ("def f(a): a >nsbuj _", "unknown-label", "nsbuj"),
        ("def s(a) = phrase(a along nsbuj)", "unknown-label", "nsbuj"),
        (RULE.format("[has >dobj[pos=noun]]"), "unknown-pos", "noun"),
        ("rule m: path amod -> merge\n" + RULE.format("[has >amod]"), "merged-edge", ">amod"),
        (
            STEP + RULE.format(" >f _") + "rule q: a >nsubj b and _ <f a -> extract (b, a, b)",
            "repeated-rule",
            "q",
        ),
    ],
)
def test_lints(text, code, place):
    assert found(text) == [(code, place)]
    assert not blocking(program(text))


@pytest.mark.parametrize(
    "text",
    [
        STEP + "def s(a) = phrase(a along f | @dep without f)",
        STEP + "let $a = f\ndef s(a) = phrase(a along $a)\nrule r: a -> extract (s(a), a, a)",
        "def agent(v): v >nsubj _",
        "def f(a, b): a >conj >f? b",
        "def f(a): a >nn _\ndef f(a): a >nn _[is g]\ndef g(a): a[is f]\n" + RULE.format("[is f]"),
        STEP + "rule r: a >f c and b >f c -> extract (a, b, c)",
        STEP + "rule m: path amod -> merge\n" + RULE.format(" >(amod | f) _"),
        STEP + "rule m: path f -> merge\nrule r: a >nn c and b >nn c -> extract (a, b, c)",
        "rule l: a >conj b -> link a >peer b\ndef f(a): a >peer _\n" + RULE.format("[not is f]"),
        "rule r: path only {nsubj[has >@dep], dobj} -> extract",
        "rule r: path nn[has >@next] -> merge",
        "def f(a): a >nn _\ndef g(a): a >amod _\n"
        + RULE.format("[is f]")
        + RULE.format("[is g]").replace("rule r", "rule q"),
    ],
)
def test_sound_programs_pass(text):
    assert found(text) == []


@pytest.fixture
def with_module(write):
    module = write(
        "m.rules",
        """def actor(v, s): v >(nsubj | inner) s
        private def inner(v, s): v >csubj s
        def denied(v): v >neg _
        let $verbs = be
        private rule hidden: a >conj b -> link a >peer b""",
    )
    return lambda text: diagnose(f'use "{module.as_posix()}" as m\n{text}')


@pytest.mark.parametrize(
    ("premise", "hint"),
    [
        (" >actor _", "did you mean `m.actor`?"),
        (" >m.actr _", "did you mean `m.actor`?"),
        (" >x.actor _", "did you mean `m.actor`?"),
        (" >m.inner _", "it is private to"),
        (" >peer _", "it is private to"),
        (" >m.denied _", "write `[is m.denied]`"),
        ('[dep="m.actor"]', "write `has <m.actor`"),
    ],
)
def test_hints_for_unknown_labels(with_module, premise, hint):
    [error] = with_module(RULE.format(premise))
    assert error.code == "unknown-label" and hint in error.hint
    assert not error.fix or mended(error).endswith(RULE.format(" >m.actor _"))


def test_a_name_that_two_modules_define(write):
    for name in "ab":
        write(f"{name}.rules", "let $x = nn")
    [error] = ruledsl.check(write("c.rules", 'use "a.rules" as m\nuse "b.rules" as m\ndef f(v): v >$m.x _'))
    assert (error.code, error.span.text) == ("ambiguous-name", "$m.x")


@pytest.mark.parametrize("last", ["a >nsubj b unless a >neg _", "a >d0 b", "a >(d0 | nsubj) b"])
def test_the_work_grows_as_a_chain_of_definitions_does(write, last):
    corpus = ruledsl.read(write("a.conllu", conllu("It/2/nsubj works/0/ROOT in/2/prep mice/3/pobj")))

    def calls(count):
        chain = "".join(f"def d{n}(a, b): a >d{n + 1} b[lemma!=x]\n" for n in range(count))
        loaded = program(f"{chain}def d{count}(a, b): {last}\nrule r: a >d0 b -> extract (a, b, b)")
        with cProfile.Profile() as profile, warnings.catch_warnings(action="ignore"):
            codes = [each.code for each in check_program(loaded)]
            Rules(loaded).vet(corpus)
        assert codes == ["no-base-case"] * (last == "a >d0 b")
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(1_000) < 5 * calls(250)
