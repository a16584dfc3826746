"""Whatever the text, parser and checker give diagnostics and nothing else."""

import cProfile
import random
import re

import pytest

from ruledsl import limits
from ruledsl.compiler.checker import check_program
from ruledsl.compiler.codes import FATAL, SILENCEABLE
from ruledsl.compiler.program import premise_program
from ruledsl.syntax.source import RuleError
from tests.compiler.helpers import diagnose, program
from tests.random_rules import Writer

PREMISE = """e <nsubjpass v[lemma=$causal, pos!=AUX, Tense=Past] (>agent _ >pobj | >obl){1,2} c
    and v >@next* _
    maybe (v >advmod how[form=/.*ly/i] where how before v) unless c >(neg | _) _ where e before c"""
SEED = f"""labels {{dose, "x y"}}
let $causal = cause | "set/off" | $more
let $more = /trigger.*/
# ruledsl: ignore[unknown-label]
def denied(v): v[has >neg]
private def actor(v, s): v >nsubj s
private def actor(w, s): v >conj w[not is denied] and v >actor s
def words(n) = phrase(n along @dep | actor without actor)
rule doer: v >actor s -> extract (words(s), v, "")
rule noun priority 20: path (nn | num)+ -> merge
rule some overrides passive: path only {{nsubj, >amod[pos=ADJ]}} within 3 -> extract
rule shared priority 30: s <nsubj v >conj+ w -> link w >nsubj s
rule passive:
    {PREMISE}
    -> extract (phrase(c without relcl except e), how v.lemma "by", e)
    example "It is caused by zinc." gives ("zinc", "cause", "It")
"""
PIECE = re.compile(r'"[^"]*"|->|\$?\w+|\s+|.')
EXTRA = [
    *"\"'/\\#\x00\u200b“→;é\n",
    "use ",
    " rule ",
    "0",
    "9" * 30,
    "$",
    "{0}",
    "# ruledsl: ignore",
    "\ud800",
]


def mutants(text, count):
    chance, pieces = random.Random(7), PIECE.findall(text)
    words = [piece for piece in pieces if piece.isalpha()]
    for _ in range(count):
        mutant = list(pieces)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(mutant))
            if mutant[at].isalpha() and chance.random() < 0.7:  # Likely to parse, and so to reach the passes.
                mutant[at] = chance.choice(words)
            else:
                mutant[at : at + chance.randint(0, 2)] = chance.choices(
                    pieces + EXTRA * 3, k=chance.randint(0, 2)
                )
        yield "".join(mutant)


def codes_of(diagnostics):
    for each in diagnostics:
        assert each.code in FATAL + SILENCEABLE
        assert each.hint
        assert 0 <= each.span.start <= each.span.end <= len(each.span.source.text)
        assert "^" in str(each)
    return {each.code for each in diagnostics}


def test_the_seed_is_sound():
    assert diagnose(SEED) == []


def test_mutated_and_cut_files():
    texts = [*mutants(SEED, 500), *(SEED[:end] for end in range(0, len(SEED), 5))]
    assert len(set().union(*(codes_of(diagnose(text)) for text in texts))) >= 10


def test_mutated_premises():
    seen = set()
    for text in mutants(PREMISE, 500):
        try:
            seen |= codes_of(check_program(premise_program(text)))
        except RuleError as error:
            seen |= codes_of(error.diagnostics)
    assert {"syntax", "unbound-name", "disconnected"} <= seen


def lines(template, count):
    return "".join(template.format(n=n, next=n + 1) + "\n" for n in range(count))


FULL = limits.RULE_FILE_BYTES
HOSTILE = {
    "repeats": (lambda: lines("rule r{n}: path nsubj dobj -> extract", 500), "too-many-errors"),
    "matching": (
        lambda: "".join(
            f"rule r{size}: v {lines('and v >_ x{n}', size)} and v >nn _ >{label} _ -> drop v\n"
            for size, label in ((30, "amod"), (31, "(det | amod)"), (32, "_"), (33, "det"))
        ),
        "may-explode",
    ),
    "long rules": (lambda: lines("rule r{n}: a " + ">nn " * 199 + "b -> merge", 2), "repeated-rule"),
    "brackets": (lambda: "rule r: path " + "(" * FULL, "too-complex"),
    "unless": (lambda: "rule r: a " + "unless (a " * (FULL // 10), "too-complex"),
    "quotes": (lambda: "rule r: a[form=" + '"\\' * (FULL // 2), "syntax"),
    "slashes": (lambda: "rule r: a[form=" + "/\\" * (FULL // 2), "syntax"),
    "arrows": (lambda: "rule r: a " + "-" * FULL, "syntax"),
    "spaces": (lambda: "rule r" + " " * (FULL // 2) + "\n" * (FULL // 20), "syntax"),
    "word": (lambda: "rule r: path " + "a" * FULL + " -> merge", "unknown-label"),
    "errors": (lambda: "rule r: ?\n" * (FULL // 10), "too-many-errors"),
    "ignores": (lambda: "# ruledsl: ignore[" * (FULL // 18), "bad-ignore"),
    "backtracking": (lambda: "rule r: a[form=/(a+)+(a|aa)*[/] -> drop a", "bad-regex"),
    "deep regex": (lambda: f"rule r: a[form=/{'(' * 50_000}a{')' * 50_000}/] -> drop a", "bad-regex"),
    "let chain": (lambda: lines("let $a{next} = $a{n} | w{n}", 2_100) + "let $a0 = w", "too-complex"),
    "override ring": (
        lambda: (
            lines("rule r{n} overrides r{next}: a -> drop a", 2_000) + "rule r2000 overrides r0: a -> drop a"
        ),
        "override-cycle",
    ),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_files(name):
    make, code = HOSTILE[name]
    assert code in codes_of(diagnose(make()))


def test_random_rules_reach_the_reasoning_passes():
    writer = Writer(random.Random(3), adjacent=True)
    seen = set().union(*(codes_of(check_program(writer.rules(4).program)) for _ in range(60)))
    assert {"not-a-tree", "contradiction", "unseen-edit", "unused-name", "may-explode"} <= seen


@pytest.mark.parametrize(
    "template",
    [
        "rule r{n}: s <nsubj v[lemma=w{n} | $all] >dobj o -> extract (s, v, o)",
        "rule r{n}: s <nsubj v[lemma!=w{n}] >dobj o -> extract (s, v, o)",
        "rule r{n}: s <nsubj v >dobj o unless v >aux _[lemma=w{n}] -> extract (s, v, o)",
        "rule r{n}: path nsubj dobj -> extract # ruledsl: ignore[repeated-rule]",
        "rule r{n} priority {n}: a >l{n} b -> link a >l{next} b rule m{n} priority {n}: path l{n} -> merge",
        "def d{n}(a, b): a >d{next} b unless a >neg _\nrule r{n}: a >d{n} b -> extract (a, b, b)",
    ],
)
def test_the_work_grows_as_the_rules_do(template):
    def calls(count):
        loaded = program("let $all = a | b\nrule e: path l0 -> extract\n" + lines(template, count))
        with cProfile.Profile() as profile:
            check_program(loaded)
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(240) < 5 * calls(60)
