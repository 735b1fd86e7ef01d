"""What a deployment's gRPC methods are given, under Ray's names."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING, Any

from muster._refusal import refuse_missing

if TYPE_CHECKING:
    import grpc

__all__ = ["RayServegRPCContext", "gRPCInputStream"]

Metadata = list[tuple[str, str | bytes]]


class RayServegRPCContext:
    """The `grpc_context` of a method. Its calls mean what those of grpc.ServicerContext do.

    It can be passed to another deployment, which then changes only a copy.
    """

    def __init__(self, metadata: Metadata, peer: str, request_id: str, secure: bool) -> None:
        self._metadata = metadata
        self._peer = peer
        self._request_id = request_id
        self._secure = secure
        self._code: grpc.StatusCode | None = None
        self._details = ""
        self._trailing_metadata: Metadata = []
        self._compression: grpc.Compression | None = None

    def invocation_metadata(self) -> Metadata:
        return self._metadata

    def peer(self) -> str:
        """Such as "ipv4:10.0.0.7:0". The client's port is not known."""
        return self._peer

    def auth_context(self) -> dict[str, list[bytes]]:
        return {"transport_security_type": [b"ssl" if self._secure else b"insecure"]}

    def peer_identities(self) -> None:
        """Clients are never asked for certificates."""

    def peer_identity_key(self) -> None:
        """Clients are never asked for certificates."""

    def code(self) -> grpc.StatusCode | None:
        return self._code

    def set_code(self, code: grpc.StatusCode) -> None:
        """The call ends with this code, whether the method returns or raises."""
        self._code = code

    def details(self) -> str:
        return self._details

    def set_details(self, details: str) -> None:
        self._details = details

    def trailing_metadata(self) -> Metadata:
        return [("request_id", self._request_id), *self._trailing_metadata]

    def set_trailing_metadata(self, trailing_metadata: Iterable[tuple[str, str | bytes]]) -> None:
        """Replaces what was set before. The request's id is always sent."""
        self._trailing_metadata = list(trailing_metadata)

    def set_compression(self, compression: grpc.Compression) -> None:
        """Has effect only before the first reply, and if the client accepts it."""
        self._compression = compression


class gRPCInputStream:
    """The requests of a call in which the client streams. Read it with `async for`."""

    def __init__(self, requests: AsyncIterator[Any]) -> None:
        self._requests = requests

    def __aiter__(self) -> gRPCInputStream:
        return self

    async def __anext__(self) -> Any:
        return await anext(self._requests)


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
