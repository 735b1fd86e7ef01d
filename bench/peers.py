"""The no-op on other Python servers: one worker each, no access log, and their fast options on."""

import sys
from pathlib import Path

from bench.isolation import ROOT
from bench.systems import System, install_peer

UVICORN = """
import uvicorn
from starlette.responses import PlainTextResponse

async def app(scope, receive, send):
    await PlainTextResponse("ok")(scope, receive, send)

uvicorn.run(app, loop="uvloop", http="httptools", lifespan="off", access_log=False,
            proxy_headers=False, server_header=False, date_header=False)
"""

LITSERVE = """
import litserve
from starlette.responses import PlainTextResponse

class NoOp(litserve.LitAPI):
    async def predict(self, request):
        return "ok"

    async def encode_response(self, output):
        return PlainTextResponse(output)

class Batched(litserve.LitAPI):
    def predict(self, requests):
        return ["ok"] * len(requests)

    def encode_response(self, output):
        return PlainTextResponse(output)

if __name__ == "__main__":
    api = Batched({batch}, batch_timeout=0.001) if {batch} > 1 else NoOp(enable_async=True)
    server = litserve.LitServer(api, accelerator="cpu", timeout=False, fast_queue=True)
    server.run("127.0.0.1", log_level="warning", generate_client_file=False, access_log=False)
"""

MOSEC = """
import mosec

class NoOp(mosec.Worker):
    def deserialize(self, data):
        return data

    def forward(self, requests):
        return [b"ok"] * len(requests) if self.max_batch_size > 1 else b"ok"

    def serialize(self, data):
        return data

if __name__ == "__main__":
    server = mosec.Server()
    server.append_worker(NoOp, max_batch_size={batch}, max_wait_time=1)
    server.run()
"""

# Half of the clients, so that one batch gathers while another runs.
BATCH = 32


class Peer(System):
    label: str
    script: str
    environment: Path
    requirements: str
    arguments: tuple[str, ...] = ()
    batch = 1

    @classmethod
    def install(cls) -> None:
        install_peer(cls.environment, cls.requirements)

    def serve_no_op(self) -> None:
        script = self.write("no_op.py", self.script.format(batch=self.batch))
        self.spawn(self.environment / "bin" / "python", script, *self.arguments)


class Uvicorn(Peer):
    label, script = "bare uvicorn", UVICORN
    environment = Path(sys.prefix)

    @classmethod
    def install(cls) -> None:
        """Nothing: it runs on the very uvloop and Starlette that Muster's replica has."""


class LitServe(Peer):
    label, script = "LitServe 0.2.19", LITSERVE
    environment, requirements = ROOT / "build" / "bench-litserve", "litserve==0.2.19"
    url = f"{Peer.url}predict"


class BatchingLitServe(LitServe):
    label, batch = f"{LitServe.label}, batching", BATCH


class Mosec(Peer):
    label, script = "Mosec 0.9.8", MOSEC
    environment, requirements = ROOT / "build" / "bench-mosec", "mosec==0.9.8"
    url = f"{Peer.url}inference"
    arguments = ("--address=127.0.0.1", "--log-level=error", "--timeout=30000")


class BatchingMosec(Mosec):
    label, batch = f"{Mosec.label}, batching", BATCH
