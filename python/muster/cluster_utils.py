"""A private Muster of virtual nodes, for tests."""

from __future__ import annotations

import dataclasses
import itertools
from typing import TYPE_CHECKING, Any

from muster._refusal import refuse_missing, unsupported
from muster._tasks import startup
from muster._tasks.service import Service, node_resources
from muster.serve.config import HTTPOptions


@dataclasses.dataclass(frozen=True)
class Node:
    node_id: str  # Its name.

    @property
    def unique_id(self) -> str:
        return self.node_id


class Cluster:
    """Join it with `ray.init(address=cluster.address)`. It ends with this process at the latest."""

    def __init__(
        self,
        initialize_head: bool = False,
        connect: bool = False,
        head_node_args: dict[str, Any] | None = None,
        shutdown_at_exit: bool = True,
        *,
        http_options: HTTPOptions | dict[str, Any] | None = None,
    ) -> None:
        if not shutdown_at_exit:
            raise unsupported("shutdown_at_exit=False; use `muster run --nodes`")
        if connect and not initialize_head:
            raise RuntimeError("connect=True needs initialize_head=True")
        self.head_node: Node | None = None
        self.worker_nodes: set[Node] = set()
        self._numbers = itertools.count()
        self._is_connected = False
        self._service = Service.at_free_port()
        self._service.start(http_options)
        for detected in self._service.nodes():
            self._service.remove_node(detected["name"])
        if initialize_head:
            self.add_node(**head_node_args or {})
        if connect:
            self.connect()

    @property
    def address(self) -> str:
        return self._service.address

    def connect(self, namespace: str | None = None) -> None:
        startup.init(self.address, namespace=namespace, ignore_reinit_error=True)
        self._is_connected = True

    def add_node(
        self,
        wait: bool = True,
        *,
        num_cpus: float = 1,
        num_gpus: int = 0,
        memory: int | None = None,
        resources: dict[str, float] | None = None,
        labels: dict[str, str] | None = None,
        node_name: str | None = None,
        **others: object,
    ) -> Node:
        """The first is the head, which is a node like any other."""
        startup.refuse_others("Cluster.add_node", others)
        node = Node(node_name or f"node-{next(self._numbers)}")
        amounts = node_resources(num_cpus, num_gpus, memory, resources)
        self._service.add_node(node.node_id, amounts, labels or {})
        if self.head_node is None:
            self.head_node = node
        else:
            self.worker_nodes.add(node)
        return node

    def remove_node(self, node: Node, allow_graceful: bool = True) -> None:
        """What runs there dies with it."""
        self._service.remove_node(node.node_id)
        self.worker_nodes.discard(node)
        if node == self.head_node:
            self.head_node = None

    def wait_for_nodes(self, timeout: float = 30) -> None:
        """Returns at once, since a node is there as soon as it has been added."""

    def list_all_nodes(self) -> list[Node]:
        return [self.head_node, *self.worker_nodes] if self.head_node else list(self.worker_nodes)

    def shutdown(self) -> None:
        if self._is_connected:
            self._is_connected = False
            startup.shutdown()
        self._service.stop()


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
