"""Whole commands on several processes, and how they end when they are stopped."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

RULEDSL = [sys.executable, "-m", "ruledsl"]

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def prose(examples, write):
    """About 25,000 words, which is several shards."""
    lines = (examples / "health.conllu").read_text("utf-8").splitlines()
    sentences = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    return write("prose.txt", "".join(f"In trial {n}, {text}\n" for n in range(28) for text in sentences))


@pytest.fixture
def large(examples, write):
    """About 700,000 words, which is several batches."""
    return write("large.conllu", (examples / "health.conllu").read_bytes() * 1000)


def start(*arguments, cache, **options):
    environment = os.environ | {"RULEDSL_CACHE": str(cache)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*RULEDSL, *map(str, arguments)], env=environment, **pipes, **options)


def finish(process):
    out, err = process.communicate(timeout=200)
    assert (process.returncode, err) == (0, b"")
    return out


@pytest.mark.model
def test_jobs_change_nothing_and_two_runs_share_a_cache(prose, tmp_path):
    command = "extract", "std:paper", prose, "--lines", "--format=jsonl"
    runs = [start(*command, "--jobs", jobs, cache=tmp_path / "cache") for jobs in (1, 2)]
    one, two = map(finish, runs)
    assert one == two == finish(start(*command, cache=tmp_path / "cache")) != b""


@pytest.mark.model
def test_a_cluster_that_loses_a_worker_gives_the_same_output(prose, examples, tmp_path):
    distributed = pytest.importorskip("distributed")
    contact = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def dask(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(contact)]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", "0")
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        victim, _ = (dask("worker", "--nthreads", "1", "--no-nanny", "--name", name) for name in "ab")
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        [busy] = (key for key, worker in client.scheduler_info()["workers"].items() if worker["name"] == "a")

        command = "extract", "std:paper", prose, "--lines"
        run = start(*command, "--scheduler", address, cache=tmp_path / "cluster")
        wait_for(lambda: client.processing().get(busy))
        victim.kill()
        assert finish(run) == finish(start(*command, cache=tmp_path / "alone"))

        for name in "evaluate", "significance":
            command = name, "std:paper", examples / "health.conllu", "--format=json"
            with distributed.get_task_stream(client) as tasks:
                spread = finish(start(*command, "--scheduler", address, cache=tmp_path))
            assert tasks.data and spread == finish(start(*command, cache=tmp_path))


def test_a_closed_pipe_ends_quietly(large, tmp_path):
    with start("extract", "std:paper", large, cache=tmp_path) as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.stderr.read() == b""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_is_quiet_and_leaves_the_old_file(large, write, tmp_path, stop):
    output = write("out/triples.tsv", "old")
    with start("extract", "std:paper", "-", "-o", output, cache=tmp_path, stdin=subprocess.PIPE) as run:
        run.stdin.write(large.read_bytes())  # It returns once nearly all has been read.
        run.send_signal(stop)
        run.stdin.close()  # Ctrl-C also stops whatever writes to the pipe.
        assert run.wait(60) == 130 and run.stderr.read().strip() == b""
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]
