"""The application that the gang and autoscaling tests deploy, and ways to look at it."""

import collections
import json

SOURCE = """
import asyncio, dataclasses, json, os, pathlib, socket, time
from muster import serve


def meet(rank, size):
    '''Returns the ranks that reached the leader, at the address that torch would use.'''
    address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    if rank == 0:
        with socket.create_server(address) as server:
            return sorted([0] + [int(server.accept()[0].recv(8)) for _ in range(size - 1)])
    while True:
        try:
            with socket.create_connection(address) as leader:
                return leader.sendall(str(rank).encode())
        except ConnectionRefusedError:
            time.sleep(0.02)


@serve.deployment(graceful_shutdown_timeout_s=30)
class Shard:
    def __init__(self, version, gate, failing_rank):
        context = serve.get_replica_context()
        gang = context.gang_context
        self.me = {
            "version": version, "pid": os.getpid(), "rank": context.rank.rank,
            "gang": gang and dataclasses.asdict(gang),
            "env": {name: os.environ.get(name) for name in
                    ("RANK", "WORLD_SIZE", "MUSTER_GANG_ID", "MUSTER_GANG_PEERS")},
        }
        with open("starts", "a") as starts:
            print(json.dumps(self.me), file=starts)
        self.me["met"] = gang and meet(gang.rank, gang.world_size)
        while gate and not pathlib.Path(gate.format(rank=context.rank.rank)).exists():
            time.sleep(0.02)
        if failing_rank in (context.rank.rank, "all"):
            raise RuntimeError("this shard is corrupt")

    async def __call__(self, request):
        if hold := request.query_params.get("hold"):
            with open(f"holding-{os.getpid()}", "a") as holding:
                print(hold, file=holding)
            while not pathlib.Path(hold).exists():
                await asyncio.sleep(0.02)
        return self.me


def build(args):
    return Shard.bind(args["version"], args["gate"], args["failing_rank"])
"""


def shards(muster, version=1, *, gate=None, failing_rank=None, name="default", **options):
    """An application's config. A constructor waits for the file `gate`, which may name {rank}."""
    if not (muster.folder / "shard.py").exists():
        muster.write("shard.py", SOURCE)
    return {
        "name": name,
        "route_prefix": "/" if name == "default" else f"/{name}",
        "import_path": "shard:build",
        "args": {"version": version, "gate": gate, "failing_rank": failing_rank},
        "deployments": [{"name": "Shard", **options}],
    }


def gang_of(size, **options):
    return {"gang_scheduling_config": {"gang_size": size, **options}}


def starts(muster):
    """What each constructor that has begun knew of itself."""
    path = muster.folder / "starts"
    return list(map(json.loads, path.read_text().splitlines() if path.exists() else []))


def held(muster):
    """How many requests with `hold` have reached a replica."""
    return sum(path.read_text().count("\n") for path in muster.folder.glob("holding-*"))


def gangs(muster, state="RUNNING"):
    """The replicas in that state, in lists by gang and in order of rank."""
    by_id = collections.defaultdict(list)
    for replica in muster.replicas(state=state):
        by_id[replica["gang_id"]].append(replica)
    return list(by_id.values())


def release(muster, *files):
    for name in files:
        (muster.folder / name).touch()
