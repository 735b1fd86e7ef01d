"""Hands deployment options to the native validator, which holds all the rules."""

import json
import os
import warnings
from collections.abc import Callable
from typing import Any, ClassVar

from muster._cli import NATIVE_PROGRAM
from muster.serve import _process
from muster.serve.exceptions import RayServeException

# check_options, Deployment.options or the decorator, then the user's line.
_USER_STACK_LEVEL = 3

# How the validator's refusals of a feature end.
_LACKED = "which Muster does not support"


class UnsupportedOptionError(ValueError, NotImplementedError):
    """Ray raises either, depending on the option."""


class OptionGroup:
    """An option that is a mapping, as an object.

    Only what was set reaches the validator, whose defaults may depend on other options. The
    class's attributes are there to be read.
    """

    # Where it stands among a deployment's options. Empty for one that `serve.start` checks.
    _keys: ClassVar[tuple[str, ...]] = ()

    def __init__(self, **fields: Any) -> None:
        options = as_mappings(fields)
        for key in reversed(self._keys):
            options = {key: options}
        if self._keys:
            _check(options)
        vars(self).update(fields)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class NamedFunction(str):
    """A function's import path, which keeps the function in case that path leads nowhere."""

    function: Callable[..., Any]


def as_mappings(options: dict[str, Any]) -> dict[str, Any]:
    """The same options, in a form that JSON can hold."""
    return {name: _as_plain(name, value) for name, value in options.items()}


def _as_plain(name: str, value: Any) -> Any:
    if isinstance(value, OptionGroup):
        return as_mappings(vars(value))
    if name in ("autoscaling_config", "policy") and isinstance(value, dict):
        return as_mappings(value)
    if name == "policy_function" and callable(value):
        qualified = getattr(value, "__qualname__", f"<{type(value).__name__}>")
        path = NamedFunction(f"{value.__module__}:{qualified}")
        path.function = value
        return path
    return value


def check_options(options: dict[str, Any], earlier: dict[str, Any] | None = None) -> None:
    """Raises ValueError for the validator's errors, and passes its warnings on."""
    for warning in _check(options, earlier):
        warnings.warn(warning, stacklevel=_USER_STACK_LEVEL)


def _check(options: dict[str, Any], earlier: dict[str, Any] | None = None) -> list[str]:
    # A replica's options were checked on import.
    if not options or _process.replica is not None:
        return []
    _require_json(options)
    if not os.path.exists(NATIVE_PROGRAM):
        return []  # In a Pod. The controller checks what the import describes.
    question = [earlier | options, options] if earlier else options
    verdict = _ask_validator(json.dumps(question, ensure_ascii=False).encode())
    if errors := verdict["errors"]:
        lacked = any(error.endswith(_LACKED) for error in errors)
        raise (UnsupportedOptionError if lacked else ValueError)("\n".join(errors))
    return verdict["warnings"]


def _require_json(options: dict[str, Any]) -> None:
    for name, value in options.items():
        try:
            json.dumps(value, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be JSON-serializable: {error}") from None
        _require_string_keys(name, value)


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
