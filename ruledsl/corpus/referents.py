"""What a pronoun stands for: by the input's coreference chains, or else by a small resolver for English."""

from __future__ import annotations

from itertools import groupby
from operator import itemgetter
from weakref import WeakKeyDictionary

import numpy as np
from polars import col

from ruledsl.arrays import Bools, Floats, Ints, ranges, row_keys
from ruledsl.corpus.corpus import Corpus
from ruledsl.corpus.entities import span_heads
from ruledsl.corpus.spans import COREFERENCE, NO_SPANS
from ruledsl.lazy import lazy

# The attributes that are read here.
ATTRIBUTES = "pos", "lemma", "Number"

_HE, _SHE, _IT, _THEY = 1, 2, 4, 8  # as bits: the pronouns that can stand for a word
_PRONOUNS = {
    **dict.fromkeys(("he", "him", "his", "himself"), _HE),
    **dict.fromkeys(("she", "her", "hers", "herself"), _SHE),
    **dict.fromkeys(("it", "its"), _IT),
    **dict.fromkeys(("they", "them", "their"), _THEY),
}
_MEN = (
    "mr mr. sir lord king prince duke emperor man boy father son brother husband uncle nephew monk gentleman"
)
_WOMEN = (
    "mrs mrs. ms ms. miss lady queen princess empress woman girl mother daughter sister wife aunt niece nun"
)
_PEOPLE = (
    "person child student teacher doctor nurse patient author writer president minister leader officer owner"
    " director founder manager worker player driver professor friend judge lawyer spokesperson candidate"
)
_NOUNS = {
    **dict.fromkeys(_MEN.split(), _HE),
    **dict.fromkeys(_WOMEN.split(), _SHE),
    **dict.fromkeys(_PEOPLE.split(), _HE | _SHE),
}
_SUBJECTS = "nsubj", "nsubjpass", "nsubj:pass"
_IN_NAME = "compound", "flat", "flat:name"
_IN_PHRASE = (*_IN_NAME, "det", "amod", "nummod", "poss", "nmod:poss")

# The resolver looks this many sentences back, and at most at this many words.
_SENTENCES, _CANDIDATES = 4, 50
# A candidate's score is the sum of these, and its share is the softmax of the scores.
_WEIGHTS = {
    "subject": 2.5,
    "main subject": 1.0,
    "object": 0.8,
    "possessor": 1.0,
    "pronoun": 1.5,
    "sentences back": -1.2,
    "other block": -0.5,
    "log of mentions": 0.7,
    "known person": 1.0,
    "name for it": -1.0,
}
_NO_REFERENT = {_HE: 0.0, _SHE: 0.0, _IT: 1.5, _THEY: 1.0}  # the score of standing for none of them
_ENOUGH = 0.55  # of the shares, for one word and its repeats
_NEGLIGIBLE = 0.01

_KNOWN: WeakKeyDictionary[Corpus, dict[int, tuple[int, int]]] = WeakKeyDictionary()


class _Words:
    """Tests on all of a corpus's words. The labels are spaCy's or UD's."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.all = corpus, np.arange(len(corpus.head))
        self.head = np.where(corpus.head < 0, self.all, corpus.head)

    @lazy
    def pronoun(self) -> Ints:
        return self.look_up(_PRONOUNS)

    def look_up(self, table: dict[str, int]) -> Ints:
        """The number that each word has in lower case, or 0."""
        lower = self.corpus.column("lower")
        numbers, codes = np.zeros(len(lower.vocabulary), np.int8), lower.vocabulary.codes
        for word in table.keys() & codes.keys():
            numbers[codes[word]] = table[word]
        return numbers.take(lower.codes)

    def among(self, attribute: str, *values: str) -> Bools:
        return self.corpus.column(attribute).among(values)

    def heading(self, dependents: Bools) -> Bools:
        marks = np.zeros(len(self.all), bool)
        marks[self.head[dependents & (self.corpus.head >= 0)]] = True
        return marks


def _agreement(words: _Words) -> tuple[Ints, Bools]:
    """The pronouns that can stand for each word, and whether it is known to be a person."""
    name, in_name = words.among("pos", "PROPN"), words.among("dep", *_IN_NAME)
    gender = words.look_up(_NOUNS)
    titles = (in_name & (gender > 0) & name.take(words.head)).nonzero()[0]
    gender[words.head.take(titles)] = gender.take(titles)
    # A person's name takes no article, and does not follow "in".
    place = words.among("lower", "in", "at", "near")
    thing = (
        words.heading(words.among("dep", "det") | place)
        | place.take(words.head)
        | words.among("is_upper", "yes")
    )
    plural = words.among("Number", "Plur")
    fits = np.where(gender > 0, gender, np.where(name & ~thing, _HE | _SHE | _IT, _IT))
    fits = np.where(plural, _THEY, fits | _THEY * words.heading(words.among("dep", "conj")))
    noun = (
        (name | words.among("pos", "NOUN")) & ~in_name & ~words.among("dep", "npadvmod", "nmod:tmod", "attr")
    )
    return np.where(words.pronoun > 0, words.pronoun, fits * noun), gender > 0


def _is_empty(words: _Words) -> Bools:
    """The "it" of "it is clear that", "it seems that" and "it is easy to", which stands for nothing."""
    clause = words.heading(words.among("dep", "ccomp", "xcomp", "csubj"))
    linking = words.among("lemma", "be", "seem", "appear", "take", "become", "turn") | words.among(
        "pos", "ADJ"
    )
    passive = words.among("dep", *_SUBJECTS[1:]) & words.heading(words.among("dep", "ccomp")).take(words.head)
    is_it: Bools = words.pronoun == _IT
    return is_it & ((clause & linking).take(words.head) | passive | words.among("dep", "expl"))


def _scores(words: _Words, pronoun: Ints, word: Ints, entity: Ints, person: Bools) -> Floats:
    """`entity` is equal for the words of one document that are spelled alike."""
    corpus, subject = words.corpus, words.among("dep", *_SUBJECTS)
    sentence, block = corpus.sentence, corpus.sentence_field("block").codes.take(corpus.sentence)
    is_pronoun, kind = words.pronoun.take(word) > 0, words.pronoun.take(pronoun)
    mentions = np.bincount(entity, (words.pronoun == 0) & (subject | words.among("dep", "poss", "nmod:poss")))
    features = {
        "subject": subject.take(word),
        "main subject": (subject & (corpus.depth == 1)).take(word),
        "object": words.among("dep", "dobj", "obj").take(word),
        "possessor": words.among("dep", "poss", "nmod:poss").take(word),
        "pronoun": is_pronoun,
        "sentences back": sentence.take(pronoun) - sentence.take(word),
        "other block": block.take(pronoun) != block.take(word),
        "log of mentions": np.log1p(mentions.take(entity.take(word))),
        "known person": person.take(word) & (kind <= _SHE),
        "name for it": words.among("pos", "PROPN").take(word) & (kind == _IT),
    }
    scores: Floats = np.sum([weight * features[name] for name, weight in _WEIGHTS.items()], axis=0)
    return scores


def resolve(corpus: Corpus) -> dict[int, int]:
    """For each third-person pronoun, the noun that it stands for, unless that is in doubt."""
    words = _Words(corpus)
    (fits, person), empty = _agreement(words), _is_empty(words)
    candidates, pronouns = ((fits > 0) & ~empty).nonzero()[0], ((words.pronoun > 0) & ~empty).nonzero()[0]
    sentence = corpus.sentence.take(pronouns)
    earliest = np.maximum(sentence - _SENTENCES, corpus.document_starts.take(corpus.document.take(sentence)))
    end = candidates.searchsorted(pronouns)
    first = np.maximum(candidates.searchsorted(corpus.starts.take(earliest)), end - _CANDIDATES)
    row, place = ranges(first, end - first)
    pronoun, word = pronouns.take(row), candidates.take(place)
    # Two arguments of one verb are different things: "Ann saw her".
    agrees = (fits.take(word) & words.pronoun.take(pronoun) > 0) & (
        words.head.take(word) != words.head.take(pronoun)
    )
    pronoun, word = pronoun[agrees], word[agrees]
    spelling = np.where(words.pronoun > 0, words.pronoun, corpus.column("lower").codes + _THEY + 1)
    entity = np.unique(row_keys([corpus.document.take(corpus.sentence), spelling]), return_inverse=True)[1]
    weight = np.exp(_scores(words, pronoun, word, entity, person))
    none = np.exp([_NO_REFERENT.get(kind, 0) for kind in range(_THEY + 1)]).take(words.pronoun)
    share = weight / (np.bincount(pronoun, weight, len(none)) + none).take(pronoun)
    likely = (share > _NEGLIGIBLE).nonzero()[0]
    rows = zip(
        *(each.take(likely).tolist() for each in (pronoun, word, words.pronoun.take(word), share)),
        strict=True,
    )
    found: dict[int, int] = {}
    for own, options in groupby(rows, itemgetter(0)):
        votes: dict[int, list[tuple[float, int]]] = {}
        for _, other, is_pronoun, part in options:
            # An earlier pronoun passes its share on to its own referent.
            if (noun := found.get(other) if is_pronoun else other) is not None:
                votes.setdefault(entity[noun], []).append((part, noun))
        for parts in votes.values():
            if sum(part for part, _ in parts) >= _ENOUGH:
                found[own] = max(parts)[1]
    return found


def _chained(corpus: Corpus) -> dict[int, int]:
    """For each pronoun in a coreference chain, the chain's first name, or else its first other mention."""
    spans = corpus.spans.frame.filter(layer=COREFERENCE)
    head = span_heads(corpus, spans["first"].to_numpy(), spans["last"].to_numpy())
    pos, document = corpus.column("pos").strings(head), corpus.document.take(corpus.sentence.take(head))
    mentions = spans.select("id", head=head, pos=pos, document=document).sort(col("pos") != "PROPN", "head")
    is_pronoun = col("pos").is_in(["PRON", "DET"])
    best = mentions.filter(~is_pronoun).unique(["document", "id"], keep="first")
    return dict(
        mentions.filter(is_pronoun).join(best, on=["document", "id"]).select("head", "head_right").rows()
    )


def _phrases(corpus: Corpus, nouns: Ints, plural: Bools) -> tuple[Ints, Ints]:
    """The first and last word of each noun with its close modifiers, and if `plural` with its conjuncts."""
    words = _Words(corpus)
    of_name = words.among("lower", "of") & words.among("pos", "PROPN").take(words.head)
    close = words.among("dep", *_IN_PHRASE) | of_name | of_name.take(words.head)
    below = (close | words.among("dep", "conj")) & (corpus.head >= 0)
    order = below.nonzero()[0]
    order = order.take(corpus.head.take(order).argsort(kind="stable"))
    heads, first, last = corpus.head.take(order), nouns.copy(), nouns.copy()
    row, word = np.arange(len(nouns)), nouns
    while len(row):
        start = heads.searchsorted(word)
        step, place = ranges(start, heads.searchsorted(word, "right") - start)
        row, word = row.take(step), order.take(place)
        wanted = close.take(word) | plural.take(row)
        row, word = row[wanted], word[wanted]
        np.minimum.at(first, row, word)
        np.maximum.at(last, row, word)
    return first, last


def _antecedents(corpus: Corpus) -> dict[int, int]:
    """A document that has coreference chains is not guessed about."""
    if (
        corpus.spans is NO_SPANS
        or not (chains := corpus.spans.frame.filter(layer=COREFERENCE)["first"]).len()
    ):
        return resolve(corpus)
    document = corpus.document.take(corpus.sentence)
    given = set(document.take(chains.to_numpy()).tolist())
    return {word: noun for word, noun in resolve(corpus).items() if document[word] not in given} | _chained(
        corpus
    )


def _referring(corpus: Corpus) -> dict[int, tuple[int, int]]:
    """For each pronoun that has a referent, the first and last word of that."""
    found = _antecedents(corpus)
    pronouns, nouns = (np.array([*each], np.intp) for each in (found, found.values()))
    first, last = _phrases(corpus, nouns, corpus.column("Number").among(["Plur"], pronouns))
    return dict(zip(found, zip(first.tolist(), last.tolist(), strict=True), strict=True))


def referents(corpus: Corpus, tokens: Ints) -> tuple[Ints, Ints]:
    """Every (row of `tokens`, word of what it stands for), for those that are pronouns with a referent."""
    if not len(rows := corpus.column("pos").among(["PRON"], tokens).nonzero()[0]):
        return rows, rows
    if corpus not in _KNOWN:
        _KNOWN[corpus] = _referring(corpus)
    first, last = np.array([_KNOWN[corpus].get(token, (0, -1)) for token in tokens.take(rows).tolist()]).T
    row, word = ranges(first, last - first + 1)
    return rows.take(row), word
