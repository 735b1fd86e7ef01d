"""Spells a user's options as JSON for the controller, which holds all the rules."""

import json
import warnings
from typing import Any

from muster._refusal import unsupported
from muster._tasks import process
from muster._tasks.control import Fields
from muster._tasks.values import pack

Options = dict[str, Any]

# The keys of a runtime_env that shape the interpreter.
SETUP_KEYS = ("pip", "uv", "py_executable", "config")

_STRATEGY = "scheduling_strategy"

# Python counts with these itself, whereas the controller would take 2.0 or "2" for 2.
_COUNTS = frozenset(("max_concurrency", "max_task_retries", "num_returns"))
_STREAMING = ("streaming", "dynamic")

# The older spelling of PlacementGroupSchedulingStrategy's arguments.
_GROUP_KEYS = (
    "placement_group",
    "placement_group_bundle_index",
    "placement_group_capture_child_tasks",
)


def current_legacy() -> str:
    """The options that a call made here inherits from the task or actor that makes it."""
    return process.worker.legacy if process.worker else ""


def spell(given: Options, inherited: str) -> tuple[Options, str]:
    """Returns plain options, and the legacy that they leave to their own children."""
    options = {key: value for key, value in given.items() if value is not None}
    if isinstance(options.get("retry_exceptions"), list | tuple):
        options["retry_exceptions"] = True
    for key in _COUNTS & options.keys():
        if not hasattr(options[key], "__index__") and options[key] not in _STREAMING:
            raise ValueError(f"{key} must be an int, not {options[key]!r}")
    parent: Options = json.loads(inherited) if inherited else {}
    legacy = _spell_strategy(options, parent) | _merge_environment(options, parent)
    return options, to_json(legacy) if legacy else ""


def _spell_strategy(options: Options, parent: Options) -> Options:
    from muster.util.scheduling_strategies import PlacementGroupSchedulingStrategy as InGroup

    older = {key: options.pop(key) for key in _GROUP_KEYS if key in options}
    if older.get("placement_group", "default") != "default":
        if _STRATEGY in options:
            raise ValueError("give placement_group or scheduling_strategy, but not both")
        options[_STRATEGY] = InGroup(**older)
    if _STRATEGY not in options:
        captured = {_STRATEGY: parent[_STRATEGY]} if _STRATEGY in parent else {}
        options.update(captured)
        return captured
    strategy = options[_STRATEGY]
    if hasattr(strategy, "_as_json"):
        options[_STRATEGY] = strategy._as_json()
    if isinstance(strategy, InGroup) and strategy.placement_group_capture_child_tasks:
        return {_STRATEGY: InGroup(strategy.placement_group)._as_json()}
    return {}


def _merge_environment(options: Options, parent: Options) -> Options:
    own = options.get("runtime_env", {})
    if not isinstance(own, dict) or not isinstance(own.get("env_vars", {}), dict):
        return {}  # The controller says what is wrong.
    job = process.runtime.runtime_env if process.runtime else {}
    inherited = parent.get("runtime_env") or {key: job[key] for key in SETUP_KEYS if key in job}
    if "pip" in own or "uv" in own:
        inherited = {key: value for key, value in inherited.items() if key not in ("pip", "uv")}
    merged = inherited | own
    if variables := inherited.get("env_vars", {}) | own.get("env_vars", {}):
        merged["env_vars"] = variables
    if not merged:
        return {}
    options["runtime_env"] = merged
    return {"runtime_env": merged}


def pack_retry_exceptions(option: object) -> bool | bytes:
    if not isinstance(option, list | tuple):
        return bool(option)
    if not all(isinstance(each, type) and issubclass(each, Exception) for each in option):
        raise TypeError("retry_exceptions must be a bool, or a list of subclasses of Exception")
    return pack(tuple(option), "retry_exceptions").data


def refuse_generator(name: str, is_generator: bool, options: Options) -> None:
    """A generator is fine as a way to return a fixed number of values."""
    count = options.get("num_returns", 1)
    if count in _STREAMING or (is_generator and count == 1):
        raise unsupported(f"streaming generators, such as {name}; return a list instead")


def to_json(options: Options) -> str:
    try:
        return json.dumps(
            options, ensure_ascii=False, allow_nan=False, sort_keys=True, default=_plain_number
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"the options must be plain data, but {error}: {options}") from None


def _plain_number(value: Any) -> int:
    if hasattr(value, "__index__"):  # As NumPy's integers have.
        return int(value)
    raise TypeError(f"one is of type {type(value).__name__}")


def pass_on_warnings(answer: Fields) -> Fields:
    for warning in answer["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return answer
