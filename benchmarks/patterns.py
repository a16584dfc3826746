"""The benchmark patterns, in ruledsl's notation and in treesearch's."""

SUBJECT = "v -[nsubj]-> s;"

# Each has a premise, the slots of its triple, and treesearch's query. None stands for a walk up the heads.
TWELVE = [
    ("h >amod d", ("h", '"amod"', "d"), "MATCH { h []; d []; h -[amod]-> d; }"),
    ("s <nsubj v >obj o", ("s", "v", "o"), f"MATCH {{ v []; s []; o []; {SUBJECT} v -[obj]-> o; }}"),
    (
        "s[pos=PRON] <nsubj v[pos=VERB, lemma=have] >obj o[pos=NOUN]",
        ("s", "v", "o"),
        'MATCH { v [upos="VERB" & lemma="have"]; s [upos="PRON"]; o [upos="NOUN"];'
        f" {SUBJECT} v -[obj]-> o; }}",
    ),
    ("v[lemma=announce] >nsubj s", ("v", '"by"', "s"), f'MATCH {{ v [lemma="announce"]; s []; {SUBJECT} }}'),
    (
        "s <nsubj v >obl o >case c",
        ("s", "v c", "o"),
        f"MATCH {{ v []; s []; o []; c []; {SUBJECT} v -[obl]-> o; o -[case]-> c; }}",
    ),
    (
        "s <nsubj v >obj o >nmod n >case c[lemma=of]",
        ("s", "v o c", "n"),
        'MATCH { v []; s []; o []; n []; c [lemma="of"];'
        f" {SUBJECT} v -[obj]-> o; o -[nmod]-> n; n -[case]-> c; }}",
    ),
    (
        "s <(nsubj | nsubj:pass | csubj) v >(obj | iobj | ccomp | xcomp) o",
        ("s", "v", "o"),
        "MATCH { v []; s []; o []; v -/nsubj|nsubj:pass|csubj/-> s; v -/obj|iobj|ccomp|xcomp/-> o; }",
    ),
    (
        "v[pos=VERB] >nsubj s unless v >obj _",
        ("s", '"does"', "v"),
        f'MATCH {{ v [upos="VERB"]; s []; {SUBJECT} v !-[obj]-> _; }}',
    ),
    ("v[lemma=say] >_+ d[pos=PROPN]", ("v", '"names"', "d"), None),
    ("v >nsubj s where s after v", ("v", '"precedes"', "s"), f"MATCH {{ v []; s []; {SUBJECT} v << s; }}"),
    (
        "v[lemma=/.*(ize|ise|ify)/] >obj o",
        ("v", '"obj"', "o"),
        "MATCH { v [lemma=/.*(ize|ise|ify)/]; o []; v -[obj]-> o; }",
    ),
    ("a <amod h >amod b", ("a", "h", "b"), "MATCH { h []; a []; b []; h -[amod]-> a; h -[amod]-> b; }"),
]

# For prose that spaCy has parsed. The engine was not tuned on these.
OTHERS = [
    (
        "e <nsubjpass v >agent b >pobj c",
        ("c", "v", "e"),
        "MATCH { v []; e []; b []; c []; v -[nsubjpass]-> e; v -[agent]-> b; b -[pobj]-> c; }",
    ),
    (
        "n[pos=NOUN] >prep p[lemma=of | in] >pobj o",
        ("n", "p", "o"),
        'MATCH { n [upos="NOUN"]; p [lemma=/of|in/]; o []; n -[prep]-> p; p -[pobj]-> o; }',
    ),
    (
        "s <nsubj v >dobj o maybe v >neg n",
        ("s", "v", "o"),
        f"MATCH {{ v []; s []; o []; {SUBJECT} v -[dobj]-> o; }} OPTIONAL {{ n []; v -[neg]-> n; }}",
    ),
    ("a >conj b >conj c", ("a", "b", "c"), "MATCH { a []; b []; c []; a -[conj]-> b; b -[conj]-> c; }"),
    (
        "v[Tense=Past] >advmod a where a before v",
        ("a", '"advmod"', "v"),
        'MATCH { v [feats.Tense="Past"]; a []; v -[advmod]-> a; a << v; }',
    ),
    (
        "n[pos=PROPN] >_ d unless n >det _",
        ("n", '"has"', "d"),
        'MATCH { n [upos="PROPN"]; d []; n -> d; n !-[det]-> _; }',
    ),
]

SETS = {"twelve": TWELVE, "others": OTHERS}


def rules(patterns):
    return "".join(
        f"rule p{i}: {premise} -> extract ({', '.join(slots)})\n"
        for i, (premise, slots, _) in enumerate(patterns)
    )
