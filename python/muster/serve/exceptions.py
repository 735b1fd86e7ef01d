"""Ray Serve's exceptions, under Ray's names so that existing `except` clauses keep working."""

from typing import TYPE_CHECKING

from muster._refusal import refuse_missing
from muster.exceptions import TaskCancelledError

if TYPE_CHECKING:
    import grpc

__all__ = [
    "BackPressureError",
    "DeploymentUnavailableError",
    "RayServeException",
    "RequestCancelledError",
    "gRPCStatusError",
]


class RayServeException(Exception):
    """Muster could not do what was asked."""


class BackPressureError(RayServeException):
    """The callee's queue was full. If it escapes an HTTP handler, the client gets `status_code`."""

    def __init__(
        self,
        num_queued_requests: int,
        max_queued_requests: int,
        status_code: int = 503,
        retry_after_s: int | None = None,
    ) -> None:
        super().__init__(num_queued_requests, max_queued_requests, status_code, retry_after_s)
        self.num_queued_requests = num_queued_requests
        self.max_queued_requests = max_queued_requests
        self.status_code = status_code
        self.retry_after_s = retry_after_s
        self.message = (
            f"Request dropped due to backpressure (num_queued_requests={num_queued_requests}, "
            f"max_queued_requests={max_queued_requests})."
        )

    def __str__(self) -> str:
        return self.message


class DeploymentUnavailableError(RayServeException):
    """The callee failed to deploy, or is gone. If it escapes an HTTP handler, that gives 503."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class RequestCancelledError(RayServeException, TaskCancelledError):
    """The call was cancelled, or the request that made it was."""

    def __init__(self, request_id: str | None = None) -> None:
        super().__init__(request_id)
        self.request_id = request_id

    def __str__(self) -> str:
        return f"Request {self.request_id} was cancelled."


class gRPCStatusError(RayServeException):
    """If it escapes a gRPC method, the call ends with this code and these details."""

    def __init__(
        self,
        original_exception: BaseException,
        code: "grpc.StatusCode | None" = None,
        details: str | None = None,
    ) -> None:
        super().__init__(original_exception, code, details)
        self.original_exception = original_exception
        self.grpc_code = code
        self.grpc_details = details

    def __str__(self) -> str:
        return str(self.original_exception)


if not TYPE_CHECKING:
    __getattr__ = refuse_missing(__name__)
