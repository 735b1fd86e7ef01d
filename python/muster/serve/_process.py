"""What this process is to Muster. Only the replica host sets these."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import asyncio

    from muster.serve.context import ReplicaContext

# Muster started it, to import an application or to serve one.
hosted = False

# Set in a replica, before any user code runs.
replica: ReplicaContext | None = None

# A replica's event loop, on which its user code runs.
loop: asyncio.AbstractEventLoop | None = None
