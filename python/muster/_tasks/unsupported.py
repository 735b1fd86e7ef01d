"""Refusals of the features of Ray Core that Muster lacks."""

from typing import Any


def unsupported(feature: str) -> NotImplementedError:
    return NotImplementedError(f"Muster does not support {feature}")


def refuse_generator(name: str, is_generator: bool, options: dict[str, Any]) -> None:
    """A generator is fine as a way to return a fixed number of values."""
    count = options.get("num_returns", 1)
    if count in ("streaming", "dynamic") or (is_generator and count == 1):
        raise unsupported(f"streaming generators, such as {name}; return a list instead")
