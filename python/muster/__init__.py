"""Muster serves models and runs tasks: `from muster import serve`, or `import muster as ray`."""

# The console script and every replica import this module, so it imports nothing until asked.

import os
import sys

# In a Pod, the host's dependencies come with it. They go last, so as to shadow none of the user's.
if os.path.isdir(_vendor := os.path.join(os.path.dirname(__file__), "_vendor")):
    sys.path.append(_vendor)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from muster import actor as actor
    from muster import exceptions as exceptions
    from muster import util as util
    from muster._tasks.api import available_resources as available_resources
    from muster._tasks.api import cancel as cancel
    from muster._tasks.api import cluster_resources as cluster_resources
    from muster._tasks.api import get as get
    from muster._tasks.api import get_actor as get_actor
    from muster._tasks.api import get_gpu_ids as get_gpu_ids
    from muster._tasks.api import kill as kill
    from muster._tasks.api import nodes as nodes
    from muster._tasks.api import put as put
    from muster._tasks.api import remote as remote
    from muster._tasks.api import wait as wait
    from muster._tasks.refs import ObjectRef as ObjectRef
    from muster._tasks.startup import init as init
    from muster._tasks.startup import is_initialized as is_initialized
    from muster._tasks.startup import shutdown as shutdown
    from muster.actor import method as method
    from muster.runtime_context import get_runtime_context as get_runtime_context

_HOMES = {
    "_tasks.api": """available_resources cancel cluster_resources get get_actor get_gpu_ids kill
        nodes put remote wait""",
    "_tasks.refs": "ObjectRef",
    "_tasks.startup": "init is_initialized shutdown",
    "actor": "method",
    "runtime_context": "get_runtime_context",
}

# The release of Ray whose API this follows, for code that asks. `muster --version` has our own.
__version__ = "2.54.0"


class _LastFinder:
    """Is asked for a module once nothing else has found it."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        # `importlib.util.find_spec` asks too, and must only hear that there is none.
        if sys.modules.get(name.partition(".")[0]) is not sys.modules[__name__] or (
            sys._getframe(2).f_code.co_name != "_find_and_load_unlocked"
        ):
            return
        from muster._refusal import UnsupportedImportError, explain

        raise UnsupportedImportError(explain(name), name=name)


if not TYPE_CHECKING:
    sys.meta_path.append(_LastFinder)

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names.split():
                return globals().setdefault(name, getattr(import_module(f"muster.{home}"), name))
        return import_module("muster._refusal").submodule_or_refusal(__name__, name)
