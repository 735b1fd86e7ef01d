"""`muster kube install` and `muster kube convert`, which need no Kubernetes."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import MUSTER

RAY_SERVICE = Path(__file__).with_name("rayservice.yaml").read_text()
CONFIG = "applications:\n- {name: a, import_path: 'a:app'}\n"


def kube(*arguments, text=""):
    command = [MUSTER, "kube", *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def printed(*arguments, text=""):
    result = kube(*arguments, text=text)
    assert result.returncode == 0, result.stderr
    return list(yaml.safe_load_all(result.stdout))


def container(group):
    return group["template"]["spec"]["containers"][0]


def test_a_converted_service_keeps_what_describes_the_application():
    service, _ = printed("convert", "-", text=RAY_SERVICE)
    assert (service["apiVersion"], service["kind"]) == ("muster.dev/v1", "MusterService")
    assert service["metadata"] == {
        "name": "shop",
        "namespace": "retail",
        "annotations": {"team": "search"},
    }
    assert service["spec"]["serveConfigV2"].startswith("ray_alias: true\n# The spring catalogue.")
    assert service["spec"]["serveService"] == {"spec": {"type": "NodePort"}}

    cluster = service["spec"]["rayClusterConfig"]
    assert list(cluster) == ["headGroupSpec", "workerGroupSpecs"]
    head, (workers,) = cluster.values()
    assert head["headService"]["metadata"]["name"] == "shop-head-svc"
    assert head["rayStartParams"] == {"num-cpus": "0"}
    assert container(head) == {
        "name": "head",
        "image": "example.com/shop:7",
        "ports": [{"name": "debugger", "containerPort": 5678}],
    }
    assert workers["maxReplicas"] == 5
    assert list(container(workers)) == ["name", "image", "env", "resources"]


def test_all_that_is_dropped_is_listed_and_both_thresholds_are_warned_of():
    warnings = kube("convert", "-", text=RAY_SERVICE).stderr
    assert ":19: dropped 'gcsFaultToleranceOptions'" in warnings
    for name in ["ray.io/ft-enabled", "rayVersion", "dashboard-host", "gcs", "RAY_REDIS_ADDRESS"]:
        assert f"dropped '{name}'" in warnings
    for name in ["replicas", "readinessProbe", "preStop"]:
        assert f"dropped '{name}'" in warnings
    assert "unhealthy for 120 s." in warnings
    assert "not answered for 300 s (the default)" in warnings


def test_other_documents_pass_through_and_a_second_conversion_changes_nothing():
    once = kube("convert", "-", text=RAY_SERVICE).stdout
    assert list(yaml.safe_load_all(once))[1] == list(yaml.safe_load_all(RAY_SERVICE))[1]
    # kubectl would take these for a boolean and a number.
    assert "sale: 'y'\n  factor: '1e3'" in once
    assert kube("convert", "-", text=once).stdout == once


def test_a_list_of_services_is_converted_and_selectors_of_rays_pods_are_warned_of():
    service = next(yaml.safe_load_all(RAY_SERVICE))
    selecting = {"kind": "Service", "spec": {"selector": {"ray.io/node-type": "head"}}}
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": [service, selecting, service]})
    (converted,) = printed("convert", "-", text=text)
    assert [o["kind"] for o in converted["items"]] == ["MusterService", "Service", "MusterService"]
    assert "'ray.io/node-type' selects none" in kube("convert", "-", text=text).stderr


@pytest.mark.parametrize(
    ("config", "alias"),
    [
        (json.dumps(yaml.safe_load(CONFIG)), True),
        ("---\n" + CONFIG, True),
        (yaml.safe_load(CONFIG), True),
        (CONFIG + "ray_alias: false\n", False),
    ],
)
def test_the_alias_is_on_unless_the_config_says_otherwise(config, alias):
    service = next(yaml.safe_load_all(RAY_SERVICE))
    service["spec"]["serveConfigV2"] = config
    (converted,) = printed("convert", "-", text=yaml.safe_dump(service))
    expected = yaml.safe_load(CONFIG) | {"ray_alias": alias}
    assert yaml.safe_load(converted["spec"]["serveConfigV2"]) == expected


def test_a_serve_config_gets_a_group_and_its_files_name(tmp_path):
    path = tmp_path / "chat.yaml"
    path.write_text(CONFIG + "service: {maxFailoverAttempts: 2}\n")
    (service,) = printed("convert", path, "--image", "chat:1")
    assert service["metadata"] == {"name": "chat"}
    assert service["spec"]["maxFailoverAttempts"] == 2
    assert yaml.safe_load(service["spec"]["serveConfigV2"]) == yaml.safe_load(CONFIG)
    (group,) = service["spec"]["rayClusterConfig"]["workerGroupSpecs"]
    assert container(group)["image"] == "chat:1"


@pytest.mark.parametrize(
    ("arguments", "text", "cause"),
    [
        (["--name", "a"], CONFIG, "pass --image"),
        (["--image", "i"], CONFIG, "pass --name"),
        (["--image", "i", "--name", "a.b"], CONFIG, "at most 47 lower-case letters"),
        (["--image", "i"], RAY_SERVICE, "go with a Serve config"),
        ([], RAY_SERVICE.replace("import_path", "import_pth"), ":16: unknown key 'import_pth'"),
        (
            [],
            RAY_SERVICE.replace(":app", ":app\n      runtime_env: {working_dir: .}"),
            "cannot see",
        ),
        ([], RAY_SERVICE.replace("RayService", "RayJob"), "has no RayService"),
        ([], "kind: RayService\nspec: [3]\nmetadata: 4", "'spec'"),
        ([], "", "neither a RayService nor a Serve config"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
def test_what_could_not_run_is_refused_with_the_cause(arguments, text, cause):
    result = kube("convert", "-", *arguments, text=text)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_the_installation_grants_no_wildcard_and_no_reading_of_secrets():
    objects = printed("install", "--image", "muster:1")
    rules = [rule for o in objects for rule in o.get("rules", [])]
    assert "*" not in json.dumps(rules)
    assert [rule["verbs"] for rule in rules if "secrets" in rule["resources"]] == [["create"]]


def test_a_namespace_that_looks_like_a_number_stays_text():
    objects = printed("install", "--image", "muster:1", "--namespace", "123")
    assert {o["metadata"].get("namespace") for o in objects} == {None, "123"}
    assert objects[0]["metadata"]["name"] == "123"


@pytest.mark.parametrize("arguments", [["--image", "a b"], ["--image", "a", "-n", "A'"]])
def test_a_bad_image_or_namespace_is_refused(arguments):
    result = kube("install", *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert "is not a" in result.stderr
