"""The stored form of an application that `serve.run` sends: a header, then the application."""

import io
import marshal
import os
import pickle
import re
import sys
import threading
from types import CodeType, FunctionType
from typing import Any, BinaryIO

import cloudpickle

from muster import _search_path
from muster.serve.deployment import Application

_FORMAT = 1
_LOCK_TYPE = type(threading.Lock())


def dumps(application: Application) -> bytes:
    file = io.BytesIO()
    # The search path lets replicas import what the script could, such as the modules beside it.
    pickle.dump({"format": _FORMAT, "sys_path": list(map(os.path.abspath, sys.path))}, file)
    try:
        _Pickler(file).dump(application)
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(
            f"cannot send {application._deployment.name} to its replicas: {error}. "
            "Create such objects in the constructor, not as globals or bind() arguments."
        ) from error
    return file.getvalue()


def load(file: BinaryIO) -> object:
    header = pickle.load(file)
    if header["format"] > _FORMAT:
        raise RuntimeError("a newer Muster pickled this application; upgrade muster-serve")
    _search_path.adopt(header["sys_path"])
    return pickle.load(file)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps tracebacks readable, and adds what a FastAPI app needs to travel by value."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle drops the file's name.
        if isinstance(value, _LOCK_TYPE) and not value.locked():
            return _new_lock, ()
        starlette = sys.modules.get("starlette.datastructures")
        if starlette is not None and type(value) is starlette.State:
            return type(value), (value._state,)  # Its __getattr__ recurses on an empty instance.
        reduced = super().reducer_override(value)
        if isinstance(value, FunctionType) and reduced is not NotImplemented:
            _, slots = reduced[2]
            slots["__globals__"].update(_globals_in_annotations(value))
        return reduced


def _new_lock() -> object:
    return threading.Lock()


def _globals_in_annotations(function: FunctionType) -> dict[str, Any]:
    """cloudpickle keeps only the globals that code uses, but FastAPI evaluates annotations too."""
    texts = (text for text in function.__annotations__.values() if isinstance(text, str))
    names = re.findall(r"\w+", " ".join(texts))
    return {name: function.__globals__[name] for name in names if name in function.__globals__}
