"""std:facts and the modules under it."""

import pytest

import ruledsl
from tests.parses import conllu

pytestmark = pytest.mark.model

RAW_TEXT = {
    "Marie Curie, who was born in Warsaw in 1867, won two prizes.": {
        ("Marie Curie", "was born in", "Warsaw"),
        ("Marie Curie", "was born in Warsaw in", "1867"),
        ("Marie Curie", "won", "two prizes"),
    },
    "The well-known author didn't write the long-awaited sequel.": {
        ("The well-known author", "didn't write", "the long-awaited sequel")
    },
    "Smoking cigarettes causes lung cancer.": {("Smoking cigarettes", "causes", "lung cancer")},
    "Aspirin failed to reduce fever and caused pain.": {
        ("Aspirin", "failed to reduce", "fever"),
        ("Aspirin", "caused", "pain"),
    },
    "The drug does not always reduce pain.": {("The drug", "does not always reduce", "pain")},
    "Bob will not buy the car, sell the house or leave town.": {
        ("Bob", "will not buy", "the car"),
        ("Bob", "will not sell", "the house"),
        ("Bob", "will not leave", "town"),
    },
    "Einstein was born on March 14, 1879.": {("Einstein", "was born on", "March 14, 1879")},
    "Cheetahs run faster than lions.": {("Cheetahs", "run faster than", "lions")},
    "Marie Curie, a Polish physicist, won two prizes.": {
        ("Marie Curie", "is", "a Polish physicist"),
        ("Marie Curie", "won", "two prizes"),
    },
    "Patients who smoke develop cancer.": {("Patients who smoke", "develop", "cancer")},
    "She did not mix bleach and ammonia.": {("She", "did not mix", "bleach and ammonia")},
    "Ann and Bob won gold and silver, respectively.": {("Ann", "won", "gold"), ("Bob", "won", "silver")},
    "Ann, Bob and Carl won gold, silver and bronze, respectively.": set(),
    "She works at the Bank of England.": {("She", "works at", "the Bank of England")},
    "Her son, John Berg, sold the farm.": {("John Berg", "sold", "the farm")},
    "We measured the gap using a ruler.": {
        ("We", "measured", "the gap"),
        ("We", "measured the gap using", "a ruler"),
    },
    "The study found a decrease in crime.": {("The study", "found a decrease in", "crime")},
    "Sales were higher in May.": {("Sales", "were higher in", "May")},
    "The match took place in Rome.": {("The match", "took place in", "Rome")},
    "The judge asked the firm to pay a fine.": {("The judge", "asked the firm to pay", "a fine")},
    "The drug was given at two grams per day.": {("The drug", "was given at", "two grams per day")},
    "She thanked the co-author.": {("She", "thanked", "the co-author")},
    "The clinic treats patients who smoke.": {("The clinic", "treats", "patients who smoke")},
    "The price of tea in China rose sharply.": {("The price of tea in China", "rose", "sharply")},
    "In my opinion, the film is good.": {("the film", "is", "good")},
    "The drug lowered pressure (by a third).": {("The drug", "lowered", "pressure")},
    "On Monday, the mayor said that the bridge is safe.": {
        ("the mayor", "said", "that the bridge is safe"),
        ("the bridge", "is", "safe"),
    },
    "She sold her house and car.": {("She", "sold", "her house"), ("She", "sold", "her car")},
    "The wall consists of sand and lime.": {("The wall", "consists of", "sand and lime")},
    "It is a mixture of sand and lime.": {("It", "is", "a mixture of sand and lime")},
    "He fled to Spain or Peru.": {("He", "fled to", "Spain or Peru")},
    "The drug is useful in asthma.": {("The drug", "is useful in", "asthma")},
    "They turned the barn into a shop.": {("They", "turned the barn into", "a shop")},
    "She raised concerns about the cost.": {("She", "raised concerns about", "the cost")},
    "She has read most of the book.": {("She", "has read", "most of the book")},
    "I like the song that he wrote.": {("I", "like", "the song that he wrote"), ("he", "wrote", "the song")},
    "She sings in Spain, at small clubs.": {("She", "sings in", "Spain"), ("She", "sings at", "small clubs")},
    "They hired Ann Berg, a lawyer.": {
        ("They", "hired", "Ann Berg"),
        ("They", "hired", "a lawyer"),
        ("Ann Berg", "is", "a lawyer"),
    },
    "The result depends on what he does.": {("The result", "depends on", "what he does")},
    "They regard the plan as harmless.": {("They", "regard the plan as", "harmless")},
    "She studied how bees find flowers.": {("She", "studied", "how bees find flowers")},
    "The law allows waste to be burned in winter.": {("The law", "allows waste to be burned in", "winter")},
    "Patrols have been stepped up.": {("Patrols", "have been", "stepped up")},
    "They hired the decorator(s).": {("They", "hired", "the decorator(s)")},
    "The bridge connects Dover with Calais.": {("The bridge", "connects Dover with", "Calais")},
    "The bank kept prices low.": {("The bank", "kept prices", "low")},
    "The bank acted to keep prices low.": {("The bank", "acted to keep prices", "low")},
    "They insisted on keeping prices low.": set(),
    "They sent him to Lima.": {("They", "sent him to", "Lima")},
    "On the other hand, bees make honey.": {("bees", "make", "honey")},
    "She admitted that he bought and sold guns.": {
        ("She", "admitted", "that he bought and sold guns"),
        ("he", "bought", "guns"),
        ("he", "sold", "guns"),
    },
    "Levels were 39 +/- 10 pg/ml.": set(),
    "They spent the winter of 1866-67 in Paris.": {
        ("They", "spent", "the winter of 1866-67"),
        ("They", "spent the winter of 1866-67 in", "Paris"),
    },
    "All four recovered quickly.": {("All four", "recovered", "quickly")},
    "The hymn was sung, and the crowd left.": {("The hymn", "was", "sung")},
    "Ann Berg, head of the union, resigned.": {("Ann Berg", "is", "head of the union")},
    "She knows how to bake bread.": {("She", "knows how to bake", "bread")},
    "Surprisingly, the shop sells wine.": {("the shop", "sells", "wine")},
    "Unlike Bob, Ann likes tea.": {("Ann", "likes", "tea")},
    "The decision to close the mine was a mistake.": {("The decision to close the mine", "was", "a mistake")},
    "Her skill in solving puzzles amazed the judges.": {
        ("Her skill in solving puzzles", "amazed", "the judges")
    },
    "The decision is an affront to voters.": {("The decision", "is an affront to", "voters")},
    "She found herself living in Rome.": {("She", "found", "herself living in Rome")},
    "It is her dream to visit Peru.": {("It", "is her dream to visit", "Peru")},
    "She learned more about owls.": {("She", "learned more about", "owls")},
    "The mechanisms remain poorly characterized.": {("The mechanisms", "remain", "poorly characterized")},
    "It is not just a toy.": {("It", "is not", "just a toy")},
    "They followed the advice that the mine be closed.": {
        ("They", "followed", "the advice that the mine be closed")
    },
    "They came to the conclusion that the wall consisted of sand.": {
        ("They", "came to", "the conclusion that the wall consisted of sand")
    },
    "We studied the safety and efficacy of adding salt.": {
        ("We", "studied", "the safety of adding salt"),
        ("We", "studied", "the efficacy of adding salt"),
        ("We", "studied the safety of adding", "salt"),
    },
    "He was a member of the Royal Society, the Linnean Society, and the British Academy.": {
        ("He", "was", "a member of the Royal Society"),
        ("He", "was a member of", "the Royal Society"),
    },
    "Ann and Bob are the owners.": set(),
    "She treats her dogs like children.": {("She", "treats her dogs like", "children")},
    "She dressed herself in silk.": {("She", "dressed herself in", "silk")},
    "She earns the same wage as Bob.": {("She", "earns the same wage as", "Bob")},
    "Despite the rain, they continued to cut hay.": {("they", "continued to cut", "hay")},
    "The cat had no fits in the first week (seven days).": {("The cat", "had no fits in", "the first week")},
    "She was kind enough to lend a pen.": {("She", "was kind enough to lend", "a pen")},
    "The witness came forward after the trial ended.": {
        ("The witness", "came", "forward"),
        ("The witness", "came forward after", "the trial ended"),
    },
    "The firm rented the hall from March to August.": {
        ("The firm", "rented", "the hall"),
        ("The firm", "rented the hall from", "March"),
        ("The firm", "rented the hall from March to", "August"),
    },
}


def test_every_rule_has_an_example():
    assert all(rule.examples for rule in ruledsl.load("std:facts").ruleset.rules)


@pytest.mark.parametrize("text", RAW_TEXT)
def test_raw_text(text):
    assert set(ruledsl.load("std:facts").extract(ruledsl.read(text=text)).tuples()) == RAW_TEXT[text]


MISPARSES = {
    "Ann/2/nsubj/PROPN:NNP sold/0/ROOT/VERB:VBD hay/2/dobj/NOUN:NN and/3/cc/CCONJ:CC Bob/3/conj/PROPN:NNP "
    "bought/2/conj/VERB:VBD oats/6/dobj/NOUN:NNS": {("Ann", "sold", "hay")},
    "Owls/2/nsubj/NOUN:NNS are/0/ROOT/AUX:VBP n’t/2/punct/PART:RB pets/2/attr/NOUN:NNS": {
        ("Owls", "are n’t", "pets")
    },
    "Owls/2/nsubj/NOUN:NNS are/0/ROOT/AUX:VBP n’t/2/attr/NOUN:NN tame/2/acomp/ADJ:JJ": set(),
    "She/3/nsubj/PRON:PRP ’d/3/punct/AUX:MD sell/0/ROOT/VERB:VB hay/3/dobj/NOUN:NN": {
        ("She", "’d sell", "hay")
    },
    "Last/2/amod/ADJ:JJ year/3/npadvmod/NOUN:NN was/0/ROOT/AUX:VBD dry/3/acomp/ADJ:JJ": {
        ("Last year", "was", "dry")
    },
    "Ann/2/nsubj/PROPN:NNP flew/0/ROOT/VERB:VBD on/2/prep/ADP:IN Ariel/3/pobj/PROPN:NNP ,/2/punct/PUNCT:, "
    "a/7/det/DET:DT glider/2/dobj/NOUN:NN": {("Ann", "flew on", "Ariel")},
    "Ann/2/nsubj/PROPN:NNP fed/0/ROOT/VERB:VBD a/4/det/DET:DT sheep/2/dobj/NOUN:NN dog/2/dep/NOUN:NN": set(),
}


@pytest.mark.parametrize("tree", MISPARSES)
def test_a_wrong_parse_gives_no_false_fact(tree, write):
    found = ruledsl.load("std:facts").extract(write("tree.conllu", conllu(tree)))
    assert set(found.tuples()) == MISPARSES[tree]
