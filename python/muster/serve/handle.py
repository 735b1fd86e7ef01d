"""What `serve.run` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from muster.serve._unsupported import refuse_names, unsupported

__all__ = ["DeploymentHandle"]


@dataclass(frozen=True)
class DeploymentHandle:
    """Names a deployment. Calls through it are not supported."""

    deployment_name: str
    app_name: str

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise unsupported(f"calls through a DeploymentHandle (.{name}); send an HTTP request")


if not TYPE_CHECKING:
    __getattr__ = refuse_names(__name__, "DeploymentResponse", "DeploymentResponseGenerator")
