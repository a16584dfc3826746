"""Seeded random trees, and random rules that use every construct."""

import re
import tempfile
from contextlib import suppress
from pathlib import Path

import ruledsl
from ruledsl.syntax.parser import parse_premise
from ruledsl.syntax.source import Source
from tests.parses import conllu

LABELS = ["nsubj", "dobj", "amod"]
FEATS = ["_", "Tense=Past", "PronType=Int,Rel|Tense=Pres"]
TESTS = [
    "pos=NOUN", "pos!=NOUN", "lemma=(a | b)", "lemma!=c", "form=/[ab].*/i", "lower=/.[0-2]/",
    "dep=obj", "Tense=Past", "PronType!=Rel", "pos=VERB, lemma=/a|c/",
]  # fmt: skip


def tree(rng, longest=7):
    size = rng.randint(1, longest)
    order = rng.sample(range(size), size)
    words = [None] * size
    for rank, token in enumerate(order):
        lemma = rng.choice("abc")
        head = rng.choice(order[:rank]) if rank and rng.random() < 0.97 else -1
        words[token] = {
            "form": f"{rng.choice([lemma, lemma.upper()])}{token % 4}",
            "lemma": lemma,
            "pos": rng.choice(["NOUN", "VERB"]),
            "feats": rng.choice(FEATS),
            "head": head,
            "dep": rng.choice([*LABELS, *LABELS, "punct"]) if head >= 0 else "ROOT",
        }
        if words[token]["dep"] == "punct" and token % 3:
            words[token]["form"] = "*"
    return words


def corpus_of(trees):
    lines = [
        " ".join("{form}/{0}/{dep}/{pos}/{lemma}/{feats}".format(w["head"] + 1, **w) for w in t)
        for t in trees
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trees.conllu"
        path.write_text(conllu(*lines), encoding="utf-8")
        return ruledsl.read(path)


class Writer:
    """Writes rules at random. With `adjacent`, steps may follow word order."""

    def __init__(self, rng, adjacent=False):
        self.rng = rng
        self.adjacent = adjacent

    def chance(self, share):
        return self.rng.random() < share

    def tests(self, share=0.15):
        return f"[{self.rng.choice(TESTS)}]" if self.chance(share) else ""

    def label(self):
        special = ["_", "_", "(nsubj | obj)", "/.*(obj|mod)/", "(amod | punct)"]
        return self.rng.choice([*LABELS, *special, *["@next"] * self.adjacent])

    def step(self, bare, depth=0):
        if depth < 2 and self.chance(0.15):
            start = f"_{self.tests(1)} " if not bare and self.chance(0.3) else ""
            branches = [start + self.steps(bare, depth + 1) for _ in range(self.rng.randint(1, 2))]
            move = f"({' | '.join(branches)})"
        else:
            move = self.rng.choice([">", ">", "<", *[""] * (3 * bare)]) + self.label()
        repeat = self.rng.choice(["?", "*", "+", "{2}", "{1,3}", "{2,}", "{,2}"]) if self.chance(0.25) else ""
        return move + self.tests(0.1) + repeat

    def steps(self, bare, depth=0):
        gap = f" _{self.tests(0.7)} " if not bare and self.chance(0.3) else " "
        return gap.join(self.step(bare, depth) for _ in range(self.rng.choice([1, 1, 1, 2])))

    def path(self):
        within = f" within {self.rng.randint(1, 4)}" if self.chance(0.4) else ""
        form = self.rng.choice(["", "", "with", "only"])
        if form == "only":
            items = [self.rng.choice(["", "", ">", "<"]) + self.label() + self.tests(0.1) for _ in range(2)]
            return f"path only {{{', '.join(items[: self.rng.randint(1, 2)])}}}{within}"
        return f"path {form} {' '.join(self.steps(True) for _ in range(self.rng.randint(1, 2)))}{within}"

    def chain(self, names, fresh):
        """A chain through one of `names`, to which it adds those that it takes from `fresh`."""
        nodes = [self.rng.choice(names)]
        for _ in range(self.rng.choice([0, 1, 1, 1, 1, 2, 2])):
            if fresh and self.chance(0.75):
                names.append(fresh.pop(0))
                node = names[-1]
            else:
                node = "_" if self.chance(0.6) else self.rng.choice(names)
            nodes.insert(self.rng.choice([0, len(nodes)]), node)
        text = nodes[0] + self.tests()
        return text + "".join(f" {self.steps(False)} {node}{self.tests()}" for node in nodes[1:])

    def pattern(self, names, prefix="x", depth=0):
        fresh = [f"{prefix}{i}" for i in range(1, 3)]
        known = list(names)
        text = self.chain(known, fresh)
        if self.chance(0.25):
            text += f" and {self.chain(known, fresh)}"
        for i in range(2 if depth < 2 else 0):
            if self.chance(0.2):
                inner, known = self.pattern(known, f"{prefix}m{i}", depth + 1)
                text += f" maybe ({inner})"
        if len(known) > 1 and self.chance(0.2):
            text += " where {} {} {}".format(
                known[-1], self.rng.choice(["before", "after"]), self.rng.choice(known[:-1])
            )
        if depth < 2 and self.chance(0.3):
            text += f" unless ({self.pattern(known, f'{prefix}u', depth + 1)[0]})"
        return text, known

    def slot(self, names):
        def item():
            name = self.rng.choice(names)
            filters = ["", " with nsubj | obj", " without amod", f" except {self.rng.choice(names)}"]
            if self.chance(0.4):
                route = " | ".join(self.rng.sample([*LABELS, "punct", "@next"], 3))
                filters = [f" along {route}{rest}" for rest in filters]
            return self.rng.choice(
                [name, name, f"{name}.lemma", '"is"', f"phrase({name}{self.rng.choice(filters)})"]
            )

        return " ".join(item() for _ in range(self.rng.choice([1, 1, 2])))

    def body(self, kind):
        if kind in ("merge", "extract") and self.chance(0.4):
            path = self.path()
            return f"{path.replace('@next', 'amod') if kind == 'merge' else path} -> {kind}"
        premise, names = self.pattern(["x"])
        if kind == "extract":
            return f"{premise} -> extract ({', '.join(self.slot(names) for _ in range(3))})"
        if kind == "drop" or len(names) < 2:
            return f"{premise} and x[lemma=a, pos=NOUN] -> drop {self.rng.choice(names)}"
        a, b = self.rng.sample(names, 2)
        if kind == "link":
            return f"{premise} -> link {a} >{self.rng.choice(LABELS)} {b}"
        return f"{premise} -> merge" + (f" ({a}, {b})" if self.chance(0.7) else "")

    def rules(self, count):
        """Rules that load: a draw with a blocking error, such as a cycle of overrides, is drawn again."""
        while True:
            lines = []
            for i in range(count):
                kind = (
                    self.rng.choice(["extract", "extract", "extract", "merge", "merge", "link", "drop"])
                    if i
                    else "extract"
                )
                priority = self.rng.choice([0, 0, 1] if kind == "extract" else [0, 1, 2])
                overrides = f" overrides r{self.rng.randrange(i)}" if i and self.chance(0.3) else ""
                lines.append(f"rule r{i} priority {priority}{overrides}: {self.body(kind)}")
            try:
                return ruledsl.loads("\n".join(lines))
            except ruledsl.RuledslError:
                continue


class TreebankWriter(Writer):
    """Also writes `or`, every kind of `where` condition, `set` and `attach`."""

    def tests(self, share=0.15):
        if not self.chance(share):
            return ""
        more = [*TESTS, "projective=no", "projective=yes", "token_id=1 | 2", "has >amod", "not has <@dep"]
        a, b, c = self.rng.sample(more, 3)
        return f"[{self.rng.choice([a, a, f'{a} or {b}', f'({a}, {b}) or {c}'])}]"

    def condition(self, a, b):
        one, other = self.rng.choice(
            [("lemma", "lemma"), ("Tense", "Tense"), ("dep", "dep"), ("pos", "lemma")]
        )
        sign, near = self.rng.choice(["=", "!="]), f"{a} within {self.rng.randint(0, 3)} words of {b}"
        return self.rng.choice(
            [
                near,
                f"{a}.{one} {sign} {b}.{other}",
                f"{a} crosses {b}",
                f"{a} {sign} {b}",
                *[f"{a} may be {b}"] * 2,
            ]
        )

    def pattern(self, names, prefix="x", depth=0):
        text, known = super().pattern(names, prefix, depth)
        if len(known) < 4 and self.chance(0.15):
            tie = self.rng.choice(["crosses", "within 2 words of", "within 0 sentences of"])
            text += f" and {prefix}far{self.tests()} where {prefix}far {tie} {names[0]}"
            known = [*known, f"{prefix}far"]
        while len(known) > 1 and self.chance(0.35):
            text += f" where {self.condition(*self.rng.sample(known, 2))}"
        return text, known

    def edit(self, kind, a, b):
        if kind == "set":
            values = ["lemma = a", "lemma = z", 'lemma = ""', "pos = NOUN", "Tense = Past", 'Tense = ""']
            copies = [f"{name} = {b}.{name}" for name in ("lemma", "Tense", "dep")]
            return f"{a}.{self.rng.choice([*values, *copies, 'dep = amod', 'dep = punct'])}"
        label = self.rng.choice([*LABELS, "punct", "_"])
        return f"_ >ROOT {a}, {a} >{label} {b}" if self.chance(0.2) else f"{a} >{label} {b}"

    def body(self, kind):
        if kind == "extract" or self.chance(0.35):
            return super().body(kind)
        premise, names = self.pattern(["x"])
        if len(names) < 2 or self.chance(0.4):
            steps = self.rng.choice(["<_ >_", ">_ >_", f"<{self.rng.choice(LABELS)}", ">nsubj"])
            premise, names = f"x{self.tests(0.7)} {steps} y{self.tests(0.7)}", ["x", "y"]
        kind, count = self.rng.choice(["set", "attach"]), self.rng.choice([1, 1, 2])
        edits = (self.edit(kind, *self.rng.sample(names, 2)) for _ in range(count))
        return f"{premise} -> {kind} {', '.join(edits)}"


class ModuleWriter(Writer):
    """Writes three files whose definitions, links, `$names` and named slots often have the same names."""

    def __init__(self, rng, adjacent=False):
        super().__init__(rng, adjacent)
        self.names = {}
        self.depth = 0

    def pick(self, kind):
        return self.rng.choice(self.names[kind])

    def tests(self, share=0.15):
        if self.depth > 1 or not self.chance(0.5 * share + 0.05):
            return super().tests(share)
        self.depth += 1
        test = f"is {self.pick('test')}" if self.chance(0.6) else f"has {self.steps(False, 1)}"
        self.depth -= 1
        return f"[{'not ' * self.chance(0.3)}{test}]"

    def label(self):
        if self.chance(0.55):
            return super().label()
        step = self.pick("step")
        return self.rng.choice([step, step, step, f"({step} | amod)", "@dep", self.pick("let")])

    def path(self):
        return text if "only" not in (text := super().path()) or "@dep" not in text else self.path()

    def slot(self, names):
        a, b, step = self.rng.choice(names), self.rng.choice(names), self.pick("step")
        own = [
            f"{self.pick('slot')}({a}, {b})",
            f"phrase({a} along {step} | @dep without {self.pick('step')})",
        ]
        return self.rng.choice([super().slot(names), *own, f"phrase({a} along {self.pick('let')})"])

    def definition(self, name, places):
        recursive = f"x >{self.rng.choice(LABELS)} y and y" + (
            f" >{name} z" if places == 2 else f"[is {name}]"
        )
        if self.chance(0.25):
            return f"def {name}({'x, z' if places == 2 else 'x'}): {recursive}"
        if places == 2 and self.chance(0.7):
            return f"def {name}(a, b): a{self.tests()} {self.steps(False)} b{self.tests()}"
        while True:
            text = self.pattern(["x"], depth=1)[0]
            required = parse_premise(Source("<premise>", text)).required
            if len(required) >= places:
                return f"def {name}({', '.join(self.rng.sample(required, places))}): {text}"

    def file(self, uses, rules, first):
        prefixes = ["", *(f"{alias}." for _, alias in uses if alias)]
        bare = {"test": ["t", "u"], "step": ["f", "g", "k"], "slot": ["words"], "let": ["kinds"]}
        self.names = {
            kind: ["$" * (kind == "let") + prefix + name for prefix in prefixes for name in names]
            for kind, names in bare.items()
        }
        lines = [f'use "{name}.rules"' + (f" as {alias}" if alias else "") for name, alias in uses]

        def privately():
            return "private " * (not first and self.chance(0.4))

        if first or all(alias for _, alias in uses) or self.chance(0.3):
            hidden = "private " * (not first and not all(alias for _, alias in uses))
            lines.append(f"{hidden}let $kinds = {self.rng.choice(['f', 'g', 'k'])} | dobj")
            lines.append(f"{hidden}def words(n, m) = phrase(n along $kinds except m) m.lemma")
        for name, places in ("t", 1), ("u", 1), ("f", 2), ("g", 2):
            if first or self.chance(0.6) or (places == 1 and all(alias for _, alias in uses)):
                private = privately()
                base = f"def {name}({'a, b' if places == 2 else 'a'}): a >{self.rng.choice(LABELS)} b"
                more = [self.definition(name, places) for _ in range(self.rng.randint(0, 2))]
                lines += (private + line for line in [base, *more])
        for name in rules:
            kind = self.rng.choice(["extract", "extract", "extract", "merge", "link", "link", "drop"])
            body = self.body(kind)
            if "-> link" in body and self.chance(0.7):
                body = re.sub(r"(-> link \w+ >)\w+", r"\1k", body)
            lines.append(
                f"{privately()}rule {name} priority {self.rng.randint(0, 2) * (kind != 'extract')}: {body}"
            )
        return "\n".join(lines)

    def program(self, folder):
        """Rules that load: a file with a cycle through a negation is drawn again."""
        uses = {
            "base": [],
            "lib": [("base", self.rng.choice([None, "b"]))],
            "main": [("lib", self.rng.choice([None, "m"]))],
        }
        for name, rules in ("base", ["b1"]), ("lib", ["l1"]), ("main", ["m1", "m2", "m3"]):
            path = folder / f"{name}.rules"
            for _ in range(200):
                path.write_text(self.file(uses[name], rules, name == "base"), "utf-8")
                with suppress(ruledsl.RuledslError):
                    loaded = ruledsl.load(path)
                    break
            else:
                return self.program(folder)
        return loaded
