"""Text that is not in the model's language."""

import pytest
import spacy

import ruledsl
from ruledsl.corpus.text import language_check, parsing
from ruledsl.corpus.text.language_check import other_language
from ruledsl.corpus.text.tokenizing import tokenized

GERMAN = "Die Ärztin hat dem Kind eine Salbe gegeben, weil sich die Wunde nicht schließen wollte."
ENGLISH = "The doctor gave the child an ointment, because the wound would not close."
FOREIGN = {
    "German": GERMAN,
    "Spanish": "La médica le dio una pomada al niño porque la herida no se cerraba.",
    "Portuguese": "A médica deu uma pomada ao menino porque a ferida não fechava.",
    "French": "Le médecin a donné une pommade à cet enfant qui ne guérissait pas avec le repos.",
    "Italian": "Il medico ha dato una pomata al bambino che non guariva, ma è ancora molto debole.",
    "Dutch": "De arts heeft het kind een zalf gegeven, omdat de wond niet dicht wilde gaan.",
    "Swedish": "Läkaren gav barnet en salva för att såret inte ville läka, och det hjälpte.",
    "Polish": "Lekarka dała dziecku maść, ponieważ rana nie chciała się zagoić.",
    "in Cyrillic script": "Врач дала ребёнку мазь, потому что рана не заживала.",
    "Greek": "Η γιατρός έδωσε στο παιδί μια αλοιφή.",
    "in Arabic script": "أعطت الطبيبة الطفل مرهما",
    "in Devanagari script": "डॉक्टर ने बच्चे को मरहम दिया क्योंकि घाव नहीं भर रहा था।",
    "Chinese": "医生给孩子开了药膏。",
    "Japanese": "医者は子供に軟膏を渡した。",
    "Korean": "의사는 아이에게 연고를 주었다.",
}


@pytest.mark.parametrize("name", FOREIGN)
def test_one_sentence_is_enough(name):
    guess = other_language(FOREIGN[name], "en")
    assert (guess.text, guess.clear) == (name, True)


@pytest.mark.parametrize(("name", "code"), [("German", "de"), ("Japanese", "ja"), ("Greek", "el")])
def test_a_model_of_another_language_knows_its_own_from_english(name, code):
    assert other_language(FOREIGN[name], code) is None
    assert other_language(ENGLISH, code).text == "English"
    assert other_language(FOREIGN[name], "xx") is None


@pytest.mark.parametrize(
    "text",
    [
        "?",
        "Cells die.",
        "TNF-α, IL-1β, IFN-γ, αβ T cells",
        "Men die, sons pour tea, war comes.",
        "Juan de la Cruz, Ursula von der Au, Jan van den Berg, José María dos Santos e Silva, Zoë Müller",
        "de novo mutations in situ, per se, et al.",
        "El Niño hit Los Angeles, Las Vegas, São Paulo.",
        "Beijing (北京) hosts Tsinghua University.",
        f"{ENGLISH} She wrote: “{GERMAN}” {ENGLISH}",
    ],
)
def test_english_raises_no_alarm(text):
    assert other_language(text, "en") is None


@pytest.mark.parametrize("layout", ["She wrote: “{}”", "Zinc heals wounds.\n\n{}", ENGLISH + "\n\n> {}"])
@pytest.mark.parametrize("name", ["German", "Chinese"])
def test_one_quotation_is_never_clear_however_long(layout, name):
    assert not other_language(layout.format(" ".join([FOREIGN[name]] * 30)), "en").clear


def test_treebanks_are_told_apart_by_ten_sentences(data):
    names = {"en_ewt-ud-dev": None, "de_gsd-ud-dev": "German", "es_pud-ud-test": "Spanish"}
    for file, name in (names | {"zh_pud-ud-test": "Chinese"}).items():
        texts = ruledsl.read(data / "treebanks" / f"{file}.conllu").sentences["sentence"].to_list()
        guesses = [other_language("\n\n".join(texts[at : at + 10]), "en") for at in range(0, len(texts), 10)]
        assert {guess and (guess.text, guess.clear) for guess in guesses} == {name and (name, True)}


@pytest.mark.model
@pytest.mark.parametrize(
    "command", ["extract std:facts {}", "parse {} -o {}.conllu", "explain std:facts {} --lines"]
)
def test_the_default_model_refuses_and_a_named_one_warns_even_from_the_cache(
    cli, write, monkeypatch, command
):
    monkeypatch.setattr(parsing, "_BRIEF_WORDS", 0)
    arguments = [word.format(write("a.txt", GERMAN)) for word in command.split()]
    for _ in range(2):
        status, _, err = cli(*arguments)
        assert status == 2 and "a.txt: this text seems to be German, but the default model" in err
        assert "--model, such as de_core_news_sm" in err
        status, _, err = cli(*arguments, "--model", "en_core_web_sm")
        assert status == 0 and err.count("seems to be German") == 1
        monkeypatch.setattr(parsing, "parse_shard", None)


@pytest.mark.model
def test_each_file_is_judged_alone(write):
    with pytest.raises(ruledsl.RuledslError, match=r"b\.txt: this text seems to be German"):
        ruledsl.read([write("a.txt", ENGLISH * 20), write("b.txt", GERMAN)])


@pytest.mark.model
def test_a_change_further_on_is_located_once(write, monkeypatch):
    monkeypatch.setattr(language_check, "_STRETCH_CHARACTERS", 3 * len(ENGLISH))
    path = write("a.txt", "\n".join([ENGLISH] * 3 + [GERMAN] * 9))
    with pytest.warns(ruledsl.RuledslWarning, match=r"a\.txt:4: the text from here on") as caught:
        assert len(ruledsl.read(path, lines=True)) == 12
    assert len(caught) == 1


def test_a_french_model_is_shown_straight_apostrophes():
    text = tokenized(spacy.blank("fr"), "L’eau n’est pas là aujourd’hui.", False, (), False)
    assert [token.text for token in text.doc] == ["L'", "eau", "n'", "est", "pas", "là", "aujourd'hui", "."]
    assert (text.forms, text.lemmas) == ({0: "L’", 2: "n’", 6: "aujourd’hui"}, {})
