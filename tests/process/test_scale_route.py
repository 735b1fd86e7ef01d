"""Ray's external scale route, `target_capacity`, and how Ray's GET reply shows both."""

import yaml

from harness import kill
from small_apps import command_app, pids, serve

RAY = "/api/serve/applications/"


def scalable(name="default", **options):
    return command_app(name, **options) | {"external_scaler_enabled": True}


def details(muster, app="default"):
    return muster.api("GET", RAY).json()["applications"][app]["deployments"]["Server"]


def target(muster):
    return muster.deployment()["target_num_replicas"]


def test_a_count_is_durable_and_lasts_until_its_config_or_the_capacity_changes(muster):
    serve(muster, scalable())

    reply = muster.scale(3)

    assert (reply.status, set(reply.json())) == (200, {"message"})
    assert details(muster)["target_num_replicas"] == 3
    assert details(muster)["deployment_config"]["num_replicas"] == 1
    assert muster.app()["status"] == "RUNNING"
    muster.wait_until(lambda: len(pids(muster)) == 3, "three replicas")

    before = muster.status()
    kill(before["operator_pid"])
    kill(before["controller_pid"])
    muster.start()
    assert target(muster) == 3
    muster.deploy(scalable(), command_app("other"))
    assert target(muster) == 3
    muster.deploy(scalable(max_queued_requests=7))
    assert target(muster) == 1

    assert muster.scale(0).status == 200
    muster.wait_until(lambda: not muster.replicas(), "no replica")
    muster.deploy(scalable(max_queued_requests=7), target_capacity=90)
    assert target(muster) == 1


def test_refusals_have_rays_statuses_and_shape(muster):
    gangs = {"num_replicas": 2, "gang_scheduling_config": {"gang_size": 2}}
    serve(muster, scalable(**gangs), command_app("fixed"))
    revision = muster.status()["revision"]
    route = "/api/v1/applications/default/deployments/Server/scale"

    for reply, status, cause in [
        (muster.scale(3), 400, "multiple of gang_size"),
        *((muster.scale(n), 400, "0 to 100000") for n in (-2, 2.5, "2", None, True, 10**30)),
        *((muster.api("POST", route, body), 400, "must be JSON") for body in ("", "{", [2], {})),
        (muster.scale(2, app="nobody"), 400, "no application 'nobody'"),
        (muster.scale(2, deployment="nothing"), 400, "no deployment 'nothing'"),
        (muster.scale(2, app="fixed"), 412, "external_scaler_enabled"),
    ]:
        assert reply.status == status, reply.text
        assert cause in reply.json()["error"]
    assert muster.status()["revision"] == revision


def test_the_capacity_scales_the_count_and_is_reported(muster):
    muster.start()

    muster.deploy(command_app(num_replicas=4), target_capacity=50)

    assert len(pids(muster)) == 2
    assert muster.api("GET", RAY).json()["target_capacity"] == 50
    assert details(muster)["target_num_replicas"] == 2
    assert details(muster)["deployment_config"]["num_replicas"] == 4
    assert yaml.safe_load(muster.cli("config").stdout)["target_capacity"] == 50


def test_an_application_at_zero_replicas_is_deployed(muster):
    idle = command_app(autoscaling_config={"min_replicas": 0, "max_replicas": 2})
    serve(muster, idle)

    assert "scaled to zero" in muster.deploy(idle).stdout
    config = details(muster)["deployment_config"]
    assert "num_replicas" not in config
    assert config["autoscaling_config"]["max_replicas"] == 2
    assert muster.get().text == "one"


def test_rays_reply_spells_gangs_and_placement_as_ray_does(muster):
    options = {
        "num_replicas": 2,
        "placement_group_bundles": [{"CPU": 1}, {"CPU": 0.5}],
        "ray_actor_options": {
            "num_cpus": 1,
            "label_selector": {"zone": "in(a,b)"},
            "fallback_strategy": [{"label_selector": {"zone": "!c"}}],
        },
    }
    gang = {"gang_size": 2, "gang_placement_strategy": "STRICT_PACK", "route_to": "leader"}
    serve(muster, command_app(gang_scheduling_config=gang, **options))

    config = details(muster)["deployment_config"]

    assert {key: config[key] for key in options} == options
    assert "placement_group_strategy" not in config
    assert config["gang_scheduling_config"] == {
        "gang_size": 2,
        "gang_placement_strategy": "PACK",
        "runtime_failure_policy": "RESTART_GANG",
    }
    replicas = muster.replicas()
    assert [replica["gang_rank"] for replica in replicas] == [0, 1]
    assert replicas[0]["gang_id"] == replicas[1]["gang_id"] is not None
