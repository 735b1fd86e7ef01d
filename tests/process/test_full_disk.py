"""A state folder on a small file system of its own, which then fills up."""

import contextlib
from pathlib import Path

from harness import kill, wait_for
from probe_app import answers, pids, probe

MOUNT_THEN_RUN = 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"'


def fill(path):
    with contextlib.suppress(OSError), path.open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))


def test_a_full_disk_refuses_changes_stops_nothing_and_is_survived(muster):
    muster.state_dir.mkdir()
    private_mounts = ["unshare", "--user", "--map-root-user", "--mount"]
    muster.wrapper = [*private_mounts, "sh", "-c", MOUNT_THEN_RUN, str(muster.state_dir)]
    muster.start()
    muster.deploy(probe(muster, num_replicas=2))
    before, status = pids(muster), muster.status()
    state_dir = Path(f"/proc/{muster.operator.pid}/root{muster.state_dir}")
    # A replica is reported as running a moment before the gateway has saved the route to it.
    names = [replica["replica_id"] for replica in muster.replicas()]
    saved = state_dir / "routes.json"
    wait_for(lambda: saved.exists() and all(n in saved.read_text() for n in names), "saved routes")
    ballast = state_dir / "ballast"
    fill(ballast)

    with muster.load() as load:
        # Larger than any room that is left inside the store's own files.
        large = {"padding": "x" * 2_000_000}
        refused = muster.deploy(probe(muster, 2, user_config=large), check=False)
        assert refused.returncode != 0
        assert "full" in refused.stderr
        kill(status["controller_pid"])
        load.wait_for_every_client()
    assert load.failures == []
    kill(status["gateway_pid"])
    assert {rank: reply["pid"] for rank, reply in answers(muster, 2).items()} == before

    ballast.unlink()
    muster.deploy(probe(muster, num_replicas=3))
    assert before.items() < pids(muster).items()
