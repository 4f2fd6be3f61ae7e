import os
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")

# Two nodes of one CPU each. A line on standard input kills the second; its end stops both.
CLUSTER = """
import sys
from unittest import mock
from ray.cluster_utils import Cluster

# With statistics and the dashboard off, this process would still ask cloud metadata addresses
# where it is, and report to Ray's makers that statistics are off. Tasks do not need it.
mock.patch("ray._private.node.Node.start_api_server").start()

options = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "include_dashboard": False}
health = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
cluster = Cluster()
cluster.add_node(**options, temp_dir=sys.argv[1], no_monitor=True, _system_config=health)
second = cluster.add_node(**options)
print(cluster.address, flush=True)
for _ in sys.stdin:
    cluster.remove_node(second, allow_graceful=False)
    print("removed", flush=True)
cluster.shutdown()
"""

OTHER_VERSION = """
import sys
from metaphorist.corpus.run.cluster import Worker, score_on_cluster
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.scoring import Scorer

worker, scorer = Worker("mrbert", "embedded", "cpu", "00000000"), Scorer(0.5, False, [], False)
list(score_on_cluster(sys.argv[1], worker, scorer, [Passage("a", {}, "Go.")]))
"""


class Cluster:
    def __init__(self, home):
        self.environment = os.environ | {
            "HOME": str(home),
            "RAY_TMPDIR": str(home),
            "RAY_AUTH_MODE": "token",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: use loopback only
        }
        self.process = subprocess.Popen(
            [sys.executable, "-c", CLUSTER, home / "ray"],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()

    def busy_workers(self):
        processes = psutil.Process(self.process.pid).children(recursive=True)
        return [process for process in processes if process.name().startswith("ray::_score")]

    def kill_second_node(self):
        print(file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "removed\n"


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:  # short, for sockets
        cluster = Cluster(Path(home))
        try:
            assert cluster.address.startswith("127.0.0.1:")
            yield cluster
        finally:
            cluster.process.communicate(timeout=60)


def test_a_cluster_gives_the_same_files_though_a_worker_and_a_node_die(
    cluster, detect, write, start, wait_for_draft, contents, sentences
):
    write("in/posts.csv", "text\n" + "\n".join(sentences(6000)))
    write("in/talk.txt", " ".join(sentences(1200)))
    flags = ("in", "--group-by", "file", "--format", "conllu", "--output")
    job = start(*flags, "out", "--ray", cluster.address, env=cluster.environment)
    wait_for_draft(job, "out", 1)
    while len(workers := cluster.busy_workers()) < 2:
        assert job.poll() is None
    assert len({worker.ppid() for worker in workers}) == 2  # one on each node
    min(workers, key=lambda worker: worker.parent().create_time()).kill()
    cluster.kill_second_node()
    assert "posts.jsonl" not in contents("out")
    assert job.wait(timeout=180) == 0

    detect(*flags, "local")
    assert contents("out") == contents("local")
    assert "100% of the text is already scored" in detect(*flags, "out").err


def test_a_worker_with_another_model_stops_the_run(cluster):
    command = [sys.executable, "-c", OTHER_VERSION, cluster.address]
    done = subprocess.run(command, env=cluster.environment, capture_output=True, timeout=120)
    assert b"SetupError: A Ray worker failed: Its model has version" in done.stderr


def test_an_address_without_a_cluster_is_refused_at_once(detect, write):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        outcome = detect(write("a.txt", "Go."), "--ray", f"127.0.0.1:{unused.getsockname()[1]}")
    assert (outcome.status, "Connection refused" in outcome.err) == (2, True)


def test_no_cluster_is_started_by_accident(detect, write):
    outcome = detect(write("a.txt", "Go."), "--ray", "local")
    assert (outcome.status, "running cluster" in outcome.err) == (2, True)
