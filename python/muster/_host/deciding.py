"""Runs an application's autoscaling policies, each time that the controller asks."""

import functools
import inspect
import json
import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NoReturn

from muster._host.channel import Channel, Message
from muster._host.failures import describe_failure
from muster._host.loading import Code, import_target, load_application
from muster._host.logs import configure_logging
from muster._host.replica_stats import ReplicaStats
from muster.serve._application import nodes_of
from muster.serve._options import NamedFunction
from muster.serve.config import AutoscalingConfig, AutoscalingContext
from muster.serve.context import DeploymentID, ReplicaID

_LONGEST_FAULT = 4000

Contexts = dict[DeploymentID, AutoscalingContext]


def decide(channel: Channel, code: Code) -> NoReturn:
    configure_logging(None)
    policies = _Policies(code)
    channel.send("ready")
    while True:
        question = channel.receive()
        answer = {"v": 1, **policies.answer(json.loads(question["body"]))}
        channel.send("answer", serial=question["serial"], body=json.dumps(answer))


class _Policies:
    def __init__(self, code: Code) -> None:
        self._application = functools.cache(lambda: load_application(code))
        self._is_pickled = bool(code.pickle_file)
        self._loaded: dict[str, tuple[Message, Callable[..., Any]]] = {}  # By deployment.
        self._states: dict[DeploymentID, dict[str, Any]] = {}
        self._stats: dict[DeploymentID, ReplicaStats] = defaultdict(ReplicaStats)
        self._last_faults: dict[str, str] = {}

    def answer(self, question: Message) -> Message:
        counts: dict[str, float] = {}
        faults: dict[str, str] = {}
        for owner, policy, contexts in self._calls(question):
            try:
                counts |= self._ask(owner, policy, contexts)
            except Exception as error:
                text = describe_failure(error)[-_LONGEST_FAULT:]
                fault = f"The autoscaling policy {policy['function']} failed:\n{text}"
                faults |= {each.name: fault for each in contexts}
        for fault in set(faults.values()) - set(self._last_faults.values()):
            print(fault, file=sys.stderr)
        self._last_faults = faults
        return {"counts": counts, "faults": faults}

    def _calls(self, question: Message) -> list[tuple[str, Message, Contexts]]:
        """Each policy to call, with its deployment's name, which is empty for an application's."""
        contexts = [self._context(question["app"], each) for each in question["contexts"]]
        if question["app_policy"]:
            return [("", question["app_policy"], {each.deployment_id: each for each in contexts})]
        return [
            (context.deployment_name, fields["config"]["policy"], {context.deployment_id: context})
            for context, fields in zip(contexts, question["contexts"], strict=True)
            if context.running_replicas  # Policies divide by their number.
        ]

    def _ask(self, owner: str, policy: Message, contexts: Contexts) -> dict[str, float]:
        function = self._load(owner, policy)
        only = next(iter(contexts))
        result = function(contexts[only] if owner else contexts)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError(f"it must return a decision and a state, but returned {result!r}")
        decisions, states = ({only: result[0]}, {only: result[1]}) if owner else result
        for each, count in decisions.items():
            if each not in contexts:
                raise KeyError(f"it decided for {each!r}, which is not among its contexts")
            if not math.isfinite(count):
                raise ValueError(f"it asked for {count} replicas of {each.name}")
        self._states |= {each: dict((states or {}).get(each) or {}) for each in decisions}
        return {each.name: float(count) for each, count in decisions.items()}

    def _load(self, owner: str, policy: Message) -> Callable[..., Any]:
        if owner not in self._loaded or self._loaded[owner][0] != policy:
            found, kwargs = self._find(owner, policy["function"]), json.loads(policy["kwargs"])
            if inspect.isclass(found):
                found, kwargs = found(**kwargs), {}
            self._loaded[owner] = policy, functools.partial(found, **kwargs)
        return self._loaded[owner][1]

    def _find(self, owner: str, path: str) -> Any:
        """A function that the code itself named may be a closure, or belong to a script."""
        needs_application = self._is_pickled or "<" in path
        for node in nodes_of(self._application()) if needs_application else ():
            config = node.deployment._options.get("autoscaling_config") or {}
            named = (config.get("policy") or {}).get("policy_function")
            if node.name == owner and isinstance(named, NamedFunction) and named == path:
                return named.function
        return import_target(path)

    def _context(self, app: str, fields: Message) -> AutoscalingContext:
        deployment = DeploymentID(fields["deployment"], app)
        config = _config(fields["config"])
        replicas = {
            ReplicaID(peer["replica"], deployment): (peer["host"], peer["port"])
            for peer in fields["running"]
        }
        now = time.time()
        stats = self._stats[deployment]
        stats.refresh(replicas, config, now)
        return AutoscalingContext(
            deployment_id=deployment,
            deployment_name=deployment.name,
            app_name=app,
            current_num_replicas=len(replicas),
            target_num_replicas=fields["target"],
            running_replicas=list(replicas),
            total_num_requests=fields["requests"],
            total_queued_requests=fields["queued"],
            aggregated_metrics=stats.aggregated(config.aggregation_function),
            raw_metrics=stats.raw(),
            capacity_adjusted_min_replicas=fields["fewest"],
            capacity_adjusted_max_replicas=fields["most"],
            policy_state=dict(self._states.get(deployment, {})),
            last_scale_up_time=_seconds(fields["grew_at"]),
            last_scale_down_time=_seconds(fields["shrank_at"]),
            current_time=now,
            config=config,
        )


def _config(fields: Message) -> AutoscalingConfig:
    config = AutoscalingConfig.__new__(AutoscalingConfig)  # It has been checked.
    for name, value in fields.items():
        if hasattr(config, f"{name}_s"):
            setattr(config, f"{name}_s", _seconds(value))
        elif name == "aggregation":
            config.aggregation_function = value
        elif name == "policy" and value:
            config.policy = {"policy_function": value["function"]}
        else:
            setattr(config, name, value)
    return config


def _seconds(milliseconds: int | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000
