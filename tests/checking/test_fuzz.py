"""Whatever the text, parser and checker give diagnostics and nothing else."""

import random
import re

import pytest

from ruledsl import limits
from ruledsl.checking.checker import check_program
from ruledsl.checking.codes import FATAL, SILENCEABLE
from ruledsl.language.program import premise_program
from ruledsl.language.source import RuleError
from tests.checking.helpers import diagnose

PREMISE = """e <nsubjpass v[lemma=$causal, pos!=AUX, Tense=Past] (>agent _ >pobj | >obl){1,2} c
    and v >@next* n
    maybe (v >advmod how[form=/.*ly/i] where how before v) unless v >(neg | _) _ where e before c"""
SEED = f"""labels {{dose, "x y"}}
let $causal = cause | "set off" | $more
let $more = /trigger.*/
# ruledsl: ignore[unknown-label]
rule noun priority 20: path (nn | amod)+ -> merge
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
