import json
import subprocess
import sys
from html import unescape
from http.client import HTTPConnection
from pathlib import Path
from re import sub
from urllib.parse import urlencode, urlsplit

import pytest

from tests.browsers import browser  # noqa: F401
from tests.parses import conllu

MARKUP = "<img&src=x&onerror=alert(1)><b>'\"{{7*7}}"
RULES = """use "more.rules"
rule object: s <nsubj v >dobj o -> extract (s, v, o)
"""
LOOSE = "rule loose: s <nsubj v >advmod o -> extract (s, v, o)\n"
ANIMALS = ("Owls", "Bats", "Foxes", "Toads", "Moles", "Wrens", "Crabs", "Newts", "Hares", "Storks")
CORPUS = conllu(
    "# newdoc id = rivers\nRivers/2/nsubj flow/0/ROOT/VERB into/2/prep/ADP deep/5/amod seas/3/pobj",
    f"{MARKUP}/2/nsubj bites/0/ROOT =1+1/2/dobj",
    "# newdoc id = animals\nBees/2/nsubj make/0/ROOT wax/2/dobj daily/2/advmod",
    *(f"{name}/2/nsubj eat/0/ROOT food/2/dobj" for name in ANIMALS[:2]),
    *(f"# newdoc id = {name}\n{name}/2/nsubj eat/0/ROOT food/2/dobj" for name in ANIMALS[2:]),
    *(f"# newdoc id = {name} at rest\n{name}/2/nsubj sleep/0/ROOT often/2/advmod" for name in ANIMALS),
)


class Served:
    """`ruledsl serve` in a process of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.rules, self.more, self.labels = (
            folder / name for name in ("my.rules", "more.rules", "labels.tsv")
        )
        (folder / "text.conllu").write_text(CORPUS, "utf-8")
        self.reset()
        self.start(0)

    def reset(self):
        self.rules.write_text(RULES)
        self.more.write_text("")
        self.labels.unlink(missing_ok=True)

    def start(self, port):
        arguments = [self.rules, self.folder / "text.conllu", "--labels", self.labels, "--port", str(port)]
        command = [sys.executable, "-m", "ruledsl", "serve", *arguments]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]
        )
        with self.process.stdout as output:
            self.address = output.readline().strip()
        self.port = urlsplit(self.address).port

    def kill(self):
        self.process.kill()
        self.process.wait()

    def request(self, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def text(self, path, **query):
        """A page's words."""
        response = self.request(f"{path}?{urlencode(query)}")
        assert response.status == 200
        response.text = response.text.replace("</t", " </t")
        return " ".join(unescape(sub(r"(?s)<(style|svg|select).*?</\1>|<[^>]*>", "", response.text)).split())

    def label(self, sentence, triple=None, **marks):
        change = {"sentence": sentence, "triple": triple and triple.split(), **marks}
        return self.request("/labels", json.dumps(change), Content_Type="application/json")


@pytest.fixture(scope="session")
def _running(tmp_path_factory):
    for package in ("starlette", "uvicorn"):
        pytest.importorskip(package)
    served = Served(tmp_path_factory.mktemp("workbench"))
    yield served
    served.kill()


@pytest.fixture
def served(_running):
    _running.reset()
    _running.request("/")
    return _running
