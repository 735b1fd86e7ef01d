"""Input that would take all of a machine's memory or time is refused by name, within a ration."""

import contextlib
import json

import pytest

from harness import MUSTER, Muster
from limits import MIB, rationed, rationing
from small_apps import command_app, config_of, serve

RATION = {"memory": 512 * MIB, "cpu_s": 15}
V1 = "/api/muster/v1"


def flow(item, count):
    return "[" + ",".join([item] * count) + "]"


def alias_bomb():
    levels = [f"x-{n + 1}: &a{n + 1} {flow(f'*a{n}', 10)}" for n in range(12)]
    return "\n".join(["x-0: &a0 lol", *levels, "applications: []"])


def with_deployment(options, anchors=""):
    return f"{anchors}\napplications:\n- deployments:\n  - {{name: a, command: [a], {options}}}"


def many_apps(count, top_level="", **options):
    apps = [command_app(f"app{n}", **options) for n in range(count)]
    return f"{top_level}\napplications: {json.dumps(apps)}"


def manifest(cluster_config):
    spec = {"serveConfigV2": "applications: []", "rayClusterConfig": cluster_config}
    return json.dumps({"apiVersion": "ray.io/v1", "kind": "RayService", "spec": spec})


def unclosed_references():
    env = [{"name": f"A{n}", "value": "$(" * 63_000} for n in range(30)] + [{"name": "="}]
    return manifest({"headGroupSpec": {"template": {"spec": {"containers": [{"env": env}]}}}})


def bundles(count):
    return f"placement_group_bundles: {flow('{CPU: 1}', count)}"


def copied_selector():
    values = ",".join(f"v{n}" for n in range(15_000))
    selector = f"placement_group_bundle_label_selector: [{{zone: 'in({values})'}}]"
    return with_deployment(f"{bundles(4096)}, {selector}")


def repeated_typo():
    typos = f"x-typos: &typos {{{', '.join(letter * 80 + ': 1' for letter in 'abcde')}}}"
    return f"{typos}\napplications: [{{deployments: {flow('*typos', 10_000)}}}]"


CONFIGS = {
    "alias bomb": (alias_bomb, "more than 500000 values"),
    "deep YAML": (lambda: "a: " + "[" * 1_000_000, "nested more than 64 deep"),
    "deep JSON": (lambda: "[" * 1_000_000 + "]" * 1_000_000, "nested more than 64 deep"),
    "huge": (lambda: "applications: []\n" + "#" * 5 * MIB, "4 MiB|4194304 bytes"),
    "directives": (
        lambda: "".join(f"%TAG !{n:x}! a\n" for n in range(250_000)) + "---\napplications: []",
        "more than 100 %TAG directives",
    ),
    "one typo again and again": (repeated_typo, "unknown key 'aaa"),
    "unclosed references": (unclosed_references, "which contains '='"),
    "applications": (lambda: f"applications: {flow('{}', 50_000)}", "more than 10000 entries"),
    "replicas": (lambda: with_deployment("num_replicas: 2000000000"), "from 1 to 100000"),
    "replicas in all": (lambda: many_apps(20, num_replicas=99_999), "1999980 replicas in all"),
    "gang": (
        lambda: with_deployment("gang_scheduling_config: {gang_size: 1000000}"),
        "from 1 to 1024",
    ),
    "bundles of a gang": (
        lambda: with_deployment(
            f"num_replicas: 1024, gang_scheduling_config: {{gang_size: 1024}}, {bundles(4000)}"
        ),
        "more than 4096 bundles",
    ),
    "a selector for every bundle": (copied_selector, "more than 1 MiB over all bundles"),
    "logging for every application": (
        lambda: many_apps(1000, f"logging_config: {{logs_dir: {'a' * MIB}}}"),
        "longer than 4096 bytes",
    ),
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with contextlib.closing(Muster(tmp_path_factory.mktemp("absurd"))) as muster:
        serve(muster, command_app())
        yield muster


@pytest.fixture
def operator(service):
    """The service, whose operator is rationed. It must come through unchanged."""
    revision = service.status()["revision"]
    with rationed(service.operator.pid, **RATION):
        yield service
    assert (service.status()["revision"], service.get().text) == (revision, "one")


def names(cause, text):
    """Whether it has one of the causes, and is no longer than a person would read."""
    return any(one in text for one in cause.split("|")) and len(text) < 50_000


@pytest.mark.parametrize("name", CONFIGS)
def test_a_config_is_refused_by_the_command_and_by_the_api(operator, name):
    make, cause = CONFIGS[name]
    text = make()
    (operator.folder / "absurd.yaml").write_text(text)

    result = operator.run(*rationing(**RATION), MUSTER, "deploy", "absurd.yaml", check=False)
    reply = operator.api("PUT", "/api/serve/applications/", text)

    assert (result.returncode, names(cause, result.stderr)) == (1, True), result.stderr[:1000]
    assert (reply.status in (400, 413), names(cause, reply.text)) == (True, True), reply.text[:1000]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (alias_bomb, "more than 500000 values"),
        (lambda: flow("{name: a, resources: {}}", 20_000), "more than 10000 entries"),
        (lambda: "- {name: a, resources: {GPU: 1000000000}}", "from 0 to 1024"),
    ],
    ids=["alias bomb", "nodes", "GPUs"],
)
def test_a_node_file_is_refused_and_nothing_starts(muster, make, cause):
    config = muster.write("config.yaml", config_of())
    arguments = muster.run_arguments(config, "--nodes", muster.write("nodes.yaml", make()))

    result = muster.run(*rationing(**RATION), MUSTER, *arguments, check=False)

    assert (result.returncode, names(cause, result.stderr)) == (1, True), result.stderr[:1000]
    assert muster.processes() == []


DEEP = "[" * 4_000_000 + "]" * 4_000_000


@pytest.mark.parametrize(
    ("path", "make", "cause"),
    [
        ("/deploy", lambda: DEEP, "nested more than 64 deep"),
        ("/applications", lambda: flow("{}", 10_000_000), "more than 2000 values"),
        ("/applications", lambda: {"logging_config": DEEP}, "nested more than 64 deep"),
        ("/rollback", lambda: {"revision": 1e300}, "out of range"),
        ("/nodes", alias_bomb, "more than 500000 values"),
    ],
    ids=["deep", "wide", "deep inside a string", "number", "node"],
)
def test_a_request_body_is_refused(operator, path, make, cause):
    reply = operator.api("POST", V1 + path, make())
    assert (reply.status, names(cause, reply.text)) == (400, True), reply.text[:1000]
