"""The OpenAPI description says what the control API does."""

import contextlib
import copy
import json
import re
from pathlib import Path

import openapi_spec_validator
import pytest
import yaml
from jsonschema import Draft202012Validator

from harness import Muster

ROOT = Path(__file__).parents[2]
OURS = "/api/muster/v1"
API = yaml.safe_load((ROOT / "schemas/openapi.yaml").read_text())
SCHEMAS = API["components"]["schemas"]
OPERATIONS = {
    operation["operationId"]: (method.upper(), path, operation)
    for path, item in API["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}
ONLY_ON_KUBERNETES = f"{OURS}/tasks/key"

APP = """
    import muster as ray
    from muster import serve

    @ray.remote(num_cpus=0)
    class Helper:
        def ping(self): ...

    @serve.deployment(ray_actor_options={"num_cpus": 1})
    class Model:
        def __init__(self):
            self.helper = Helper.remote()

        async def __call__(self):
            await self.helper.ping.remote()

    app = Model.bind()
"""


def sources(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def check(value, content):
    """Unlike a client, this allows no field that is not described."""
    components = copy.deepcopy(API["components"])
    for schema in components["schemas"].values():
        if "properties" in schema:
            schema["additionalProperties"] = False
    schema = content["application/json"]["schema"]
    Draft202012Validator(schema | {"components": components}).validate(value)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with contextlib.closing(Muster(tmp_path_factory.mktemp("openapi"))) as muster:
        muster.write("model.py", APP)
        muster.start()
        yield muster


def test_the_command_prints_a_valid_description(service):
    assert json.loads(service.cli("schema", "api").stdout) == API
    openapi_spec_validator.validate(API)


def test_it_has_every_route_of_ours():
    routes = re.findall(
        r'(?:MusterPath\(|changing\("\w+", )"(.+?)"', sources("src/*operator/*.cpp")
    )
    described = {re.sub(r"{\w+}", "*", path) for path in API["paths"] if path.startswith(OURS)}
    assert described == {OURS + route for route in routes}


def test_each_path_has_exactly_the_described_methods(service):
    for path in API["paths"].keys() - {ONLY_ON_KUBERNETES}:
        reply = service.api("PATCH", re.sub(r"{\w+}", "x", path))
        described = {method for method, its_path, _ in OPERATIONS.values() if its_path == path}
        assert (reply.status, set(reply.headers["Allow"].split(", "))) == (405, described), path


def test_each_body_has_exactly_the_fields_of_its_struct():
    public = r"namespace muster::service::api \{(.*?)\}  // namespace"
    text = "".join(re.findall(public, sources("src/operator/*.h"), re.DOTALL))
    structs = [re.findall(r"\w+", each) for each in re.findall(r"MUSTER_FIELDS\(([^)]*)\)", text)]
    assert structs
    for name, *fields in structs:
        assert set(SCHEMAS[name]["properties"]) == set(fields), name


def test_real_requests_and_replies_fit_it(service):
    called = set()

    def call(name, body=None, **parts):
        method, path, operation = OPERATIONS[name]
        if body is not None:
            check(body, operation["requestBody"]["content"])
        reply = service.api(method, path.format(**parts), body)
        assert reply.status == 200, reply.text
        called.add(name)
        if content := operation["responses"]["200"].get("content"):
            check(reply.json(), content)
            return reply.json()
        assert not reply.text

    def config(**keys):
        return {"applications": [{"import_path": "model:app", **keys}]}

    model = {"app": "default", "deployment": "Model"}
    call("putRayApplications", config(external_scaler_enabled=True))
    service.wait_for_status()
    call("scaleFromOutside", {"target_num_replicas": 1}, **model)
    revision = call("deploy", {"config": json.dumps(config())})["revision"]
    service.wait_for_status()
    assert service.get().status == 200

    call("addNode", {"name": "spare", "resources": {"CPU": 1}, "labels": {"zone": "b"}})
    assert call("plan", {"drain": "main"})["changes"]
    call("plan", {"rollback": revision})
    call("plan", {"config": json.dumps(config(args={"new": 1}))})
    call("drainNode", {"deadline_s": 600}, node="spare")
    call("undrainNode", node="spare")
    call("removeNode", node="spare")

    unplaceable = [{"name": "Model", "ray_actor_options": {"num_gpus": 1}}]
    call("deploy", {"config": json.dumps(config(deployments=unplaceable))})
    call("scale", {"num_replicas": 2}, **model)
    service.wait_until(lambda: call("explain")["concerns"], "a concern")
    service.wait_until(lambda: call("getTraffic")["deployments"], "traffic")
    service.wait_until(lambda: call("getTasks")["clusters"][0]["actors"], "the actor")
    call("readLog", replica=call("listLogs")["logs"][0]["replica_id"])
    call("getEarlierConfig", revision=revision)
    for name, (method, path, _) in OPERATIONS.items():
        if method == "GET" and "{" not in path and path != ONLY_ON_KUBERNETES:
            call(name)
    call("issueTicket")
    call("openSession")
    call("rollBack", {"revision": revision})
    call("deleteApplication", app="default")
    call("deleteRayApplications")
    service.operator.wait()

    assert OPERATIONS.keys() - called == {"getTaskKey", "runApplication"}
