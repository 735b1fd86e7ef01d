"""Where tasks, their retries and restarted actors go, and placement groups."""

import os
import signal

import pytest

import muster as ray
from muster import exceptions
from muster.util import (
    get_current_placement_group,
    get_placement_group,
    placement_group,
    placement_group_table,
    remove_placement_group,
)
from muster.util.scheduling_strategies import (
    In,
    NodeAffinitySchedulingStrategy,
    NodeLabelSchedulingStrategy,
    NotIn,
    PlacementGroupSchedulingStrategy,
)
from task_helpers import Counter, attempt, hold, node
from task_rig import get, node_spec, shared_service, wait_for_text, wait_until_all_is_free

service = shared_service(
    node_spec("head", CPU=0, recorder=1),
    node_spec("first", {"tier": "best", "zone": "a"}, CPU=1),
    node_spec("second", {"tier": "spare", "zone": "a"}, CPU=1),
)

where = ray.remote(node)


@pytest.fixture(autouse=True)
def _free_nodes():
    wait_until_all_is_free()


def on(name, soft=False):
    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(name, soft=soft)}


def nodes_tried(journal, crashes=1, fail=lambda: os._exit(1), **options):
    @ray.remote(max_retries=crashes, **options)
    def flaky():
        journal.add(f"on {node()}")
        if attempt() < crashes:
            fail()

    get(flaky.remote())
    return [line.removeprefix("on ") for line in journal.lines() if line.startswith("on ")]


def test_a_retry_leaves_the_node_where_its_worker_died_ten_times_of_ten():
    @ray.remote(num_cpus=0, resources={"recorder": 1})
    class Recorder:
        def __init__(self):
            self.nodes = []

        def record(self, name):
            self.nodes.append(name)
            return len(self.nodes)

        def take(self):
            nodes, self.nodes = self.nodes, []
            return nodes

    @ray.remote(max_retries=1, **on("first", soft=True))
    def task(recorder):
        if ray.get(recorder.record.remote(node())) == 1:
            os._exit(1)

    recorder = Recorder.remote()
    for _ in range(10):
        get(task.remote(recorder))
        assert get(recorder.take.remote()) == ["first", "second"]


def test_a_retry_stays_at_once_when_the_other_node_is_full(journal):
    blocker = hold.options(**on("second")).remote(journal)
    journal.wait_for("holding")
    assert nodes_tried(journal, **on("first", soft=True)) == ["first", "first"]
    journal.add("go")
    get(blocker)


def test_our_own_idle_worker_does_not_make_the_other_node_look_full(journal):
    @ray.remote(max_retries=1, **on("first", soft=True))
    def crash_on_cue():
        if attempt() == 0:
            journal.add("holding")
            journal.wait_for("go")
            os._exit(1)
        return node()

    ref = crash_on_cue.remote()
    journal.wait_for("holding")
    get(where.options(**on("second")).remote())
    journal.add("go")
    assert get(ref) == "second"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        pytest.param(on("first"), ["first", "first"], id="hard affinity stays"),
        pytest.param(
            {"label_selector": {"tier": "best"}}, ["first", "first"], id="a selector is kept"
        ),
        pytest.param(
            {
                "label_selector": {"tier": "best"},
                "fallback_strategy": [{"label_selector": {"tier": "spare"}}],
            },
            ["first", "first"],
            id="never to a later tier",
        ),
        pytest.param(
            {
                "label_selector": {"tier": "missing"},
                "fallback_strategy": [{"label_selector": {"zone": "a"}}],
                **on("first", soft=True),
            },
            ["first", "second"],
            id="another node within a tier",
        ),
        pytest.param(
            {"retry_placement": "any", **on("first", soft=True)},
            ["first", "first"],
            id="turned off",
        ),
    ],
)
def test_the_rules_of_a_retry(journal, options, expected):
    assert nodes_tried(journal, **options) == expected


def test_the_hint_remembers_one_node_for_one_attempt(journal):
    tried = nodes_tried(journal, crashes=3, **on("first", soft=True))
    assert tried == ["first", "second", "first", "second"]
    assert get(where.options(**on("first", soft=True)).remote()) == "first"


def test_an_exception_is_retried_with_no_hint(journal):
    options = {"retry_exceptions": True, **on("first", soft=True)}
    assert nodes_tried(journal, fail=lambda: 1 / 0, **options) == ["first", "first"]


def test_a_crashed_actor_restarts_on_another_node():
    actor = Counter.options(num_cpus=1, max_restarts=1, **on("first", soft=True)).remote()
    assert get(actor.run.remote(node)) == "first"
    with pytest.raises(exceptions.ActorUnavailableError):
        get(actor.run.remote(lambda: os._exit(1)))
    assert get(actor.run.remote(node)) == "second"


def test_a_dead_node_costs_a_retry_or_gives_its_own_error(service, journal):
    service.api("POST", "/api/muster/v1/nodes", node_spec("doomed", CPU=2))
    options = on("doomed", soft=True)
    retried, lost = (hold.options(max_retries=n, **options).remote(journal) for n in (1, 0))
    journal.wait_for("holding", 2)
    service.cli("node", "remove", "doomed")
    with pytest.raises(exceptions.NodeDiedError):
        get(lost)
    journal.wait_for("holding", 3)
    journal.add("go")
    get(retried)


def test_strategies():
    assert {get(where.options(scheduling_strategy="SPREAD").remote()) for _ in range(4)} == {
        "first",
        "second",
    }
    by_labels = NodeLabelSchedulingStrategy({"zone": In("a")}, soft={"tier": NotIn("best")})
    assert get(where.options(scheduling_strategy=by_labels).remote()) == "second"
    with pytest.raises(exceptions.TaskUnschedulableError, match="nowhere"):
        get(where.options(**on("nowhere")).remote())
    with pytest.raises(exceptions.ActorUnschedulableError, match="nowhere"):
        get(Counter.options(**on("nowhere")).remote().add.remote())


def in_group(group, index=-1, capture=None):
    return {"scheduling_strategy": PlacementGroupSchedulingStrategy(group, index, capture)}


def test_a_placement_group_reserves_its_bundles_until_it_is_removed(journal):
    group = placement_group([{"CPU": 1}] * 2, "STRICT_SPREAD", name="pair")
    assert get(group.ready()) == group == get_placement_group("pair")
    assert "CPU" not in ray.available_resources()
    row = placement_group_table(group)
    assert (row["state"], row["strategy"]) == ("CREATED", "STRICT_SPREAD")
    found = {index: get(where.options(**in_group(group, index)).remote()) for index in (0, 1)}
    assert found == row["bundles_to_node_id"]
    with pytest.raises(ValueError, match="bundle"):
        where.options(num_cpus=2, **in_group(group)).remote()

    current = ray.remote(get_current_placement_group)
    parent = ray.remote(lambda: ray.get(current.remote()))
    assert get(parent.options(**in_group(group, capture=True)).remote()) == group

    task = hold.options(**in_group(group, 0)).remote(journal)
    actor = Counter.options(num_cpus=1, **in_group(group, 1)).remote()
    journal.wait_for("holding")
    get(actor.add.remote())
    remove_placement_group(group)
    with pytest.raises(exceptions.TaskPlacementGroupRemoved):
        get(task)
    for action in (signal.pause, os.getpid):  # The first lasts until the actor has been killed.
        with pytest.raises(exceptions.ActorDiedError, match="placement group"):
            get(actor.run.remote(action))
    assert placement_group_table(group)["state"] == "REMOVED"


def test_a_group_that_cannot_fit_says_so_and_holds_nothing(capsys):
    group = placement_group([{"CPU": 1}] * 2, "STRICT_PACK")
    wait_for_text(capsys, "err", "is waiting")
    ready = group.ready()
    assert not group.wait(0.01)
    assert ray.available_resources()["CPU"] == 2
    remove_placement_group(group)
    with pytest.raises(exceptions.TaskPlacementGroupRemoved):
        get(ready)
