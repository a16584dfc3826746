import io
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from ruledsl.cli.app import run

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent


def pytest_configure(config):
    config.addinivalue_line("markers", "model(name): needs a spaCy model, en_core_web_sm by default")


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of test names, on which parallel workers must agree: packed bytes hold the time."""
    return argname if isinstance(val, bytes) else None


def pytest_runtest_setup(item):
    for marker in item.iter_markers("model"):
        name = marker.args[0] if marker.args else "en_core_web_sm"
        if not find_spec(name):
            pytest.skip(f"the spaCy model {name} is not installed")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """The tests depend on no setting of the shell that runs them."""
    os.environ["RULEDSL_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.setdefault("PATH", os.defpath)
    for name in "RULEDSL_CACHE_MB", "FORCE_COLOR", "NO_COLOR", "PYTHONUNBUFFERED":
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def data():
    """The folder of public data beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data folder is absent")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run a command line in this process."""

    def invoke(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode()))))
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capfd.readouterr())

    return invoke


@pytest.fixture
def write(tmp_path):
    """Write a scratch file and return its path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
