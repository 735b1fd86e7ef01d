"""Refusals of the Ray features that Muster lacks."""

from collections.abc import Callable

from muster._refusal import refuse_missing
from muster._refusal import unsupported as unsupported


def refuse_names(module: str, *_names: str) -> Callable[[str], object]:
    return refuse_missing(module)
