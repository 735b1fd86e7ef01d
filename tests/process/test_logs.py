"""`muster logs` and `muster events`."""

import json

import psutil
import pytest

from harness import MUSTER, PATIENCE_S, kill, wait_for
from small_apps import command_app, serve

APP = r"""
import logging, os
from muster import serve

logger = logging.getLogger("ray.serve")

@serve.deployment(ray_actor_options={"num_cpus": 0}, logging_config={"encoding": "JSON"})
class Back:
    def __call__(self, word):
        logger.info("back logs %s", word)
        print("back prints", word)

@serve.deployment(ray_actor_options={"num_cpus": 0})
class Front:
    def __init__(self, back):
        self.back = back
        print("front starts")

    async def __call__(self, request):
        word = request.query_params["word"]
        logger.info("front logs %s\nin two lines", word)
        await self.back.remote(word)
        if word == "raise":
            raise ValueError("no such word")
        if word == "exit":
            os._exit(3)
        return word

app = Front.bind(Back.bind())
"""


@pytest.fixture(scope="module")
def service(shared_muster):
    muster = shared_muster
    muster.write("model.py", APP)
    muster.start("model:app")
    muster.wait_for_status()
    return muster


def lines_of(muster, *arguments):
    result = muster.cli("logs", "--json", *arguments, check=False)
    return json.loads(result.stdout)["lines"] if result.returncode == 0 else []


def events_of(muster, *arguments):
    return json.loads(muster.cli("events", "--json", *arguments).stdout)["events"]


def story_of(muster, request_id):
    """A request's lines by deployment, once its line of the access log is there."""

    def finished():
        lines = lines_of(muster, "--request-id", request_id)
        return lines if lines and lines[-1]["kind"] == "access" else None

    story = {}
    for line in wait_for(finished, "the access log"):
        story.setdefault(line["deployment"] or line["kind"], []).append(line["text"])
    return story


def exit_of(muster, replica):
    def ended():
        lines = lines_of(muster, "--replica", replica["replica_id"])
        return lines and lines[-1]["exit"]

    return wait_for(ended, "the replica's end")


def front(muster):
    def running():
        replicas = muster.app()["deployments"]["Front"]["replicas"]
        return next((each for each in replicas if each["state"] == "RUNNING"), None)

    return muster.wait_until(running, "the ingress")


def test_a_request_id_gives_its_lines_along_handle_calls_in_both_encodings(service):
    for word in ("1", "11"):
        service.request("GET", f"/?word=w{word}", headers={"x-request-id": word})

    story = story_of(service, "1")

    assert story["Front"] == ["INFO front logs w1 request_id=1", "in two lines request_id=1"]
    record, printed = story["Back"]
    assert json.loads(record)["message"] == "back logs w1"
    assert printed == "back prints w1 request_id=1"
    (access,) = story["access"]
    assert f" {front(service)['replica_id']}" in access
    assert "completed" in [event["kind"] for event in events_of(service, "--request-id", "1")]
    for command in ("logs", "events"):
        assert service.cli(command, "--request-id", "unknown", check=False).returncode == 5


@pytest.mark.parametrize(("command", "exit_code"), [("logs", 5), ("events", 0)])
@pytest.mark.parametrize("filters", ["defualt", "Front", "--deployment default", "--replica x"])
def test_it_says_so_when_nothing_matches(service, command, exit_code, filters):
    result = service.cli(command, *filters.split(), check=False)

    assert (result.returncode, result.stdout) == (exit_code, "")
    assert "`muster status` has the names" in result.stderr


@pytest.mark.parametrize("command", ["logs", "events"])
@pytest.mark.parametrize("option", ["--", "--deployment", "--replica", "--cluster", "--request-id"])
def test_an_empty_filter_is_refused(service, command, option):
    result = service.cli(command, option, "", check=False)

    assert (result.returncode, result.stdout) == (1, "")
    assert "is empty" in result.stderr


def test_a_deleted_application_keeps_its_events(muster):
    serve(muster, command_app())
    (name,) = muster.status()["applications"]
    muster.cli("delete", name)
    muster.wait_until(lambda: not muster.status()["applications"], "it to be gone")

    assert {event["app"] for event in events_of(muster, name)} == {name}


def test_a_failed_request_has_its_whole_traceback(service):
    request_id = service.get("/?word=raise").headers["x-request-id"]

    story = story_of(service, request_id)

    assert f"ValueError: no such word request_id={request_id}" in story["Front"]
    assert " 500 " in story["access"][0]


def test_a_request_that_kills_its_replica_leads_to_how_that_ended(service):
    replica = front(service)
    service.request("POST", "/?word=exit", headers={"x-request-id": "fatal"})

    ending = exit_of(service, replica)

    assert "exited with status 3" in ending["reason"]
    assert (ending["failed"], ending["out_of_memory"]) == (True, False)
    assert service.cli("logs", "--replica", replica["replica_id"]).stdout.count("status 3") == 1
    assert story_of(service, "fatal")["Front"][-1].endswith(ending["reason"])
    filters = ("default", "--deployment", "Front", "--rank", 0)
    (event,) = wait_for(lambda: events_of(service, *filters), "the event")
    assert (event["kind"], event["replica_id"]) == ("replica_failed", replica["replica_id"])
    assert events_of(service, "--rank", 1) == []
    service.wait_for_status()


def test_a_closed_pipe_ends_a_follower_quietly(service):
    script = f"trap '' PIPE; {MUSTER} logs --follow | head -1"

    result = service.run("bash", "-c", script)

    assert (len(result.stdout.splitlines()), result.stderr) == (1, "")


def test_the_end_of_a_replica_is_told_when_its_runner_or_its_node_goes(muster):
    nodes = [{"name": name, "resources": {"CPU": 1}} for name in "abc"]
    muster.start(nodes=nodes)
    muster.deploy(command_app(num_replicas=3))
    orphan, homeless, stopped = muster.replicas()

    kill(psutil.Process(orphan["pid"]).ppid())
    muster.cli("node", "remove", homeless["node"])

    assert "its runner was killed" in exit_of(muster, orphan)["reason"]
    reason = f"It was lost: its node {homeless['node']} was removed."
    assert exit_of(muster, homeless)["reason"] == reason
    assert muster.cli("logs", "--replica", homeless["replica_id"]).stdout.endswith(f": {reason}\n")
    (listed,) = muster.api("GET", "/api/muster/v1/logs?rank=2").json()["logs"]
    assert (listed["node"], listed["exit"]) == (stopped["node"], None)
    muster.cli("delete", "default")
    assert exit_of(muster, stopped)["failed"] is False
    assert {line["rank"] for line in lines_of(muster, "--rank", 2)} == {2}


def write_to_log(replica, text):
    """As if the replica had printed it."""
    with open(f"/proc/{replica['pid']}/fd/1", "w") as output:
        output.write(text)


def test_following_prints_all_once_through_rotation_restarts_and_rollouts(muster, in_background):
    serve(muster, command_app())
    logs, printed = in_background("logs", "--follow", "--json")
    events, told = in_background("events", "--follow", "--json")
    (old,) = muster.replicas()

    def say(replica, word, more=""):
        write_to_log(replica, f"word {word}\n{more}")
        wait_for(lambda: f'"word {word}"' in printed(), f"the word {word}")

    say(old, "one", more="word in two ")
    write_to_log(old, "pieces\n")
    wait_for(told, "the first events")
    kill(muster.operator.pid)
    write_to_log(old, "word unwatched\n")
    muster.start()
    for word in ("before", "after"):
        write_to_log(old, ("." * 59_999 + "\n") * 100)
        say(old, word)
    muster.deploy(command_app(word="two"))
    (new,) = muster.replicas(state="RUNNING")
    say(new, "new")
    stored = muster.events()
    wait_for(lambda: len(told().splitlines()) >= len(stored), told)
    muster.cli("shutdown")

    assert [logs.wait(PATIENCE_S), events.wait(PATIENCE_S)] == [0, 0]
    assert (muster.state_dir / f"logs/replicas/{old['replica_id']}.1.log").exists()
    texts = [json.loads(line)["text"] for line in printed().splitlines()]
    words = [text.removeprefix("word ") for text in texts if text.startswith("word ")]
    assert words == ["one", "in two pieces", "unwatched", "before", "after", "new"]
    assert texts.count("." * 59_999) == 200
    followed = [json.loads(line) for line in told().splitlines()]
    assert [followed.count(event) for event in stored] == [1] * len(stored)
