"""Whole commands on several processes, and how they end when they are stopped."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

RULEDSL = [sys.executable, "-m", "ruledsl"]
# The same program, but it soon gives up on a cluster.
IMPATIENT = [
    sys.executable,
    "-c",
    "import ruledsl.sharding as s, ruledsl.cli.app as a; s.PATIENCE_SECONDS = 3; a.main()",
]

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def _interruptible():
    """Children would inherit a test run's deafness to Ctrl-C, which a shell gives its background jobs."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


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


def start(*arguments, cache, program=RULEDSL, **options):
    environment = os.environ | {"RULEDSL_CACHE": str(cache)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*program, *map(str, arguments)], env=environment, **pipes, **options)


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


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on this machine, with a client and a way to add workers."""
    distributed = pytest.importorskip("distributed")
    contact = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def dask(*arguments, cwd=tmp_path):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(contact)]
            process = stack.enter_context(subprocess.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        def worker(name, **options):
            process = dask("worker", "--nthreads", "1", "--no-nanny", "--name", name, **options)
            wait_for(lambda: name in (each["name"] for each in client.scheduler_info()["workers"].values()))
            return process

        scheduler = dask("scheduler", "--port", "0")
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        yield SimpleNamespace(scheduler=scheduler, address=address, client=client, worker=worker)


@pytest.mark.model
def test_a_cluster_that_loses_a_worker_gives_the_same_output(cluster, prose, examples, tmp_path):
    from distributed import get_task_stream

    victim, _ = map(cluster.worker, "ab")
    client = cluster.client
    [busy] = (key for key, worker in client.scheduler_info()["workers"].items() if worker["name"] == "a")

    command = "extract", "std:paper", prose, "--lines"
    run = start(*command, "--scheduler", cluster.address, cache=tmp_path / "cluster")
    wait_for(lambda: client.processing().get(busy))
    victim.kill()
    assert finish(run) == finish(start(*command, cache=tmp_path / "alone"))

    for name in "evaluate", "significance":
        command = name, "std:paper", examples / "health.conllu", "--format=json"
        with get_task_stream(client) as tasks:
            spread = finish(start(*command, "--scheduler", cluster.address, cache=tmp_path))
        assert tasks.data and spread == finish(start(*command, cache=tmp_path))


@pytest.mark.model
@pytest.mark.parametrize(
    ("victim", "fate", "message"),
    [
        ("worker", "SIGKILL", "every worker of this scheduler has gone"),
        ("scheduler", "SIGKILL", "the Dask scheduler has stopped answering"),
        ("scheduler", "SIGTERM", "the Dask scheduler has stopped answering"),
        ("scheduler", "SIGSTOP", "the Dask scheduler has stopped answering"),
    ],
)
def test_a_cluster_that_dies_is_reported(cluster, prose, tmp_path, victim, fate, message):
    processes = {"worker": cluster.worker("a"), "scheduler": cluster.scheduler}
    command = "parse", prose, "-o", tmp_path / "a.parquet", "--scheduler", cluster.address
    run = start(*command, cache=tmp_path / "cache", program=IMPATIENT, text=True)
    wait_for(lambda: any(cluster.client.processing().values()))
    cluster.client.close()
    processes[victim].send_signal(getattr(signal, fate))
    *notes, error, hint = run.communicate(timeout=120)[1].splitlines()
    assert all(note.startswith("warning: ") for note in notes), notes
    assert (run.returncode, error) == (2, f"error: {cluster.address}: {message}") and "hint: start" in hint
    assert not (tmp_path / "a.parquet").exists()


@pytest.mark.model
def test_a_worker_parses_only_with_the_model_that_was_named(cluster, write, tmp_path):
    import spacy

    nlp, text = spacy.load("en_core_web_sm"), write("here/a.txt", "Marie Curie visited New York.")
    here, there = tmp_path / "here", tmp_path / "there"
    there.mkdir()
    nlp.to_disk(here / "model")
    nlp.to_disk(there / "model")
    cluster.worker("a", cwd=there)

    command = "parse", text, "-o", "a.conllu", "--model", "./model", "--scheduler", cluster.address

    def parse():
        run = start(*command, cache=tmp_path / "cache", cwd=here, text=True)
        return run.communicate(timeout=120)[1]

    assert "Stored 6 words" in parse()
    nlp.add_pipe("merge_entities")
    nlp.to_disk(here / "model")
    assert "a worker lacks this version of it" in parse()
    nlp.to_disk(there / "model")
    assert "Stored 4 words" in parse()


def test_workers_drop_their_tasks_when_the_results_are_no_longer_wanted(write):
    script = write(
        "endless.py",
        "import time, ruledsl.sharding as s\n"
        "def work(endless):\n"
        "    while endless: time.sleep(0.01)\n"
        "if __name__ == '__main__':\n"
        "    with s.workers(2):\n"
        "        results = s.map_shards(work, range(9), 'python')\n"
        "        next(results)\n"
        "        results.close()\n",
    )
    done = subprocess.run([sys.executable, script], capture_output=True, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def children(process):
    found = []
    for path in Path(f"/proc/{process.pid}/task").glob("*/children"):
        with suppress(OSError):  # The thread has ended.
            found += path.read_text().split()
    return found


@pytest.mark.model
@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="needs Linux's list of children")
@pytest.mark.parametrize("moment", ["starting", "parsing"])
def test_three_quick_interrupts_stop_every_process_with_no_traceback(prose, write, tmp_path, moment):
    text, output, cache = (
        write("long.txt", prose.read_text("utf-8") * 4),
        write("out/a.conllu", "old"),
        tmp_path / "c",
    )
    run = start("parse", text, "--lines", "-j2", "-o", output, cache=cache, start_new_session=True, text=True)
    wait_for(lambda: len(children(run)) > 2 if moment == "starting" else any(cache.glob("parses/*")))
    for _ in range(3):
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        time.sleep(0.05)
    # The workers share the pipe, so it ends only when they have gone too.
    said = run.communicate(timeout=120)[1].strip()
    assert run.returncode == 130 and said in ("", "stopping; after 5 seconds, Ctrl-C quits at once")
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]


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


def test_an_interrupt_while_python_shuts_down_leaves_the_exit_status(tmp_path):
    late = """
import os, signal, sys, ruledsl.cli.app
class Late:
    def __del__(self, kill=os.kill, pid=os.getpid(), number=signal.SIGINT, write=os.write):
        kill(pid, number)
        write(1, b"survived")
sys.late = Late()
ruledsl.cli.app.main()
"""
    run = start("check", "std:paper", cache=tmp_path, program=[sys.executable, "-c", late])
    assert finish(run).endswith(b"survived")
