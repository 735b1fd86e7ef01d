"""`muster scale`, and the route that it shares with the dashboard."""

import yaml

from harness import kill
from small_apps import command_app, pids, serve


def scale(muster, body, deployment="Server"):
    path = f"/api/muster/v1/applications/default/deployments/{deployment}/scale"
    return muster.api("POST", path, body)


def test_a_count_becomes_a_durable_revision_of_the_config_and_takes_no_code(muster):
    muster.write("code/word", "as deployed")
    serve(muster, command_app(runtime_env={"working_dir": "code"}))
    (first,) = pids(muster)
    muster.write("code/word", "edited since")

    assert "2 replicas of Server as revision 2" in muster.cli("scale", "Server", 2).stdout

    muster.wait_until(lambda: len(pids(muster)) == 2, "two replicas")
    assert first in pids(muster)
    assert {muster.get("/file/word").text for _ in range(20)} == {"as deployed"}
    kill(muster.operator.pid)
    muster.start()
    (application,) = yaml.safe_load(muster.cli("config").stdout)["applications"]
    assert application["deployments"][0]["num_replicas"] == 2
    muster.cli("rollback", "--wait")
    assert pids(muster) == [first]

    revision = muster.status()["revision"]
    for body in ({}, {"num_replicas": 1.5}, {"num_replicas": "2"}, {"replicas": 2}):
        assert scale(muster, body).status == 400, body
    assert scale(muster, {"num_replicas": 2}, "Other").status == 404
    assert muster.status()["revision"] == revision
