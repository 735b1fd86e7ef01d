"""Runs an application in this process, for `serve.run(..., _local_testing_mode=True)`."""

from __future__ import annotations

import asyncio
import inspect
import weakref
from functools import partial
from typing import Any

from muster import _blocking
from muster._host import replica
from muster._host.failures import describe_failure
from muster._host.invocation import drain, invoke
from muster._tasks.loop import Loop
from muster.exceptions import RayTaskError
from muster.serve import _request
from muster.serve._application import Node, nodes_of
from muster.serve._calls.call import Call
from muster.serve._calls.options import Options
from muster.serve._calls.router import Router
from muster.serve.deployment import Application
from muster.serve.handle import DeploymentHandle
from muster.serve.schema import ReplicaRank


def run_locally(application: Application, app_name: str) -> DeploymentHandle[Any]:
    """Each deployment is one object with a thread of its own. A constructor's error is raised."""
    handles: dict[str, DeploymentHandle[Any]] = {}
    nodes = nodes_of(application)
    for node in reversed(nodes):
        router = _LocalReplica(node, handles)
        handles[node.name] = DeploymentHandle(node.name, app_name, _router=router)
    return handles[nodes[0].name]


class _LocalReplica(Router):
    def __init__(self, node: Node, handles: dict[str, DeploymentHandle[Any]]) -> None:
        self._name = node.name
        self._loop = Loop()
        weakref.finalize(self, self._loop.post, self._loop.events.stop)
        building = asyncio.run_coroutine_threadsafe(_build(node, handles), self._loop.events)
        self._servable = _blocking.result_of(building)

    def send(self, call: Call, options: Options, args: Any, kwargs: dict[str, Any]) -> None:
        running = self._run(call, options, args, kwargs)
        call.abort = asyncio.run_coroutine_threadsafe(running, self._loop.events).cancel

    async def _run(self, call: Call, options: Options, args: Any, kwargs: dict[str, Any]) -> None:
        request = _request.Request(call.request_id, call.route, options.multiplexed_model_id)
        request.trace = call.trace
        _request.current.set(request)
        try:
            result = await invoke(self._servable, options.method_name, options.stream, args, kwargs)
            await (drain(result, partial(_emit, call)) if options.stream else _emit(call, result))
        except asyncio.CancelledError:
            request.cancel_calls()
            call.cancel()
        except BaseException as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            name = f"{self._name}.{options.method_name}"
            call.end(RayTaskError(name, describe_failure(error), cause).as_instanceof_cause())
        call.end()


# Values are not pickled, so each counts as this much towards what a stream may run ahead by.
_VALUE_BYTES = 1024


async def _emit(call: Call, value: object) -> None:
    call.put(lambda: value, _VALUE_BYTES)
    if call.is_full:
        room = asyncio.Event()
        call.resume = partial(asyncio.get_running_loop().call_soon_threadsafe, room.set)
        if call.is_full:
            await room.wait()


async def _build(node: Node, handles: dict[str, DeploymentHandle[Any]]) -> Any:
    servable = await replica.construct(node, handles.__getitem__)
    if (user_config := node.deployment.user_config) is not None:
        takes_rank = "rank" in inspect.signature(servable.reconfigure).parameters
        rank = {"rank": ReplicaRank(0, 0, 0)} if takes_rank else {}
        await replica.call(servable.reconfigure, user_config, **rank)
    return servable
