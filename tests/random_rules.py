"""Seeded random trees, and random rules that use every construct."""

import tempfile
from pathlib import Path

import ruledsl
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
