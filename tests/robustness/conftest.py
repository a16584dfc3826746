import os
import subprocess
import sys

import pytest

from tests.parses import conllu

CLAIM = "# triple = Zinc | heals | wounds\nZinc/2/nsubj heals/0/ROOT wounds/2/dobj"

# The limits are set in the child, since `preexec_fn` is not safe beside Polars' threads.
CHILD = """
import resource
for name, size in {caps!r}.items():
    resource.setrlimit(getattr(resource, "RLIMIT_" + name), (size, size))
from ruledsl.cli.app import main
main()
"""


@pytest.fixture
def here(write, tmp_path, monkeypatch):
    """A working folder with a.rules and a.conllu, which has a label."""
    write("a.rules", "rule svo: path nsubj dobj -> extract\n")
    write("a.conllu", conllu(CLAIM))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def child(here):
    """Run the real program with 1.5 GB of memory, and any other limits that are named."""
    pytest.importorskip("resource")

    def run(line, env=None, stdout=subprocess.PIPE, **caps):
        code = CHILD.format(caps={"DATA": 1_500_000_000, **caps})
        done = subprocess.run(
            [sys.executable, "-c", code, *line.split()],
            env={**os.environ, "POLARS_MAX_THREADS": "2", **(env or {})},
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        assert "Traceback" not in done.stderr
        assert "Exception ignored" not in done.stderr
        return done

    return run
