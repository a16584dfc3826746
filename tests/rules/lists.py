"""Sentences with a list of any length in each place, and a count of the rows that rules need for them."""

from collections import Counter
from random import Random

from ruledsl.engine.matching import patterns
from ruledsl.engine.matching.matcher import Matcher
from ruledsl.engine.matching.operators import Traverse
from ruledsl.engine.slots import fill_slots

# Each item is its words as form/lemma/pos/tag/head/label. A head counts from 1, and 0 is the item's own.
FIRST, LAST = ["Ada", "Omar", "Lena", "Hugo", "Mira"], ["Berg", "Costa", "Novak", "Tanaka", "Weber", "Diaz"]
ITEMS = {
    "NAMES": [f"{a}/{a}/PROPN/NNP/2/compound {b}/{b}/PROPN/NNP/0/_" for a in FIRST for b in LAST],
    "NOUNS": [f"{w}/{w}/NOUN/NN/0/_" for w in ("fever", "nausea", "smoke", "dust", "pain", "noise", "salt")],
    "VERBS": [f"{w}ed/{w}/VERB/VBD/0/_" for w in ("wash", "paint", "clean", "test", "pack", "check")],
    "THINGS": [
        f"the/the/DET/DT/2/det {w}/{w}/NOUN/NN/0/_ of/of/ADP/IN/2/prep cars/car/NOUN/NNS/3/pobj"
        for w in ("noise", "smoke", "weight")
    ],
    "PLANS": [f"will/will/AUX/MD/2/aux {v}/{v}/VERB/VB/0/_" for v in ("sing", "dance", "read")],
    "DENIED": [f"no/no/DET/DT/2/det {w}/{w}/NOUN/NN/0/_" for w in ("fever", "nausea", "pain")],
    "CLAUSES": [f"{s}/{s}/PROPN/NNP/2/nsubj slept/sleep/VERB/VBD/0/_" for s in FIRST],
    "PLACES": [f"in/in/ADP/IN/0/_ {s}/{s}/PROPN/NNP/1/pobj" for s in ("Rome", "Oslo", "Lima")],
    "ACTS": [
        f"{v}/{v}/VERB/VB/0/_ {n}s/{n}/NOUN/NNS/1/dobj"
        for v in ("wash", "paint", "sell")
        for n in ("car", "boat", "door")
    ],
}
SHE, NOT = "She/she/PRON/PRP", "did/do/AUX/VBD/4/aux not/not/PART/RB/4/neg"
FRAMES = {
    "subject": "NOUNS/2/nsubj cause/cause/VERB/VBP/0/ROOT asthma/asthma/NOUN/NN/2/dobj",
    "named subject": "NAMES/2/nsubj wrote/write/VERB/VBD/0/ROOT books/book/NOUN/NNS/2/dobj",
    "object": "Smog/smog/NOUN/NN/2/nsubj causes/cause/VERB/VBZ/0/ROOT NOUNS/2/dobj",
    "denied object": f"{SHE}/4/nsubj {NOT} meet/meet/VERB/VB/0/ROOT NAMES/4/dobj",
    "agent": "It/it/PRON/PRP/3/nsubjpass was/be/AUX/VBD/3/auxpass written/write/VERB/VBN/0/ROOT "
    "by/by/ADP/IN/3/agent NAMES/4/pobj",
    "cause": "Asthma/asthma/NOUN/NN/3/nsubjpass is/be/AUX/VBZ/3/auxpass caused/cause/VERB/VBN/0/ROOT "
    "by/by/ADP/IN/3/agent NOUNS/4/pobj",
    "preposition": f"{SHE}/2/nsubj sent/send/VERB/VBD/0/ROOT books/book/NOUN/NNS/2/dobj "
    "to/to/ADP/IN/2/prep NAMES/4/pobj",
    "of": f"{SHE}/2/nsubj studies/study/VERB/VBZ/0/ROOT causes/cause/NOUN/NNS/2/dobj "
    "of/of/ADP/IN/3/prep NOUNS/4/pobj",
    "exposure": f"{SHE}/2/nsubj developed/develop/VERB/VBD/0/ROOT asthma/asthma/NOUN/NN/2/dobj "
    "after/after/ADP/IN/2/prep NOUNS/4/pobj",
    "event": f"{SHE}/2/nsubj developed/develop/VERB/VBD/0/ROOT NOUNS/2/dobj "
    "after/after/ADP/IN/2/prep surgery/surgery/NOUN/NN/4/pobj",
    "apposition": f"{SHE}/2/nsubj met/meet/VERB/VBD/0/ROOT friends/friend/NOUN/NNS/2/dobj "
    ",/,/PUNCT/,/3/punct NAMES/3/appos",
    "verbs": f"{SHE}/2/nsubj VERBS/0/ROOT",
    "verbs with objects": f"{SHE}/3/nsubj will/will/AUX/MD/3/aux ACTS/0/ROOT",
    "between": f"{SHE}/2/nsubj chose/choose/VERB/VBD/0/ROOT between/between/ADP/IN/2/prep NOUNS/3/pobj",
    "denied verbs": f"{SHE}/4/nsubj {NOT} ACTS/0/ROOT",
    "long items": "Smog/smog/NOUN/NN/2/nsubj causes/cause/VERB/VBZ/0/ROOT THINGS/2/dobj",
    "long subjects": "THINGS/2/nsubj cause/cause/VERB/VBP/0/ROOT asthma/asthma/NOUN/NN/2/dobj",
    "auxiliaries": f"{SHE}/2/nsubj PLANS/0/ROOT",
    "infinitives": f"{SHE}/2/nsubj tried/try/VERB/VBD/0/ROOT to/to/PART/TO/4/aux ACTS/2/xcomp",
    "clauses": "CLAUSES/0/ROOT",
    "prepositions": f"{SHE}/2/nsubj lived/live/VERB/VBD/0/ROOT PLACES/2/prep",
    "reported": f"{SHE}/2/nsubj doubts/doubt/VERB/VBZ/0/ROOT NOUNS/4/nsubj help/help/VERB/VBP/2/ccomp",
    "relative": "People/people/NOUN/NNS/4/nsubj who/who/PRON/WP/3/nsubj VERBS/1/relcl "
    "left/leave/VERB/VBD/0/ROOT",
    "such as": "Irritants/irritant/NOUN/NNS/5/nsubj such/such/ADJ/JJ/3/amod as/as/ADP/IN/1/prep NOUNS/3/pobj "
    "cause/cause/VERB/VBP/0/ROOT asthma/asthma/NOUN/NN/5/dobj",
    "no verb": "NAMES/0/ROOT",
    "denied items": f"{SHE}/2/nsubj had/have/VERB/VBD/0/ROOT DENIED/2/dobj",
    "modifiers": f"{SHE}/2/nsubj sold/sell/VERB/VBD/0/ROOT NOUNS/4/nmod pills/pill/NOUN/NNS/2/dobj",
}


def words(frame, length, joint="conj"):
    """A frame's words, with `length` items in its list.

    Each item hangs on the one before it by the label `joint`. With "or", that word stands between all of
    them, and with "flat" they all hang where the first does.
    """
    out, place, random = [], {0: None}, Random(length)
    for number, part in enumerate(FRAMES[frame].split(), 1):
        *word, head, label = part.split("/")
        if word[0] not in ITEMS:
            place[number] = len(out)
            out.append([*word, ("frame", int(head)), label])
            continue
        link = top = ("frame", int(head))
        later = {"or": "conj", "flat": label}.get(joint, joint)
        for i in range(length):
            link = top if joint == "flat" else link
            if i and (joint == "or" or i == length - 1):
                out.append([*["or" if joint == "or" else "and"] * 2, "CCONJ", "CC", link, "cc"])
            elif i:
                out.append([",", ",", "PUNCT", ",", link, "punct"])
            start, above = len(out), link
            for *each, inner, own in (w.split("/") for w in random.choice(ITEMS[word[0]]).split()):
                if inner == "0":
                    link = ("word", len(out))
                    place.setdefault(number, len(out))
                    out.append([*each, above, later if i else label])
                else:
                    out.append([*each, ("word", start + int(inner) - 1), own])
    heads = [at if kind == "word" else place[at] for *_, (kind, at), _ in out]
    return [(*w[:4], 0 if head is None else head + 1, w[5]) for w, head in zip(out, heads, strict=True)]


def tree(frame, length, joint="conj"):
    """The sentence as CoNLL-U."""
    rows = enumerate(words(frame, length, joint), 1)
    return "".join(f"{i}\t{f}\t{m}\t{p}\t{t}\t_\t{h}\t{d}\t_\t_\n" for i, (f, m, p, t, h, d) in rows) + "\n"


def text(frame, length):
    return " ".join(word[0] for word in words(frame, length)).replace(" ,", ",") + "."


def rows(ruleset, corpus, monkeypatch):
    """For each rule and definition, all the partial matches that it makes, and the words in its slots."""
    counts, running = Counter(), []
    cross, take, match = Traverse._cross, patterns.rows_of, Matcher.__call__

    def counted(move, view, walks, down):
        crossed = cross(move, view, walks, down)
        counts[running[-1]] += (walks.size + crossed.size) * (1 + len(crossed.trail) // 8)
        return crossed

    def joined(table, rows):
        counts[running[-1]] += len(rows)
        return take(table, rows)

    def matched(matcher, *arguments):
        running.append(matcher.name)
        found = match(matcher, *arguments)
        counts[running.pop()] += len(found)
        return found

    with monkeypatch.context() as patch:
        patch.setattr(Traverse, "_cross", counted)
        patch.setattr(patterns, "rows_of", joined)
        patch.setattr(Matcher, "__call__", matched)
        for rule, graph, found, *_ in ruleset.run(corpus, edits=False):
            if len(found):
                slots = fill_slots(rule.action, graph, found)
                counts[f"{rule.name.text} slots"] = sum(len(item.row) for slot in slots for item in slot)
    return counts
