"""Imported rules give the matches of spaCy's DependencyMatcher, less those with one word in two nodes."""

import os
import random
import re
from itertools import combinations

import pytest
import spacy
from spacy.matcher import DependencyMatcher, levenshtein
from spacy.tokens import Doc

import ruledsl
from ruledsl.compiler import ir
from ruledsl.corpus.columns import Vocabulary
from ruledsl.syntax import attributes
from ruledsl.syntax.printer import print_choice
from ruledsl.synthesis.importing.naming import Refusal
from ruledsl.synthesis.importing.patterns import OPERATORS, may_coincide, read_pattern
from ruledsl.synthesis.importing.regexes import searching, within_edits
from tests.random_rules import tree

pytestmark = pytest.mark.filterwarnings("ignore::ruledsl.errors.RuledslWarning")

ROUNDS = int(os.environ.get("RULEDSL_ROUNDS", "1"))
FORMS = """the The cause caused Causes IL-6 3.5 ten 2nd $ ( ) " , and or m² naïve NASA a/b x.org a@b.org
    [x] _ path it's \\ @next responsibilities ’ —"""
FEATS = ["Tense=Past", "Number=Sing|Person=3", "PronType=Int,Rel|Tense=Pres", "Number=Plur", "Odd=One"]
TEXT = {"ORTH": "text", "TEXT": "text", "MORPH": "morph"} | {
    name: f"{name.lower()}_"
    for name in ("LOWER", "NORM", "LEMMA", "POS", "TAG", "DEP", "ENT_TYPE", "SHAPE", "PREFIX", "SUFFIX")
}
FLAGS = [name.upper() for name in attributes.FLAGS if "_" in name] + ["SPACY", "IS_SENT_START", "SENT_START"]
SENTENCES = """We can't say that Dr. Smith's 3 trials (in Paris) weren't flawed, and I won't. Let's go!
    Acme Corp. paid $4.5 million to ten of the U.S. farmers on Monday. Who's gonna favour the colour red?
    She said: "Write to info@example.org or see https://example.org/a." Stress-induced ulcers heal slowly.
    Smoking causes lung cancer, and it’s known to harm the heart — twice as often in the 21st century."""


def random_docs(rng, vocab):
    """Docs of two trees each. They need not be projective."""
    for _ in range(12):
        words = []
        while sum(word["dep"] == "ROOT" for word in words) < 2:
            new = tree(rng)
            if sum(word["head"] < 0 for word in new) == 1:
                heads = [len(words) + (i if word["head"] < 0 else word["head"]) for i, word in enumerate(new)]
                words += [word | {"head": head} for word, head in zip(new, heads, strict=True)]

        def drawn(values, size=len(words)):  # noqa: B008
            return rng.choices(values, k=size)

        columns = {"lemmas": "lemma", "pos": "pos", "deps": "dep", "heads": "head"}
        yield Doc(
            vocab,
            drawn(FORMS.split()),
            drawn([True, True, False]),
            tags=drawn(["NN", "PRP$", "-LRB-", "odd"]),
            morphs=drawn(FEATS),
            ents=[drawn(["O", f"B-{['ORG', 'GPE'][i % 2]}"])[0] for i in range(len(words))],
            **{name: [word[key] for word in words] for name, key in columns.items()},
        )


def has_true_edges(doc):
    """spaCy can misplace the ends of a tree whose edges cross, and its word order operators stop there."""
    trees = {token: [each.i for each in token.subtree] for token in doc if token.head == token}
    return all((root.left_edge.i, root.right_edge.i) == (min(t), max(t)) for root, t in trees.items())


def random_test(rng, tokens):
    """An attribute and a demand that some of these tokens meet."""
    kind = rng.random()
    if kind < 0.2:
        value = rng.random() < 0.4
        name = rng.choice(FLAGS)
        return name, value if name == "IS_SENT_START" else rng.choice([value, value, {"NOT_IN": [value]}])
    if kind < 0.25:
        return rng.choice([("ENT_IOB", rng.choice(["B", "I", "O", 3, {"IN": [1, 3]}])), ("IS_SPACE", False)])
    if kind < 0.35:
        number, sign = rng.choice([*range(10), 2.5, 7.5]), rng.choice(["==", "!=", ">=", "<=", ">", "<"])
        return "LENGTH", rng.choice([int(number), {sign: number}, {sign: number, ">": 1}, {"NOT_IN": [1, 3]}])
    name = rng.choice([*TEXT, "DEP", "DEP", "DEP", "MORPH"])
    values = [str(getattr(token, TEXT[name])) for token in rng.sample(tokens, rng.randint(1, 5))]
    sets = ["IS_SUBSET", "IS_SUPERSET", "INTERSECTS"]
    if name == "MORPH":
        values = [*filter(None, values)] or ["Tense=Past"]
        single = [feature for token in rng.sample(tokens, 3) for feature in token.morph]
        backwards = ["|".join(value.split("|")[::-1]) for value in values]
        demands = [{each: single[: rng.randint(0, 4)]} for each in sets]
        return name, rng.choice([values[0], {"IN": backwards}, {"NOT_IN": values}, {"REGEX": "=P"}, *demands])
    regexes = [rng.choice(["^{}", "{}$", "{}", "(?i){}|^t"]).format(re.escape(v[:2])) for v in values]
    listed = rng.choice(["IN", "NOT_IN", "in"])
    return name, rng.choice(
        [
            *[values[0], {listed: values}] * 2,
            {rng.choice(sets): values[:2]},
            {"REGEX": rng.choice([regexes[0], {listed: regexes}])},
            {
                rng.choice(["FUZZY", "FUZZY1", "fuzzy2"]): rng.choice(
                    [values[0][:12], {listed: [values[0][:9]]}]
                )
            },
        ]
    )


def random_pattern(rng, tokens):
    nodes = []
    for i in range(rng.choice([1, 2, 2, 2, 3, 3, 4])):
        tests = [random_test(rng, tokens) for _ in range(rng.choice([0, 1, 1, 2] if i < 2 else [1]))]
        attributes = {rng.choice([name, name.lower()]): value for name, value in tests}
        nodes.append({"RIGHT_ID": f"n{i}", "RIGHT_ATTRS": attributes})
        if i:
            nodes[-1] |= {"LEFT_ID": f"n{rng.randrange(i)}", "REL_OP": rng.choice(list(OPERATORS))}
    return nodes


def compare(docs, patterns):
    """The number of matches of each pattern, once they are known to be spaCy's."""
    corpus = ruledsl.read(docs)
    rules = ruledsl.loads(ruledsl.import_patterns({f"p{i}": [each] for i, each in enumerate(patterns)}))
    found = {outcome.rule.name.text: outcome for outcome in rules.ruleset.run(corpus)}
    counts = []
    for i, pattern in enumerate(patterns):
        matcher = DependencyMatcher(docs[0].vocab)
        matcher.add("pattern", [pattern])
        theirs, start = set(), 0
        for doc in docs:
            theirs |= {tuple(start + token for token in tokens) for _, tokens in matcher(doc)}
            start += len(doc)
        ours = found[f"p{i}"]
        distinct = sorted(match for match in theirs if len(set(match)) == len(match))
        assert sorted(zip(*ours.matches.columns, strict=True)) == distinct, (pattern, ours.rule.span.text)
        pairs = list(combinations(range(len(pattern)), 2))
        shared = {(f"n{a}", f"n{b}") for match in theirs for a, b in pairs if match[a] == match[b]}
        assert shared <= {(a.name, b.name) for a, b in may_coincide(read_pattern(pattern))}, pattern
        counts.append(len(distinct))
    return counts


def test_every_operator_of_spacys_is_covered():
    assert set(OPERATORS) == set(DependencyMatcher(spacy.blank("en").vocab)._ops)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_patterns_on_random_trees(seed):
    rng = random.Random(seed)
    docs = list(filter(has_true_edges, random_docs(rng, spacy.blank("en").vocab)))
    tokens = [token for doc in docs for token in doc]
    first = {"RIGHT_ID": "n0", "RIGHT_ATTRS": {}}
    bare = [[first, first | {"RIGHT_ID": "n1", "LEFT_ID": "n0", "REL_OP": sign}] for sign in OPERATORS]
    counts = compare(docs, bare + [random_pattern(rng, tokens) for _ in range(250)])
    assert all(counts[: len(bare)])
    assert sum(map(bool, counts)) > 120


@pytest.fixture(scope="module")
def parsed():
    return list(spacy.load("en_core_web_sm").pipe(line.strip() for line in SENTENCES.splitlines()))


@pytest.mark.model
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_random_patterns_on_real_parses(parsed, seed):
    rng, tokens = random.Random(seed), [token for doc in parsed for token in doc]
    counts = compare(parsed, [random_pattern(rng, tokens) for _ in range(150)])
    assert sum(map(bool, counts)) > 40


@pytest.mark.model
def test_attributes_are_spacys(parsed):
    corpus, tokens = ruledsl.read(parsed), [token for doc in parsed for token in doc]
    for name, theirs in {"iob": "ent_iob_"}.items() | {(n, f"{n}_") for n in ("norm", "shape", "suffix")}:
        assert corpus.column(name).strings().to_list() == [getattr(token, theirs) for token in tokens], name
    for name in (name for name in attributes.FLAGS if "_" in name):
        assert (corpus.column(name).strings() == "yes").to_list() == [getattr(t, name) for t in tokens], name


def accepted(regex, strings):
    [rule] = ruledsl.loads(f"rule r: n[form={print_choice((regex,))}] -> drop n").program.rules
    [test] = ir.find(rule, ir.ValueTest)
    return Vocabulary(strings).mask(test.choice.values).tolist()


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_regexes_find_what_pythons_do(seed):
    rng, compared = random.Random(seed), 0
    pieces = r"""a b A . ^ $ | * + ? {2} {,2} {1,} { } {} ] / \/ \. \< \é \w \W \d \S \Z \A \x61 \141 - & #
        [a-b] [^a] []a] [[] [a&&b] [\w-] [\W/] [--/] [a~~] [\b] (a|b) (?:^a) (b$) (?P<n>a) (?i:a) (?#x) \\ ² "
    """.split()  # noqa: SIM905
    strings = sorted({"".join(rng.choices('aabbA./{}]-&<é²1\\["', k=rng.randint(1, 4))) for _ in range(400)})
    for _ in range(300):
        pattern = rng.choice(["", "", "(?i)"]) + "".join(rng.choices(pieces, k=rng.randint(0, 4)))
        try:
            regex = searching(pattern)
        except Refusal as refusal:
            assert "invalid" in refusal.message or "possessive" in refusal.message
            continue
        assert accepted(regex, strings) == [bool(re.search(pattern, each)) for each in strings], pattern
        compared += 1
    assert compared > 200


def test_edit_distances():
    rng = random.Random(0)
    strings = sorted({"".join(rng.choices("ab.é", k=rng.randint(0, 8))) for _ in range(600)})
    for text in ["", *rng.sample(strings, 30)]:
        edits = rng.randint(1, 4)
        expected = [levenshtein(text, each) <= edits for each in strings]
        assert accepted(within_edits(text, edits), strings) == expected, (text, edits)
