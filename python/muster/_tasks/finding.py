"""Which Muster `init` joins."""

import os
from typing import Any

from muster._refusal import unsupported
from muster._tasks.service import Service
from muster.serve.config import HTTPOptions


def find_service(
    address: str | None,
    resources: dict[str, float],
    labels: dict[str, str] | None,
    http_options: HTTPOptions | dict[str, Any] | None,
) -> Service:
    """Starts one if that is called for."""
    if address and address.startswith("ray://"):
        raise unsupported("Ray Client (ray://); run the script on Muster's machine")
    wants_its_own = bool(resources or labels or http_options)
    is_named = address != "local" and bool(address or os.environ.get("MUSTER_ADDRESS"))
    if is_named or (address is None and not wants_its_own):
        service = Service(None if address == "auto" else address)
        if service.answers():
            if wants_its_own:
                raise ValueError(
                    f"Muster is already running at {service.address}, so ray.init cannot set its "
                    'resources, labels or http_options; pass address="local" to start another'
                )
            return service
        if address or not service.is_local:
            raise ConnectionError(f"no Muster answers at {service.address}; start `muster run`")
    if not is_named:  # Out of the way of other scripts, which would end with this one.
        service = Service.at_free_port()
    service.start(http_options)
    try:
        if resources or labels:
            _reshape(service, resources, labels or {})
    except BaseException:
        service.stop()
        raise
    return service


def _reshape(service: Service, resources: dict[str, float], labels: dict[str, str]) -> None:
    (node,) = service.nodes()
    service.remove_node(node["name"])
    service.add_node(node["name"], node["resources"] | resources, node["labels"] | labels)
