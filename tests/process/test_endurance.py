"""Many faults and many changes in a row: nothing fails that need not, and nothing piles up."""

import random
import statistics
import sys
from collections import Counter

import psutil

from harness import kill, wait_for
from probe_app import answers, pids, probe

CLIENTS = 4
MAX_ONGOING = 2
REPLICA_LOGS = "logs/replicas"
# How many requests may be in flight on each kind of process.
AT_RISK = {
    "operator": 0,
    "controller": 0,
    "gateway": CLIENTS,
    "replica": MAX_ONGOING,
    "runner": MAX_ONGOING,
}


def booked(muster):
    (node,) = muster.api("GET", "/api/muster/v1/nodes").json()["nodes"]
    return node["used"]


def test_a_hundred_random_kills_fail_only_requests_in_flight_and_leak_nothing(muster):
    dice = random.Random(1)
    muster.start()
    muster.deploy(probe(muster, num_replicas=3, max_ongoing_requests=MAX_ONGOING))
    with muster.load(clients=CLIENTS) as load:
        for _ in range(100):
            victim = dice.choice(list(AT_RISK))
            # Replacements of earlier victims may still be starting.
            running = muster.wait_until(lambda: pids(muster), "a replica")
            rank = sorted(running)[int(dice.random() * len(running))]
            if victim in ("replica", "runner"):
                pid = running.pop(rank)
                kill(pid if victim == "replica" else psutil.Process(pid).ppid())
                muster.wait_until(lambda pid=pid: pid not in pids(muster).values(), "its exit")
            else:
                kill(muster.status()[f"{victim}_pid"])
            if victim == "operator":
                muster.start()

            load.wait_for_every_client()
            assert len(load.failures) <= AT_RISK[victim], (victim, load.failures)
            load.failures.clear()
            assert running.items() <= pids(muster).items(), victim

    muster.wait_until(lambda: len(muster.replicas()) == len(pids(muster)) == 3, "all to settle")
    assert {rank: reply["pid"] for rank, reply in answers(muster, 3).items()} == pids(muster)
    assert len(muster.processes()) == 3 + 3 * 2
    assert booked(muster) == {"CPU": 3}
    muster.cli("delete", "default")
    assert len(muster.processes()) == 3
    assert booked(muster) == {}


# Accepts connections, which is all that readiness asks of a command with no health path.
LISTENER = """
import _signal, _socket, posix
server = _socket.socket()
server.bind((posix.environ[b"HOST"], int(posix.environ[b"PORT"])))
server.listen()
_signal.pause()
"""


def footprint(muster):
    status = muster.status()
    control = [psutil.Process(status[f"{r}_pid"]) for r in ("operator", "controller", "gateway")]
    files = [path for path in muster.state_dir.rglob("*") if path.is_file()]
    return {
        "memory": sum(process.memory_info().rss for process in control),
        "descriptors": sum(process.num_fds() for process in control),
        "children": sum(len(process.children()) for process in control),
        "files": sum(path.parent != muster.state_dir / REPLICA_LOGS for path in files),
        "state": sum(path.stat().st_size for path in files if "logs" not in path.parts),
        "status": len(muster.api("GET", "/api/muster/v1/status").body),
    }


def test_a_hundred_cycles_between_one_and_twenty_replicas_level_off(muster):
    def scale(count):
        deployment = {
            "name": "listener",
            "command": [sys.executable, "-IS", "-c", LISTENER],
            "num_replicas": count,
            "ray_actor_options": {"num_cpus": 0},
        }
        config = {"applications": [{"deployments": [deployment]}]}
        assert muster.api("PUT", "/api/serve/applications/", config).status == 200
        muster.wait_for_status("RUNNING")
        assert len(muster.replicas()) == count

    # The address sanitizer would hold back what is freed, which looks like a leak.
    muster.env["ASAN_OPTIONS"] = muster.env.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    muster.start()
    samples = []
    for _ in range(100):
        scale(20)
        scale(1)
        samples.append(footprint(muster))
    for measure in samples[0]:
        early = statistics.median(sample[measure] for sample in samples[30:50])
        late = statistics.median(sample[measure] for sample in samples[80:])
        assert late <= 1.05 * early, measure

    # These are pruned a moment later, so their count in a sample depends on the machine's speed.
    def logs_by_kind():
        return Counter(path.suffix for path in (muster.state_dir / REPLICA_LOGS).iterdir())

    wait_for(lambda: logs_by_kind() == {".log": 101, ".json": 101, ".exit": 100}, logs_by_kind)
