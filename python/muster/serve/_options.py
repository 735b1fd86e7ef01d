"""Hands deployment options to the native validator, which holds all the rules."""

import json
import warnings
from typing import Any

from muster._cli import NATIVE_PROGRAM
from muster.serve import _process
from muster.serve.exceptions import RayServeException

# check_options, Deployment.options or the decorator, then the user's line.
_USER_STACK_LEVEL = 3


def check_options(options: dict[str, Any]) -> None:
    """Raises ValueError for the validator's errors, and passes its warnings on."""
    # A replica's options were checked on import, and it may run where the validator is absent.
    if not options or _process.replica is not None:
        return
    verdict = _ask_validator(_to_json(options))
    if verdict["errors"]:
        raise ValueError("\n".join(verdict["errors"]))
    for warning in verdict["warnings"]:
        warnings.warn(warning, stacklevel=_USER_STACK_LEVEL)


def _to_json(options: dict[str, Any]) -> bytes:
    for name, value in options.items():
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be JSON-serializable: {error}") from None
        _require_string_keys(name, value)
    return json.dumps(options, ensure_ascii=False).encode()


def _require_string_keys(option: str, value: object) -> None:
    """`json.dumps` turns other keys into strings, so the validator would never see them."""
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str):
                raise ValueError(
                    f"{option} travels as JSON, so its keys must be strings, but one is {key!r}"
                )
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            _require_string_keys(option, item)


def _ask_validator(options: bytes) -> dict[str, list[str]]:
    import subprocess

    result = subprocess.run(
        [NATIVE_PROGRAM, "check-options"], input=options, capture_output=True, check=False
    )
    if result.returncode != 0:
        output = result.stderr.decode(errors="replace").strip()
        raise RayServeException(f"cannot check the deployment's options: {output}")
    verdict: dict[str, list[str]] = json.loads(result.stdout)
    return verdict
