"""Applications that a config file deploys, tunes and scales."""

import logging
import os

from pydantic import BaseModel
from ray import serve
from ray.serve import metrics
from ray.serve.config import AutoscalingConfig, AutoscalingPolicy
from suite import case, eventually, outcome


def status_of(client):
    return serve.status().applications[client.name]


@serve.deployment
class Constant:
    def __init__(self, value):
        self.value = value

    def __call__(self):
        return [self.value, os.environ.get("REGION"), os.environ.get("TIER")]


def build(args):
    return Constant.bind(args)


@case(
    import_path="configured:build",
    args={"model": "tiny", "layers": [1, 2]},
    runtime_env={"env_vars": {"REGION": "north", "TIER": "free"}},
    deployments=[
        {"name": "Constant", "ray_actor_options": {"runtime_env": {"env_vars": {"TIER": "paid"}}}}
    ],
)
def builder_and_environment(client):
    return {
        "merged": client.get(),
        "no replicas": client.redeploy(deployments=[{"name": "Constant", "num_replicas": 0}]),
    }


class Arguments(BaseModel):
    top_k: int = 1


def build_typed(args: Arguments):
    return Constant.bind(args.top_k)


@case(import_path="configured.build_typed", args={"top_k": "5"})
def typed_builder(client):
    return {"parsed": client.get(), "misspelt key": client.redeploy(rout_prefix="/x")}


@case(import_path="configured:build_typed", args={"top_k": "many"})
def bad_arguments(client):
    return {"status": status_of(client).status, "cause": "top_k" in status_of(client).message}


@serve.deployment(user_config={"threshold": 0.5})
class Threshold:
    def __init__(self):
        self.history = []

    def reconfigure(self, config):
        self.history.append(config["threshold"])

    def __call__(self):
        return self.history


threshold = Threshold.bind()


@case(import_path="configured:threshold")
def reconfigured_in_place(client):
    before = client.get()
    client.redeploy(deployments=[{"name": "Threshold", "user_config": {"threshold": 0.9}}])
    return {"before": before, "after": eventually(client.get, lambda reply: "0.9" in reply)}


@serve.deployment(max_constructor_retry_count=1)
class NoWeights:
    def __init__(self):
        raise FileNotFoundError("weights.bin")


no_weights = NoWeights.bind()


@case(import_path="configured:no_weights")
def constructor_fails(client):
    deployment = status_of(client).deployments["NoWeights"]
    return {
        "status": [status_of(client).status, deployment.status, deployment.status_trigger],
        "cause": "weights.bin" in deployment.message,
    }


@case(Constant.options(autoscaling_config={"min_replicas": 0, "max_replicas": 2}).bind("awake"))
def scale_from_zero(client):
    asleep = status_of(client).deployments["Constant"].replica_states
    return {"asleep": asleep, "woken": client.get()}


def follow_backlog(context):
    backlogs = context.aggregated_metrics.get("backlog", {})
    return max(backlogs.values(), default=1), {}


@serve.deployment(
    autoscaling_config=AutoscalingConfig(
        max_replicas=2,
        upscale_delay_s=0,
        metrics_interval_s=0.2,
        look_back_period_s=1,
        policy=AutoscalingPolicy(policy_function=follow_backlog),
    )
)
class Consumer:
    def record_autoscaling_stats(self):
        return {"backlog": 5}


@case(Consumer.bind())
def custom_policy(client):
    def states():
        return status_of(client).deployments["Consumer"].replica_states

    return {"grown to the maximum": eventually(states, lambda now: now == {"RUNNING": 2})}


@serve.deployment(logging_config={"log_level": "DEBUG", "encoding": "JSON"})
class Observed:
    def __init__(self):
        self.requests = metrics.Counter("requests", "Served.", tag_keys=("model",))
        self.latency = metrics.Histogram("latency", boundaries=[1, 10])

    def __call__(self):
        self.latency.observe(3)
        return {
            "level": logging.getLogger("ray.serve").level,
            "tags": self.requests.info["tag_keys"],
            "counted": outcome(lambda: self.requests.inc(tags={"model": "a"})),
            "missing tag": outcome(self.requests.inc),
            "tag not text": outcome(lambda: self.requests.inc(tags={"model": 1})),
            "zero": outcome(lambda: self.requests.inc(0, {"model": "a"})),
            "reserved": outcome(lambda: metrics.Gauge("g", tag_keys=("replica",))),
            "keys in a list": outcome(lambda: metrics.Gauge("g", tag_keys=["a"])),
            "no boundaries": outcome(lambda: metrics.Histogram("h")),
        }


@case(Observed.bind())
def metrics_and_logging(client):
    return {
        "inside": client.handle.remote().result(),
        "no replicas": outcome(lambda: Observed.options(num_replicas=0)),
        "called directly": outcome(Observed),
        "not bound": outcome(lambda: serve.run(Observed)),
        "context outside": outcome(serve.get_replica_context),
    }
