"""What `DeploymentHandle.options` sets."""

from typing import NamedTuple


class Options(NamedTuple):
    method_name: str = "__call__"
    multiplexed_model_id: str = ""
    stream: bool = False
