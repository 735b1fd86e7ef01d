"""How to reach a cluster's controller."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from muster._tasks.greeting import Greeting
from muster._tasks.loop import Loop
from muster._tasks.network import Dialled, Network, connect
from muster._tasks.tcp_network import TcpNetwork, host_towards


@dataclasses.dataclass(frozen=True)
class Door:
    cluster: str
    socket: str  # "@NAME" or "HOST:PORT".
    key: str = dataclasses.field(repr=False)
    # Blocks. What Muster started ends with its cluster.
    is_deleted: Callable[[], bool] = lambda: False
    own_host: str = ""  # Where peers in other Pods reach this process, if that is known.

    SOCKET_VARIABLE: ClassVar = "MUSTER_TASKS_SOCKET"

    @classmethod
    def from_environment(cls) -> Door:
        """For a worker or a replica."""
        return cls(
            os.environ["MUSTER_CLUSTER"],
            os.environ[cls.SOCKET_VARIABLE],
            Path(os.environ["MUSTER_TASKS_KEY_FILE"]).read_text().strip(),
            own_host=os.environ.get("MUSTER_POD_IP", ""),
        )

    @property
    def is_local(self) -> bool:
        return self.socket.startswith("@")

    def dial(self) -> Dialled:
        """Raises OSError."""
        connection = connect(self.socket)
        if self.is_local:
            return connection, None
        return connection, Greeting(self.key.encode(), f"drivers-{self.cluster}", dials=True)

    def open_network(self, loop: Loop, worker: int | None) -> Network:
        if self.is_local:
            return Network(loop, self.key, self.cluster, worker)
        host = self.own_host or host_towards(self.socket)
        return TcpNetwork(loop, self.key, self.cluster, worker, host)
