import os
import socket
import sys
from pathlib import Path

import pytest

import ruledsl
from tests.parses import conllu

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses pipes, links and odd file names")


@pytest.mark.parametrize("target", ["/dev/zero", "pipe.rules", "secret", "link.rules", "/{here}/a.rules"])
def test_use_reads_only_local_rule_files(cli, here, write, target):
    write("secret", "password hunter2")
    os.mkfifo("pipe.rules")
    Path("link.rules").symlink_to("secret")
    said = "".join(cli("check", write("b.rules", f'use "{target.format(here=here)}"'))[1:])
    assert "missing-import" in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "name", ["file:/b.parquet", "*.parquet", "[ab].parquet", "~/b.parquet", "id=1/b.parquet"]
)
def test_a_stored_corpus_is_named_by_a_plain_path(here, write, name):
    ruledsl.parse(write("other.conllu", conllu("no/0/ROOT")), "b.parquet")
    ruledsl.parse("a.conllu", write(name, ""))
    assert ruledsl.read(Path(name)).sentences["sentence"].to_list() == ["Zinc heals wounds"]


def test_a_stored_corpus_cannot_name_code_to_load(here, write, monkeypatch):
    write("de_planted/__init__.py", "raise SystemExit")
    write("de_planted/meta.json", '{"lang": "de", "name": "planted", "version": "1"}')
    monkeypatch.syspath_prepend(here)
    corpus = ruledsl.read("a.conllu")
    corpus.parser = "de_planted 1"
    ruledsl.parse(corpus, "a.parquet")
    assert len(ruledsl.search("v[norm=zinc]", "a.parquet")) == 1


def test_a_broken_import_neither_stops_learn_nor_uses_the_network(cli, here, write, examples, monkeypatch):
    calls = []
    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect")):
        monkeypatch.setattr(owner, name, lambda *given, **_: calls.append(given))
    broken = write("broken.ttl", "not Turtle").as_uri()
    imports = f"\n<urn:x> <http://www.w3.org/2002/07/owl#imports> <{broken}> ."
    write("o.ttl", (examples / "megaline" / "ontology.ttl").read_text("utf-8") + imports)
    assert cli("learn", examples / "megaline" / "text.conllu", "--ontology", "o.ttl").status == 0
    assert not calls


@pytest.mark.parametrize(
    "content",
    [
        conllu("a/\x1b[2J/ROOT"),
        conllu("# triple = a\x1b[2Jb | b | c\na/0/ROOT"),
        "sentence,subject,\x9b2J\x1b[2J\n",
    ],
)
def test_messages_hold_no_control_codes(cli, here, write, content):
    err = cli("evaluate", "a.rules", write("gold", content)).err
    assert "\\x1b" in err
    assert err.replace("\n", "").isprintable()
