"""Muster serves models. Start with `from muster import serve`."""

# The console script imports this module, so it imports nothing.

_RAY_CORE = "init remote get put wait cancel kill get_actor get_runtime_context is_initialized"


def __getattr__(name: str) -> object:
    if name in _RAY_CORE.split():
        from muster._refusal import refusal

        raise refusal(
            f"Muster does not support ray.{name} or the rest of Ray Core; "
            "serve.run starts Muster by itself"
        )
    raise AttributeError(f"module 'muster' has no attribute {name!r}")
