import json
import socket
import urllib.request

import pytest

from tests.parses import conllu

PREFIXES = """@prefix : <http://example.org/it#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@pytest.fixture
def no_network(monkeypatch):
    """Any attempt fails the test before a socket exists."""

    def refuse(*arguments, **_):
        pytest.fail(f"tried to reach {arguments}")

    for owner, name in (socket, "socket"), (socket, "getaddrinfo"), (urllib.request.OpenerDirector, "open"):
        monkeypatch.setattr(owner, name, refuse)


@pytest.fixture
def megaline(examples):
    return examples / "megaline"


@pytest.fixture
def turtle(write):
    return lambda text, name="extra.ttl": write(name, PREFIXES + text)


@pytest.fixture
def learn(cli, write, megaline):
    """Learn from compactly written sentences with the Megaline ontology, and give each term's JSON."""

    def run(sentences, *arguments):
        text = write("text.conllu", conllu(*sentences))
        result = cli("learn", text, "--ontology", megaline / "ontology.ttl", "--format", "json", *arguments)
        assert result.status == 0, result.err
        terms = json.loads(result.out)["terms"]
        return {each["term"]: each | {"name": each["class"].partition("#")[2]} for each in terms}

    return run
