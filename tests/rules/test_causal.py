"""std:causal on plain prose, on reports of exposure, and on sentences that assert no cause."""

import re
from pathlib import Path

import pytest

import ruledsl
from ruledsl.corpus.options import ReadOptions
from ruledsl.corpus.text.parsing import parse_sentences
from tests.rules.test_guards import MERGES

pytestmark = pytest.mark.model

CAUSES = {
    "Lack of sleep causes fatigue and poor concentration.": {
        ("Lack of sleep", "causes", "fatigue and poor concentration")
    },
    "Inflation results from an excess of money.": {("excess of money", "results from", "Inflation")},
    "A rise in oil prices leads to inflation.": {("rise in oil prices", "leads to", "inflation")},
    "Smoking and drinking cause cancer.": {("Smoking", "cause", "cancer"), ("drinking", "cause", "cancer")},
    "The earthquake triggered a tsunami, which caused a meltdown.": {
        ("earthquake", "triggered", "a tsunami"),
        ("tsunami", "caused", "a meltdown"),
    },
    "Eating raw fish can cause food poisoning.": {("Eating raw fish", "can cause", "food poisoning")},
    "The drought caused food prices to rise.": {("drought", "caused", "food prices to rise")},
    "The policy gave rise to protests.": {("policy", "gave rise to", "protests")},
    "The main cause of the fire was a faulty heater.": {("faulty heater", "cause of", "the fire")},
    "Obesity increases the risk of diabetes.": {("Obesity", "increases the risk of", "diabetes")},
    "Smoking is associated with lung cancer.": {("Smoking", "associated with", "lung cancer")},
    "Flights were delayed due to fog.": {("fog", "due to", "Flights were delayed")},
    "The factory closed as a result of the strike.": {("strike", "as a result of", "The factory closed")},
    "Flooding occurred after the storm.": {("storm", "occurred after", "Flooding")},
    "The treatment caused pain.": {("treatment", "caused", "pain")},
    "Side effects of the drug include nausea, headache and rash.": {
        ("drug", "Side effects of", "nausea, headache and rash")
    },
    "We describe a case of severe quinine-induced deafness.": {("quinine", "induced", "deafness")},
    "Kidney failure associated with oral quinine therapy.": {
        ("quinine", "associated with", "Kidney failure")
    },
    "A boy developed a rash after two weeks of treatment with penicillin.": {
        ("penicillin", "developed after", "a rash")
    },
    "Take aspirin to relieve pain from burns.": {("burns", "from", "pain")},
    "The pain from the burn did not last.": {("burn", "from", "The pain")},
    "Sinusitis is an inflammation of the sinuses caused by a virus.": {
        ("virus", "caused", "an inflammation of the sinuses"),
        ("virus", "caused", "Sinusitis"),
    },
    "Her book is a study of the damage caused by floods.": {("floods", "caused", "the damage")},
    "The delay was caused by wet and windy weather.": {("wet and windy weather", "caused", "The delay")},
    "The rash was caused by a type of mite.": {("mite", "caused", "The rash")},
    "The sting causes swelling.": {("sting", "causes", "swelling")},
    "Stress from work is common.": {("work", "from", "Stress")},
    "Anger over the cuts is growing.": {("cuts", "over", "Anger")},
    "The jam was caused in part by a broken truck.": {("broken truck", "caused", "The jam")},
    "The leak led directly to a shutdown.": {("leak", "led directly to", "a shutdown")},
    "The crash was caused by ice, not by speed.": {("ice", "caused", "The crash")},
    "The outage was caused by a fault in a cable.": {("fault in a cable", "caused", "The outage")},
    "The decline was caused by high, volatile prices.": {("high, volatile prices", "caused", "The decline")},
    'The delay was caused by "technical problems".': {("technical problems", "caused", "The delay")},
    "The erosion of the cliffs along the shore caused by storms has closed the path.": {
        ("storms", "caused", "The erosion of the cliffs along the shore")
    },
    "The bacteria living in the mouth cause decay.": {("bacteria", "cause", "decay")},
    "The damage that the storm caused was enormous.": {("storm", "caused", "The damage")},
    "Exposure to sunlight causes freckles.": {("Exposure to sunlight", "causes", "freckles")},
    "The drug causes a condition known as tinnitus.": {
        ("drug", "causes", "a condition"),
        ("drug", "causes", "tinnitus"),
    },
    "The war brought famine to the region.": {("war", "brought", "famine")},
    "The eruption created a huge lake.": {("eruption", "created", "a huge lake")},
    "The engine produces a lot of noise.": {("engine", "produces", "a lot of noise")},
    "The fire started from a cigarette.": {("cigarette", "started from", "The fire")},
    "She suffered burns to her hands from the steam.": {("steam", "from", "burns to her hands")},
    "Infection through contact is rare.": {("contact", "through", "Infection")},
    "Beware of germs that cause disease.": {("germs", "cause", "disease")},
    "Doctors could not stop the bleeding caused by the wound.": {("wound", "caused", "the bleeding")},
    "They banned a cancer-causing dye.": {("dye", "causing", "cancer")},
    "CONCLUSION: The rash was caused by penicillin.": {("penicillin", "caused", "The rash")},
    "The rash was due to a virus rather than penicillin.": {("virus", "due to", "The rash")},
    "She developed a rash after penicillin but not after aspirin.": {
        ("penicillin", "developed after", "a rash")
    },
    # Nouns that no list has.
    "The ruts in the lane caused by tractors are deep.": {("tractors", "caused", "The ruts in the lane")},
    "He made a packet from selling umbrellas.": {("selling umbrellas", "from", "a packet")},
    "The migration after the famine emptied the valley.": {("famine", "after", "The migration")},
    "She has a severe stammer from the ordeal.": {("ordeal", "from", "a severe stammer")},
    "Xerostomy is a condition of the mouth caused by drugs.": {
        ("drugs", "caused", "a condition of the mouth"),
        ("drugs", "caused", "Xerostomy"),
    },
    # Phrases.
    "The gap was caused by a series of cuts, not the weather.": {("cuts", "caused", "The gap")},
    "The queues were caused by new rules on the border and by fog.": {
        ("new rules", "caused", "The queues"),
        ("fog", "caused", "The queues"),
    },
    "The outage was caused last week by a storm.": {("storm", "caused", "The outage")},
    "The virus has caused by far the most deaths.": {("virus", "caused", "the most deaths")},
    "Some of these faults resulted in fires.": {("these faults", "resulted in", "fires")},
    "The ruling caused him great anguish.": {("ruling", "caused", "great anguish")},
    "The noise was caused by hail hitting the roof.": {("hail hitting the roof", "caused", "The noise")},
    "The scare prompted the firm to recall the toys.": {("scare", "prompted", "the firm to recall the toys")},
    "The illness was caused by drug abuse.": {("drug abuse", "caused", "The illness")},
    "The rash was caused by herbal therapy.": {("herbal therapy", "caused", "The rash")},
    "Profit from exports is tax-free.": {("exports", "from", "Profit")},
    "They showed photographs of the ruts caused by tractors.": {("tractors", "caused", "the ruts")},
    # Clauses and further triggers.
    "The pass is dangerous because of ice.": {("ice", "because of", "The pass is dangerous")},
    "Because of its speed, the method is a favourite.": {
        ("its speed", "Because of", "the method is a favourite")
    },
    "Salt prevents the road from freezing.": {("Salt", "prevents", "the road from freezing")},
    "The typical symptoms are those of neuroleptic-induced tremor.": {("neuroleptic", "induced", "tremor")},
    "The poet died of cholera.": {("cholera", "of", "The poet died")},
    "The talks culminated in a treaty.": {("talks", "culminated in", "a treaty")},
}


def triples_of(sentences, merges=""):
    corpus = parse_sentences(sentences, ReadOptions(), "test")
    found = {number: set() for number in corpus.sentences["sentence_id"]}
    for row in ruledsl.loads(f'use "std:causal"\n{merges}').extract(corpus):
        found[row.sentence_id].add((row.subject, row.relation, row.object))
    return dict(zip(sentences, found.values(), strict=True))


def test_every_rule_has_an_example():
    assert all(rule.examples for rule in ruledsl.load("std:causal").ruleset.rules)


def test_causes():
    assert triples_of(list(CAUSES)) == CAUSES


@pytest.mark.parametrize("merges", ["", *MERGES.values()], ids=["unmerged", *MERGES])
def test_a_doubt_stays_in_the_triple_or_there_is_none(merges):
    lines = Path(__file__).with_name("no_causes.txt").read_text(encoding="utf-8").splitlines()
    cues = dict(line.partition(" | ")[::2] for line in lines if line and line[0] != "#")
    asserted = [
        (sentence, triple)
        for sentence, triples in triples_of(list(cues), merges).items()
        for triple in triples
        if cues[sentence] not in re.findall(r"\w+", " ".join(triple).lower())
    ]
    assert asserted == []


def test_a_long_list_gives_each_cause():
    causes = ["aspirin", "quinine", "warfarin", "heparin", "insulin"] * 8
    text = f"She developed a rash after taking {' and '.join(causes)}."
    triples = ruledsl.load("std:causal").extract(ruledsl.read(text=text))
    assert [row.subject for row in triples] == causes
