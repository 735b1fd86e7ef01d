"""A replica's life: start, answer the runner, stop."""

import asyncio
import importlib
import logging
import os
import signal
from collections.abc import Awaitable

from muster._host import app_folder
from muster._host.admission import Admission
from muster._host.channel import Channel, Message
from muster._host.collector import collecting_rarely
from muster._host.connection import Site
from muster._host.context import with_context
from muster._host.failures import describe_failure
from muster._host.grpc_switch import with_grpc
from muster._host.ingress_app import ingress_app
from muster._host.lifespan import Lifespan
from muster._host.loading import Code, find_node, load_application
from muster._host.logs import configure_logging
from muster._host.plain_app import plain_app
from muster._host.replica import Replica, Settings
from muster._host.server import Server
from muster._host.unavailability import answer_unavailability
from muster.serve import _process
from muster.serve._application import Node
from muster.serve._ingress import ingress_of
from muster.serve.context import DeploymentID, GangContext, ReplicaContext, ReplicaID

try:
    from uvloop import new_event_loop
except ImportError:
    from asyncio import new_event_loop  # type: ignore[assignment]

_logger = logging.getLogger("muster.serve")


def serve(channel: Channel, order: Message) -> None:
    """Returns once the replica has stopped. Raises if it fails to start."""
    address = os.environ["HOST"], int(os.environ["PORT"])
    settings = Settings.parse(order["settings"], order["rank"])
    configure_logging(settings.logging_config)
    replica_id = ReplicaID(order["replica"], DeploymentID(order["deployment"], order["app"]))
    _process.replica = ReplicaContext(
        replica_id, settings.rank, settings.world_size, gang_context=_gang(order.get("gang"))
    )

    with collecting_rarely():
        application = load_application(Code.parse(order["code"]))
    node = find_node(application, order["deployment"])
    if node.callees:
        with app_folder.Hidden(), collecting_rarely():
            importlib.import_module("muster.serve._calls.gateway_router")

    loop = _process.loop = new_event_loop()
    asyncio.set_event_loop(loop)
    host = _Host(channel, settings, order["code"].get("grpc_servicers", []))
    # An exception that crossed the loop would carry the loop's frames into the traceback.
    if error := loop.run_until_complete(_caught(host.run(node, address))):
        raise error


def _gang(gang: Message | None) -> GangContext | None:
    if gang is None:
        return None
    return GangContext(
        gang["id"], gang["rank"], gang["size"], gang["replicas"], gang["reservation"]
    )


class _Host:
    def __init__(self, channel: Channel, settings: Settings, grpc_servicers: list[str]) -> None:
        self._grpc_servicers = grpc_servicers
        self._channel = channel
        self._first_settings = settings
        self._admission = Admission(settings.max_ongoing_requests)
        self._answers: set[asyncio.Task[None]] = set()

    async def run(self, node: Node, address: tuple[str, int]) -> None:
        self._replica = await Replica.build(node)
        servable = self._replica.servable
        ingress = ingress_of(node.deployment.func_or_class)
        app = await ingress_app(ingress, servable) if ingress else plain_app(servable)
        answer_unavailability(app)
        lifespan = Lifespan(app)
        if ingress:
            await lifespan.start()
        await self._replica.configure(self._first_settings)
        await self._replica.check_health()
        app = with_grpc(app, servable, self._grpc_servicers)
        server = Server(Site(with_context(app, servable), self._admission, lifespan.state, address))
        server.listen()

        loop = asyncio.get_running_loop()
        terminated = _watch_sigterm(loop)
        self._channel.forward_to(lambda message: loop.call_soon_threadsafe(self._take, message))
        self._channel.send("ready")
        await terminated.wait()

        await server.drain()
        await _logged("The lifespan shutdown", lifespan.stop())
        await _logged("__del__", self._replica.destroy())

    def _take(self, message: Message) -> None:
        task = asyncio.create_task(self._answer(message))
        self._answers.add(task)
        task.add_done_callback(self._answers.discard)

    async def _answer(self, message: Message) -> None:
        if message["type"] == "check_health":
            failure = await _logged("check_health", self._replica.check_health())
            self._channel.send("health", error=failure)
        elif message["type"] == "configure":
            if failure := await _logged("reconfigure", self._configure(message)):
                self._channel.send("failed", error=failure)
            else:
                self._channel.send("configured")

    async def _configure(self, message: Message) -> None:
        settings = Settings.parse(message["settings"], self._first_settings.rank.rank)
        with self._admission.holding():
            await self._replica.configure(settings, message.get("force", False))
        self._admission.limit = settings.max_ongoing_requests
        configure_logging(settings.logging_config)


async def _caught(work: Awaitable[None]) -> BaseException | None:
    try:
        await work
    except BaseException as error:
        return error
    return None


async def _logged(name: str, work: Awaitable[None]) -> str:
    """Returns the failure's text, which is empty if there was none."""
    error = await _caught(work)
    if error is None:
        return ""
    failure = describe_failure(error)
    _logger.error("%s failed:\n%s", name, failure)
    return failure


def _watch_sigterm(loop: asyncio.AbstractEventLoop) -> asyncio.Event:
    # With the loop's own signal handling, a signal to a forked child would stop the replica.
    terminated = asyncio.Event()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(terminated.set))
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    return terminated
