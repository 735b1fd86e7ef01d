"""For the names that Ray has and Muster lacks, the nearest way to do without them."""

_ON_RAY = "Run that on Ray, and serve the result here."
_PLAIN_IDS = "Ids are plain strings here, as ray.get_runtime_context() gives them."
_IN_STATUS = "`muster status`, `muster tasks` and `muster events` report what runs."

# Each key holds names below `ray`. A way also holds for all that is below those.
_WAYS = {
    "air rllib train tune": _ON_RAY,
    "data": "Split the data into batches, and give each to a task or to an actor.",
    "dag workflow serve.dag serve.drivers serve.deployment_graph": (
        "Pass bound deployments as constructor arguments, or references as arguments of tasks."
    ),
    "llm serve.llm": (
        "Run the model server itself, such as `vllm serve`, as a deployment with a `command`."
    ),
    "serve.gradio_integrations": (
        "Mount the interface on a FastAPI app with gradio.mount_gradio_app, under @serve.ingress."
    ),
    "serve.request_router serve.config.RequestRouterConfig": (
        "Requests go to the least busy replica, by model with @serve.multiplexed, or by session."
    ),
    "serve.task_consumer serve.task_processor": "Read the queue in a task of a deployment's own.",
    "serve.api serve.batching serve.multiplex": "Import its public names from ray.serve itself.",
    """serve.schema.ServeApplicationSchema serve.schema.ServeDeploySchema
    serve.schema.ServeInstanceDetails""": (
        "Use plain dicts: `muster check` validates a config, and serve.status() reports."
    ),
    "serve.generated": "Generate the stubs from the .proto file in Muster's docs/grpc.md.",
    "serve._private": 'It is private to Ray. The logger of a replica is named "ray.serve".',
    "_private _common _raylet core internal experimental includes": (
        "It is internal to Ray; use the public API."
    ),
    "cloudpickle": "Import cloudpickle itself.",
    "runtime_env": "A runtime_env is a plain dict here.",
    "job_config job_submission dashboard": (
        "Run the script itself, with MUSTER_ADDRESS set, and give ray.init its runtime_env."
    ),
    "client ClientBuilder util.client util.connect util.disconnect": (
        'Call ray.init("auto") where Muster runs, or send HTTP requests to a deployment.'
    ),
    "autoscaler cluster_utils.AutoscalingCluster": (
        "Add nodes with `muster node add`, or leave that to Kubernetes' autoscaler."
    ),
    "timeline state util.state": _IN_STATUS,
    "ObjectRefGenerator DynamicObjectRefGenerator": (
        "Return a list from the task, or stream from a deployment's handle."
    ),
    """ActorClassID ActorID FunctionID JobID NodeID PlacementGroupID TaskID UniqueID
    WorkerID""": _PLAIN_IDS,
    "ObjectID types": "Use ray.ObjectRef.",
    "LoggingConfig": "Use the logging module, or the logging_config of a deployment.",
    "Language cpp_function cross_language java_actor_class java_function": (
        "Run the other program as a deployment with a `command`."
    ),
    "util.metrics": "Use the Counter, Gauge and Histogram of ray.serve.metrics.",
    "util.ActorPool util.actor_pool util.as_completed util.map_unordered": (
        "Keep a list of actors or references, and take results with ray.wait."
    ),
    "util.queue": "Write an actor that holds an asyncio.Queue.",
    "util.multiprocessing util.joblib util.dask util.spark util.iter": (
        "Submit the work as tasks, with @ray.remote."
    ),
    "util.collective": "Use torch.distributed in a gang, whose replicas get its variables.",
    "util.accelerators": 'Give the accelerator_type as a string, such as "A100".',
    "util.get_node_ip_address": "The HOST variable of a replica or worker has its address.",
    "util.get_node_instance_id": "Use ray.get_runtime_context().get_node_id().",
    "util.register_serializer util.deregister_serializer": "Use copyreg.pickle, or __reduce__.",
    "util.inspect_serializability": "Try cloudpickle.dumps on the object.",
    "util.pdb util.rpdb util.debugpy": "Use debugpy itself, or serve.run's local testing mode.",
    "util.annotations": "Its decorators only mark an API, so leave them out.",
}

_OTHERWISE = "Check the spelling; Muster's docs/migrating-from-ray.md lists what it has."


def nearest_way(name: str) -> str:
    """`name` is dotted, without the leading "ray."."""
    for names, way in _WAYS.items():
        if any(f"{name}.".startswith(f"{each}.") for each in names.split()):
            return way
    return _OTHERWISE
