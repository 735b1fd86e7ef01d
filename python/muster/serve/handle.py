"""What `serve.run` returns."""

from dataclasses import dataclass
from typing import Generic, NoReturn, TypeVar

from muster.serve._unsupported import unsupported

__all__ = ["DeploymentHandle", "DeploymentResponse", "DeploymentResponseGenerator"]

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class DeploymentHandle:
    """Names a deployment. Calls through it are not supported."""

    deployment_name: str
    app_name: str

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise unsupported(f"calls through a DeploymentHandle (.{name}); send an HTTP request")


class DeploymentResponse(Generic[_Result]):
    """For annotations. Only calls through a handle would return one."""


class DeploymentResponseGenerator(Generic[_Result]):
    """For annotations. Only calls through a handle would return one."""
