"""The labels, tags and features of the common annotation schemes."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache

from ruledsl.syntax.labels import spellings


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(text: str) -> dict[str, str]:
    """Lines of a name and what follows it."""
    return {
        name: rest.strip() for name, _, rest in (line.partition(" ") for line in text.strip().split("\n"))
    }


_MEANINGS = _table("""
ROOT        the top of the sentence
acl         a clause that modifies a noun: "a plan *to quit*"
acomp       an adjective that completes a verb: "it looks *safe*"
advcl       a clause of time, cause, condition or purpose: "rest if it *hurts*"
advmod      an adverb that modifies its head: "acts *quickly*"
agent       the "by" of a passive's doer: "caused *by* smoking"
amod        an adjective that modifies a noun: "*chronic* pain"
appos       a noun that renames the one before it: "aspirin, a *painkiller*"
attr        the noun after a form of "be": "zinc is a *metal*"
aux         a helping verb: "*may* cause"
auxpass     the helping verb of a passive: "*was* treated"
case        a preposition or possessive marker, under its noun: "*in* mice"
cc          a coordinating word: "diet *and* sleep"
ccomp       a complement clause with its own subject: "shows that it *works*"
clf         a classifier that goes with a counted noun
compound    a noun that modifies a noun: "*heart* attack"
conj        a later member of a coordination: "diet and *sleep*"
cop         a form of "be" under its predicate: "zinc *is* safe"
csubj       a clause as subject: "*running* daily helps"
csubjpass   a clause as the subject of a passive: "that it *works* was shown"
dative      the receiver, with or without "to": "gave *them* zinc"
dep         a dependent of no known kind
det         a determiner: "*the* dose"
discourse   an interjection or filler: "*well*, it works"
dislocated  a phrase set apart from its clause: "*zinc*, it works"
dobj        the direct object: "causes *rash*"
expl        an empty "there" or "it": "*there* is a risk"
fixed       a later word of a set function phrase: "because *of*"
flat        a later word of a name or date with no head: "New *York*"
goeswith    the rest of a word that was wrongly split
intj        an interjection: "*well*, it works"
iobj        the indirect object: "gave *them* zinc"
list        a later item of a list that is no sentence
mark        the word that opens a subordinate clause: "*if* it hurts"
meta        matter outside the sentence, such as an item number
mwe         another word of a set function phrase: "*because* of"
neg         a negation: "does *not* cause"
nmod        a noun phrase that modifies a noun: "risk of *stroke*"
npadvmod    a noun phrase used as an adverb: "two *days* later"
nsubj       the subject: "*zinc* causes rash"
nsubjpass   the subject of a passive: "*rash* is caused"
number      a part of a compound number: "*four* million"
nummod      a number that counts a noun: "*three* doses"
obl         a noun phrase, mostly with a preposition, under a verb or adjective: "works in *mice*"
oprd        what is said of the object: "found it *safe*"
orphan      a dependent whose verb is left out: "and Bo *tea*"
parataxis   a clause set beside another with no linking word
pcomp       a clause after a preposition: "by *running*"
pobj        the noun after a preposition: "in *mice*"
poss        a possessor: "the *patient*'s age"
possessive  the possessive marker: "the patient*'s* age"
preconj     the first half of a paired conjunction: "*both* diet and sleep"
predet      a word before the determiner: "*all* the doses"
prep        a preposition, above its noun: "works *in* mice"
prt         a verb's particle: "wears *off*"
punct       a punctuation mark
quantmod    a word that modifies a number: "*about* ten"
relcl       a relative clause: "a drug that *works*"
reparandum  words that the speaker then corrects
subtok      a piece of a word that the tokeniser split
tmod        a noun phrase of time: "rested last *week*"
vmod        a participle or infinitive that modifies its head: "drugs *taken* daily"
vocative    the one spoken to: "*doctor*, it hurts"
xcomp       a complement clause with no subject of its own: "tends to *rise*"
abbrev      an abbreviation in brackets after its long form
complm      the "that" or "whether" that opens a complement clause
infmod      an infinitive that modifies a noun: "a plan to *quit*"
partmod     a participle that modifies its head: "drugs *taken* daily"
purpcl      a clause of purpose: "ran in order to *recover*"
rel         the word that opens a relative clause and has no other role
ref         the relative pronoun that stands for a noun, in enhanced graphs
""")

_TIGER = _table("""
ac     a further part of a preposition or postposition
adc    a part of an adjective of several words
ag     a genitive attribute
ams    a measure that goes with an adjective
app    an apposition
avc    a part of an adverb of several words
cc     what something is compared with
cd     a coordinating conjunction
cj     a member of a coordination
cm     the "als" or "wie" of a comparison
cp     the word that opens a subordinate clause
cvc    the prepositional phrase of a light verb
da     a dative
dh     the head of reported speech
dm     a discourse marker such as "ja"
ep     an empty "es"
ju     a conjunction that opens a sentence
mnr    a modifier after its noun
mo     a modifier
ng     a negation
nk     a core part of a noun phrase: article, adjective, or the noun under a preposition
nmc    a part of a number of several words
oa     an accusative object
oa2    a second accusative object
oc     a clause or verb as object
og     a genitive object
op     a prepositional object
par    a parenthesis
pd     a predicative
pg     a "von" phrase in place of a genitive
ph     a placeholder for a later clause
pm     the particle "zu" or "am"
pnc    a part of a proper name
rc     a relative clause
re     the clause that a placeholder stands for
rs     reported speech
sb     the subject
sbp    the doer in a passive
sp     a subject or a predicative
svp    a separable verb prefix
uc     a part of an unanalysed unit
vo     a vocative
""")


def _scheme(labels: str) -> dict[str, str]:
    return {label: _MEANINGS[label] for label in labels.split()}


_COMMON = """ROOT advcl advmod amod appos aux auxpass cc ccomp compound conj csubj csubjpass dep det dobj expl
    mark nsubj nsubjpass nummod parataxis poss prt punct relcl xcomp """
_PREPOSITIONAL = _COMMON + "acomp agent attr neg npadvmod pcomp pobj preconj predet prep quantmod "

UD, SPACY, STANFORD, TIGER = "Universal Dependencies", "spaCy English", "Stanford", "TIGER (spaCy German)"
# Each scheme's labels in their first spelling, with their meanings. A dependent is marked *so*.
SCHEMES: dict[str, dict[str, str]] = {
    UD: _scheme(
        _COMMON + "acl case clf cop discourse dislocated fixed flat goeswith iobj list nmod obl orphan ref "
        "reparandum vocative"
    ),
    SPACY: _scheme(_PREPOSITIONAL + "acl case dative intj meta nmod oprd subtok"),
    STANFORD: _scheme(
        _PREPOSITIONAL + "abbrev complm cop discourse goeswith infmod iobj mwe number partmod possessive "
        "purpcl ref rel tmod vmod"
    ),
    TIGER: _scheme("ROOT dep punct") | _TIGER,
}

# What a `scheme` statement calls them.
SCHEME_NAMES = {"spacy": SPACY, "ud": UD, "tiger": TIGER, "stanford": STANFORD}
# The label that each scheme gives to the words of NOT.
NEGATION = {UD: "advmod", SPACY: "neg", STANFORD: "neg", TIGER: "ng"}
NOT = _words("not n't n’t nicht")

# The subtypes that many UD treebanks have. A treebank is free to add others.
UD_SUBTYPES = _words(
    """acl:relcl advcl:relcl advmod:emph advmod:lmod advmod:neg aux:pass cc:preconj compound:lvc compound:prt
    compound:redup compound:svc csubj:outer csubj:pass det:numgov det:nummod det:poss det:predet expl:impers
    expl:pass expl:pv flat:foreign flat:name nmod:desc nmod:npmod nmod:poss nmod:tmod nmod:unmarked
    nsubj:cop nsubj:outer nsubj:pass nsubj:xsubj nummod:gov obl:agent obl:arg obl:lmod obl:mod obl:npmod
    obl:tmod obl:unmarked"""
)

POS = _words("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SPACE SYM VERB X")
PENN = _words("""
    CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG
    VBN VBP VBZ WDT WP WP$ WRB ADD AFX GW HYPH NFP XX _SP $ # '' `` , . : -LRB- -RRB-""")
STTS = _words("""
    ADJA ADJD ADV APPO APPR APPRART APZR ART CARD FM ITJ KOKOM KON KOUI KOUS NE NN NNE PAV PDAT PDS PIAT
    PIDAT PIS PPER PPOSAT PPOSS PRELAT PRELS PRF PROAV PTKA PTKANT PTKNEG PTKVZ PTKZU PWAT PWAV PWS TRUNC
    VAFIN VAIMP VAINF VAPP VMFIN VMINF VMPP VVFIN VVIMP VVINF VVIZU VVPP XY $( $, $.""")
ENTITIES = _words("""
    CARDINAL DATE EVENT FAC GPE LANGUAGE LAW LOC MISC MONEY NORP ORDINAL ORG PER PERCENT PERSON
    PRODUCT QUANTITY TIME WORK_OF_ART""")

# UD's features, and the few that spaCy's models add, with their usual values.
FEATURES = {
    name: _words(values)
    for name, values in _table(f"""
Abbr      Yes
AdpType   Circ Post Prep Voc
Animacy   Anim Hum Inan Nhum
Aspect    Hab Imp Iter Perf Prog Prosp
Case      Abe Abl Abs Acc Ade All Ben Cau Com Dat Ela Erg Ess Gen Ill Ine Ins Loc Nom Par Tem Ter Tra Voc
Clusivity Ex In
ConjType  Cmp Comp Oper
Definite  Com Cons Def Ind Spec
Degree    Abs Aug Cmp Dim Equ Pos Sup
Deixis    Abv Bel Even Med Nvis Prox Remt
Evident   Fh Nfh
ExtPos    {" ".join(POS)}
Foreign   Yes
Form      Adn Aux Compl Cop Direct Ecl Emp HPref Indirect Len VF
Gender    Com Fem Masc Neut
Mood      Adm Cnd Des Imp Ind Int Irr Jus Nec Opt Pot Prp Qot Sub
NumForm   Combi Digit Roman Word
NumType   Card Dist Frac Mult Ord Range Sets
Number    Coll Count Dual Grpa Grpl Inv Pauc Plur Ptan Sing Tri
Person    0 1 2 3 4
Polarity  Neg Pos
Polite    Elev Form Humb Infm
Poss      Yes
PronType  Art Dem Emp Exc Ind Int Neg Prs Rcp Rel Tot
PunctSide Fin Ini
PunctType Brck Colo Comm Dash Elip Excl Peri Qest Quot Semi
Reflex    Yes
Style     Arch Coll Expr Form Rare Slng Vrnc Vulg
Tense     Fut Imp Past Pqp Pres
Typo      Yes
VerbForm  Conv Fin Gdv Ger Inf Part Sup Vnoun
VerbType  Aux Cop Light Mod
Voice     Act Antip Bfoc Cau Dir Inv Lfoc Mid Pass Rcp
""").items()
}


@lru_cache(1024)
def schemes_of(label: str) -> tuple[str, ...]:
    """The schemes that have a label. UD has every subtype of its labels.

    >>> schemes_of("pobj"), schemes_of("obl:dose"), schemes_of("nsbuj")
    (('spaCy English', 'Stanford'), ('Universal Dependencies',), ())
    """
    listed = tuple(name for name, labels in SCHEMES.items() if spellings(label)[0] in labels)
    base, _, subtype = label.partition(":")
    return listed or ((UD,) if subtype and spellings(base)[0] in SCHEMES[UD] else ())


def named_schemes(schemes: Collection[str]) -> str:
    """Schemes as a message names them. Stanford goes unsaid beside spaCy's, which grew out of it."""
    return " or ".join(
        each for each in SCHEMES if each in schemes and (each != STANFORD or SPACY not in schemes)
    )


def meaning(label: str) -> str | None:
    """One line on what a label's dependent is, or None for a label of no scheme."""
    schemes = schemes_of(label)
    if not schemes:
        return None
    labels = SCHEMES[schemes[0]]
    return (
        labels.get(spellings(label)[0]) or f"a kind of `{(base := label.partition(':')[0])}`, {meaning(base)}"
    )
