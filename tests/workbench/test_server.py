"""The workbench's answers, without a browser."""

import json
import signal
from urllib.parse import parse_qs, urlsplit

import pytest

import ruledsl
from ruledsl.errors import RuledslWarning
from tests.workbench.conftest import ANIMALS, LOOSE, MARKUP, RULES, Served


def offered(served, order, skip=""):
    address = served.request(f"/next?order={order}&skip={skip}").getheader("location")
    return int(parse_qs(urlsplit(address).query).get("sentence", [-1])[0])


def test_filters(served):
    served.more.write_text(LOOSE)
    assert "23 triples in 23 sentences" in served.text("/")
    for query, count in [
        ({"rule": "loose"}, "11 triples"),
        ({"relation": "EA"}, "10 triples"),
        ({"document": "rivers"}, "1 triple"),
        ({"rule": "loose", "relation": "make", "document": "animals"}, "1 triple"),
        ({"show": "lost"}, "0 triples"),
    ]:
        assert f"Filter {count} " in served.text("/triples", **query)
    assert "Page 2 of 2" in served.text("/triples", page=9)


def test_fields_are_shown(served):
    served.more.write_text("rule timed: s <nsubj v >advmod a -> extract (s, v, v, when = a)")
    assert "Bees | make | make timed; when: daily" in served.text("/triples", relation="make")


def test_a_dictionary_is_watched_and_a_triple_may_cross_sentences(served):
    (terms := served.folder / "hunters.tsv").write_text("term\nOwls\n")
    served.more.write_text(
        'entities Hunter from "hunters.tsv"\n'
        'rule near: a[is Hunter] and b[lower=wax] where a within 2 sentences of b -> extract (a, "near", b)'
    )
    assert "gained 1 triple and" in served.text("/")
    terms.write_text("term\nOwls\nBats\n")
    assert "Gained Bats | near | wax" in served.text("/")
    assert "Bats | near | wax" in served.text("/explain", sentence=4)


def test_a_used_file_that_is_missing_is_watched(served):
    served.more.unlink()
    page = served.text("/")
    assert "missing-import" in page and "12 triples" in page
    served.more.write_text(LOOSE)
    assert "gained 11 triples and lost 0" in served.text("/")


def test_search_explain_and_diagnostics(served):
    assert "1 match p into o seas" in served.text("/search", premise="p >pobj o").replace("\xa0", " ")
    assert "error[" in served.text("/search", premise="p >")
    assert "object fails at `>dobj`" in served.text("/explain", sentence=0)
    assert "there is no sentence `99`" in served.text("/explain", sentence=99)
    served.more.write_text("rule idle: s <nsubj v >pobj o -> extract (s, v, o)")
    assert "never-fires" in served.text("/checks")


@pytest.mark.model
def test_typed_text_is_text_even_if_it_names_a_file(served):
    assert "Cats | chase | mice" in served.text("/explain", text="Cats chase mice.")
    assert "Storks" not in served.text("/explain", text=served.folder / "text.conllu")


def test_figures_keep_the_samples_apart_and_agree_with_evaluate(served, write):
    served.more.write_text(LOOSE)
    served.label("Bees make wax daily", "Bees make wax", verdict="right")
    assert "object 12 1 of 1 1.000" in served.text("/figures") and "no verdicts yet" in served.text(
        "/figures"
    )
    for name in ANIMALS:
        served.label(f"{name} sleep often", f"{name} sleep often", verdict="wrong", complete="yes")
    for name, sampling in zip(ANIMALS, ["random"] * 4 + [None] * 6, strict=True):
        served.label(
            f"{name} eat food", f"{name} eat food", verdict="right", complete="yes", sampling=sampling
        )
    assert "It bears on loose, object" in served.text("/label", sentence=2)
    page = served.text("/figures")
    assert "Advice: remove loose" in page and "hurts: remove" in page
    assert "F1 1.000precision 1.000, recall 1.000 on 4 complete sentences drawn at random" in page
    assert "F1 0.667precision 0.500, recall 1.000 on all 20 complete sentences, which are no random" in page
    ruledsl.load(served.rules).extract(served.folder / "text.conllu").write(found := write("found.tsv", ""))
    with pytest.warns(RuledslWarning):
        assert round(ruledsl.evaluate_extractions(found, served.labels).f1, 3) == 0.667
    assert "It bears on" not in served.text("/label", sentence=2)


def test_rules_may_name_a_word_that_only_unlabelled_sentences_have(served):
    served.more.write_text("rule rest: s <nsubj v[lemma=sleep] >advmod o -> extract (s, v, o)")
    served.label("Owls eat food", "Owls eat food", verdict="right", complete="yes")
    assert "never fires in the complete sentences" in served.text("/figures")


def test_the_least_known_rule_comes_first(served):
    served.more.write_text(LOOSE + "rule rare: s <nsubj v >prep p >pobj o -> extract (s, v p, o)")
    served.text("/figures")
    for sentence in ("Owls eat food", "Bats eat food", "Owls sleep often", "Bats sleep often"):
        served.label(sentence, complete="yes")
    assert offered(served, "useful") == 0
    assert offered(served, "useful", skip="0") in (*range(5, 13), *range(15, 23))  # of a new document


def test_the_random_order_ignores_the_rules_and_the_chosen_labels(served):
    first = offered(served, "random")
    sentence = ruledsl.read(served.folder / "text.conllu").sentences["sentence"][first]
    served.rules.write_text(LOOSE)
    served.label(sentence, complete="yes")
    assert offered(served, "random") == first
    served.label(sentence, complete="yes", sampling="random")
    assert offered(served, "random") not in (first, -1)
    assert offered(served, "random", skip=",".join(map(str, range(23)))) == -1


def test_an_edit_by_hand_is_kept_and_a_broken_one_stops_the_saving(served):
    served.label("Owls eat food", "Owls eat food", verdict="right")
    served.labels.write_text(served.labels.read_text() + "Elks eat bark\tElks\teat\tbark\n")
    served.label("Bats eat food", "Bats eat food", verdict="wrong")
    assert [line[:4] for line in served.labels.read_text().splitlines()[1:]] == ["Owls", "Elks", "Bats"]
    assert "1 sentence that the corpus lacks" in served.text("/figures")
    served.labels.write_text(broken := served.labels.read_text().replace("wrong", "wrnog"))
    assert "labels.tsv:4: `wrnog`" in served.text("/rules")
    assert served.label("Owls eat food", complete="yes").status == 409
    assert served.labels.read_text() == broken


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_other_hosts_and_sites_are_refused(served, headers):
    change = json.dumps({"sentence": "Owls eat food", "complete": "yes"})
    assert served.request("/labels", change, Content_Type="application/json", **headers).status == 403
    assert served.request("/", **headers).status == 403
    assert not served.labels.exists()


def test_bad_requests_read_and_write_nothing(served):
    for path in ("/my.rules", "/../text.conllu", "/%2e%2e/my.rules", "/page", "/workbench/page.html"):
        assert served.request(path).status == 404
    change = {"sentence": "Owls eat food", "complete": "yes"}
    assert served.request("/labels", json.dumps(change), Content_Type="text/plain").status == 415
    bad = [{"sentence": "Unknown"}, {"sentence": 3}, {"triple": ["a"]}, {"verdict": "so-so"}, {"path": "x"}]
    for body in ("{", "[]", *(json.dumps(change | each) for each in bad)):
        assert served.request("/labels", body, Content_Type="application/json").status in (400, 409)
    assert not served.labels.exists()
    assert served.request("/", Host=f"localhost:{served.port}").status == 200
    assert "<img" not in served.request("/search?premise=" + MARKUP.replace("&", "+")).text


def test_it_stops_at_an_interrupt(_running, tmp_path):
    served = Served(tmp_path)
    assert served.address == f"http://127.0.0.1:{served.port}/" and served.request("/").status == 200
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(30) == 130


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--labels", "labels.xlsx"], "as TSV or CSV"),
        (["--labels", "absent/labels.tsv"], "no such folder"),
        (["--port", "PORT"], "address already in use"),
    ],
)
def test_refusals_at_the_start(served, cli, write, arguments, message):
    arguments = [each.replace("PORT", str(served.port)) for each in arguments]
    status, out, err = cli("serve", write("my.rules", RULES), served.folder / "text.conllu", *arguments)
    assert (status, out) == (2, "") and message in err
