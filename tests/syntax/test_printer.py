"""Printing any tree and parsing it gives the same tree."""

import random
import re
from dataclasses import replace

import pytest

from ruledsl.compiler.loading import bundled, read_source
from ruledsl.errors import RuledslError
from ruledsl.syntax import ast
from ruledsl.syntax.grammar import lark_parser
from ruledsl.syntax.parser import parse_file
from ruledsl.syntax.printer import print_choice, print_file, print_statement
from ruledsl.syntax.source import Source, Span

AT = Span(Source("<built>", ""), 0, 0)
# From the grammar itself, so that a word which the keyword table lacks is tried too.
GRAMMAR_WORDS = sorted(each.pattern.value for each in lark_parser().terminals if each.pattern.value.isalpha())
ODD = [
    *(
        "",
        " ",
        "_",
        "__",
        "_a",
        "a._",
        "a.b",
        "a.",
        ".",
        "3.5",
        "4",
        "i",
        "a b",
        "n't",
        "n’t",
        "PRP$",
        "$a",
        "a-",
    ),
    *(
        "nsubj:pass",
        "a:",
        "-LRB-",
        "@next",
        "@dep",
        "@next.a",
        "@x",
        '"',
        "\\",
        '\\"',
        "\\n",
        "#",
        "/a/",
        "é²",
    ),
    *("a|b", "->", "\t", "e\u0301", "a·b", "\u2028", "with-a", "with:a", "only$", "en.with", "path.a"),
]
REGEXES = ["a", ".*", "(?i)a", "(?i)", "(?i)(?i)a", r"a\/b", r"a\\", '"#', " ", "[^|]+", "a(?i)"]
NODES = ["a", "b2", "é", "_x", "i", "4", "x-y", "lemma", "is", "has", "not", "as", "fixed", "nothing", "only"]
NODES += ["or", "may", "be", "crosses", "set", "attach", "within"]
DECLARED = ["r", "_", "a-b", "en.a", "é.2", "is", "has", "not", "rule", "priority", "fixed", "path"]
ATTRIBUTES = ["lemma", "dep", "Number[psor]", "meta.year", "misc.is"]
BOUNDS = [*[(1, 1)] * 6, (0, 1), (0, None), (1, None), (2, None), (0, 0), (2, 2), (0, 2), (3, 1)]


class Trees(random.Random):
    """Random trees of every shape that the grammar has."""

    def some(self, make, least=1, most=3):
        return tuple(make() for _ in range(self.randint(least, most)))

    def flag(self):
        return self.random() < 0.3

    def text(self):
        return self.choice(self.choice([GRAMMAR_WORDS, ODD, ["nsubj", "dobj"]]))

    def word(self):
        return ast.Word(AT, self.text())

    def name(self, among=NODES):
        return ast.Name(AT, self.choice(among))

    def declared(self):
        return self.name(DECLARED)

    def value(self):
        others = ast.Regex(AT, self.choice(REGEXES)), ast.Ref(AT, self.choice(["$a", "$en.a-b", "$with"]))
        return self.choice(others) if self.flag() else self.word()

    def values(self, least=1, most=3):
        return self.some(self.value, least, most)

    def tests(self, depth):
        def test():
            kind = self.random()
            if kind < 0.2:
                return ast.Is(AT, self.flag(), self.some(self.declared))
            if kind < 0.4 and depth:
                return ast.Has(AT, self.flag(), self.branch(depth - 1))
            if kind < 0.5 and depth:
                plain = (each for _ in range(999) for each in self.tests(depth - 1))
                plain = (each for each in plain if not isinstance(each, ast.Either))
                return ast.Either(AT, self.some(lambda: self.some(plain.__next__, 1, 2), 2))
            return ast.ValueTest(AT, self.name(ATTRIBUTES), self.flag(), self.values())

        return self.some(test) if self.flag() else ()

    def edge(self, directions, most=3):
        return ast.Edge(AT, self.choice(directions), self.values(0, most) or None)

    def step(self, depth):
        group = depth and self.flag()
        move = ast.Group(AT, self.some(lambda: self.branch(depth - 1))) if group else self.edge("<>")
        return ast.Step(AT, move, self.tests(depth), *self.choice(BOUNDS))

    def branch(self, depth):
        def node():
            return (ast.Node(AT, None, self.tests(depth)),) if self.flag() else ()

        return sum(self.some(lambda: (self.step(depth), *node()), 1, 2), node())

    def path_step(self, depth=2):
        if depth and self.flag():
            move = ast.Group(AT, self.some(lambda: self.some(lambda: self.path_step(depth - 1), 1, 2)))
        else:
            # With no direction, brackets make a group.
            move = self.edge("<>") if self.flag() else self.edge([""], most=1)
        return ast.Step(AT, move, self.tests(1), *self.choice(BOUNDS))

    def path(self):
        form, within = self.choice(["sequence", "with", "only"]), self.choice([None, 0, 4])
        if form == "only":
            steps = self.some(lambda: ast.Step(AT, self.edge(["<", ">", ""]), self.tests(1)))
            return ast.Path(AT, form, steps, within)
        return ast.Path(AT, form, self.some(self.path_step), within)

    def chain(self):
        def node():
            return ast.Node(AT, None if self.flag() else self.name(), self.tests(2))

        rest = self.some(lambda: (*self.some(lambda: self.step(2), 1, 2), node()), 0, 2)
        return ast.Chain(AT, sum(rest, (node(),)))

    def condition(self):
        names, attributes = (self.name(), self.name()), self.some(lambda: self.name(ATTRIBUTES), 2, 2)
        far = self.choice([("word", 1), ("word", 5), ("sentence", 0), ("sentence", 1), ("document", 0)])
        return self.choice(
            [
                ast.Order(AT, *names),
                ast.Distance(AT, *names, *far),
                ast.Comparison(AT, *names, attributes, self.flag()),
                ast.Crossing(AT, *names),
                ast.Identity(AT, *names, self.choice(["=", "!=", "may be"])),
            ]
        )

    def pattern(self, depth=2):
        def clauses():
            return self.some(lambda: self.pattern(depth - 1), 1, 2) if depth and self.flag() else ()

        orders = self.some(self.condition) if self.flag() else ()
        return ast.Pattern(AT, self.some(self.chain, 1, 2), clauses(), clauses(), orders)

    def slot(self):
        def phrase():
            keep, omit, route = (self.values(0, 2) for _ in range(3))
            return ast.Phrase(AT, self.name(), keep or None, omit, self.some(self.name, 0, 2), route)

        kinds = [
            lambda: ast.Capture(AT, self.name(), self.flag()),
            lambda: ast.Text(AT, self.text()),
            lambda: ast.SlotCall(AT, self.name(["noun", "en.noun", "a-b"]), self.some(self.name)),
            phrase,
        ]
        return self.some(lambda: self.choice(kinds)())

    def attachment(self):
        head, label = (None if self.flag() else make() for make in (self.name, self.word))
        return ast.Attachment(AT, head, label, self.name())

    def assignment(self):
        value = (self.name(), self.name(ATTRIBUTES)) if self.flag() else self.word()
        return ast.Assignment(AT, self.name(), self.name(ATTRIBUTES), value)

    def action(self):
        return self.choice(
            [
                ast.Extract(AT, () if self.flag() else self.some(self.slot, 3, 3)),
                ast.Extract(
                    AT, self.some(self.slot, 3, 3), self.some(lambda: ast.Field(AT, self.name(), self.slot()))
                ),
                ast.Merge(AT, () if self.flag() else self.some(self.name, 2)),
                ast.Link(AT, self.name(), self.word(), self.name()),
                ast.Drop(AT, self.name()),
                ast.Attach(AT, self.some(self.attachment)),
                ast.Set(AT, self.some(self.assignment)),
            ]
        )

    def examples(self):
        return self.some(
            lambda: ast.Example(AT, self.text(), self.some(lambda: self.some(self.text, 3, 3), 0, 2)), 0, 2
        )

    def parameters(self, most):
        return tuple(ast.Name(AT, each) for each in self.sample(NODES, self.randint(1, most)))

    def rule(self):
        premise, priority = self.choice([self.path, self.pattern])(), self.choice([0, 5, -20])
        options = {
            "overrides": self.some(self.declared, 0, 2),
            "quality": self.declared() if self.flag() else None,
            "fixed": self.flag(),
            "confidence": self.choice([None, None, 0.0, 1.0, 0.85, 0.00001]),
        }
        parts = self.declared(), premise, self.action(), self.examples(), self.flag()
        return ast.Rule(AT, *parts, priority=priority, **options)

    def statement(self):
        name, private = self.declared(), self.flag()
        kinds = [
            lambda: ast.Use(AT, self.word(), self.name() if self.flag() else None),
            lambda: ast.Scope(AT, self.choice(["scheme", "language"]), self.some(self.word)),
            lambda: ast.Labels(AT, self.some(self.word, 0)),
            lambda: ast.Entities(AT, name, self.word()),
            lambda: ast.Let(AT, self.name(["$a", "$let", "$a.b"]), self.values(), private),
            lambda: ast.Definition(AT, name, self.parameters(2), self.pattern(), self.examples(), private),
            lambda: ast.SlotDefinition(AT, name, self.parameters(3), self.slot(), private),
            *[self.rule] * 4,
        ]
        return self.choice(kinds)()


def parsed(text):
    file, mistakes = parse_file(Source("<printed>", text))
    assert not mistakes, mistakes[0]
    return file.statements


@pytest.mark.parametrize("seed", range(3))
def test_random_trees_come_back(seed):
    statements = Trees(seed).some(Trees(seed).statement, 150, 150)
    assert {type(each) for each in ast.find(statements, ast.Syntax)} == set(ast.Syntax.__subclasses__())
    assert parsed("\n".join(map(print_statement, statements))) == statements
    assert parsed(print_file(statements[:25])) == statements[:25]


def test_every_awkward_word_comes_back_in_every_place():
    places = parsed(
        """
        scheme X  labels {X}  let $a = X | X
        rule a: path X X (X | X) >X within 2 -> extract
        rule b: path with X -> merge
        rule c: path only {X, (X | X)} -> merge
        rule d: a[lemma=X, has >X] >X >(X | X) b -> link a >X b
        rule f: a >X b -> attach a >X b
        rule g: a -> set a.lemma = X
        def e(a) = phrase(a along X with X without X)
        """
    )

    def filled(tree, text):
        if isinstance(tree, tuple):
            return tuple(filled(each, text) for each in tree)
        if isinstance(tree, ast.Word):
            return ast.Word(AT, text)
        if isinstance(tree, ast.Syntax):
            return replace(tree, **{key: filled(value, text) for key, value in vars(tree).items()})
        return tree

    for text in [*GRAMMAR_WORDS, *ODD]:
        statements = filled(places, text)
        assert parsed("\n".join(map(print_statement, statements))) == statements


@pytest.mark.parametrize("name", bundled())
def test_the_bundled_rules_come_back(name):
    statements = parsed(read_source(name).text)
    assert parsed(print_file(statements)) == statements


@pytest.mark.parametrize(
    "line",
    [
        'rule r: a[lemma=be | "3.5" | /x/i] >en.subject? b where a after b unless a >neg _ -> drop a',
        "private def f(a, b): a (>conj | <_[not is g]){2,} b maybe (a >x c and c >y d) where a before b",
    ],
)
def test_plain_text_is_printed_as_it_was_written(line):
    assert print_statement(*parsed(line)) == line


@pytest.mark.parametrize(("pattern", "text"), [("a/b", "a/b"), (r"\\/", "\\/"), ("a\nb", "a\nb"), ("", "")])
def test_a_regex_that_slashes_cannot_hold_keeps_its_meaning(pattern, text):
    [let] = parsed(f"let $a = {print_choice((ast.Regex(AT, pattern),))}")
    assert re.fullmatch(let.values[0].pattern, text)


def test_a_comment_stays_a_comment():
    text = print_file(["one\rrule two", "", *parsed("let $a=b")])
    assert text == "# one\n# rule two\n\nlet $a = b\n"


def test_a_line_break_in_a_string_is_refused():
    with pytest.raises(RuledslError, match="line break"):
        print_statement(ast.Labels(AT, (ast.Word(AT, "a\nb"),)))
