"""Sessions, and what happens to work when a driver, a controller or a cluster goes."""

import contextlib
import os
import socket
import subprocess
import sys

import pytest

import muster as ray
import services
from harness import PATIENCE_S, is_alive, kill, wait_for
from muster import exceptions
from muster._tasks.network import socket_name
from task_helpers import Counter, echo, hold
from task_rig import (
    driving,
    get,
    node_spec,
    run_script,
    script,
    shared_service,
    wait_until_all_is_free,
)

service = shared_service(node_spec("main", CPU=4), drive=False)


def test_importing_muster_or_serve_loads_none_of_the_task_machinery():
    check = """
import sys, muster
assert [name for name in sys.modules if name.startswith("muster.")] == []
from muster import serve
assert not [name for name in sys.modules if "muster._tasks" in name or name == "cloudpickle"]
"""
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_script_gets_a_muster_of_its_own_and_leaves_nothing(muster):
    muster.write("scripts/sibling.py", "def read(name): return open(name).read()")
    muster.write("code/library.py", "NAME = 'library'")
    muster.write("code/data.txt", "from the working_dir")
    output, errors = run_script(
        muster,
        f"""
        import sibling

        class Oops(Exception): ...

        @ray.remote(label_selector={{"disk": "ssd"}}, resources={{"key": 1}})
        def work():
            import library
            print("last words", end="")
            raise Oops(sibling.read("data.txt"), library.NAME, os.environ["GREETING"])

        assert not ray.is_initialized()
        ray.init(
            num_cpus=3, num_gpus=0, resources={{"key": 1}}, labels={{"disk": "ssd"}},
            runtime_env={{"working_dir": "code", "env_vars": {{"GREETING": "hello"}}}},
            http_options={{"port": {muster.port}}},
        )
        ray.init(ignore_reinit_error=True)
        assert ray.is_initialized() and ray.cluster_resources()["CPU"] == 3
        try:
            ray.get(work.remote())
        except Oops as error:
            print(error.args)
        """,
    )
    assert "('from the working_dir', 'library', 'hello')" in output
    assert (output.count("last words"), errors) == (1, "")
    assert muster.processes() == []


def test_cluster_utils_makes_virtual_nodes(muster):
    output, errors = run_script(
        muster,
        f"""
        from muster.cluster_utils import Cluster

        http = {{"port": {muster.port}}}
        cluster = Cluster(True, head_node_args={{"num_cpus": 0}}, http_options=http)
        ray.init(address=cluster.address, log_to_driver=False)
        where = ray.remote(lambda: print("unseen") or ray.get_runtime_context().get_node_id())
        for _ in range(2):
            node = cluster.add_node(num_cpus=2, resources={{"fast": 1}})
            assert ray.cluster_resources() == {{"CPU": 2, "fast": 1}}
            assert ray.get(where.remote()) == node.node_id
            cluster.remove_node(node)
        ray.shutdown()
        cluster.shutdown()
        """,
    )
    assert (output, errors, muster.processes()) == ("", "", [])


def test_an_address_where_nothing_runs_is_an_error(muster):
    with pytest.raises(ConnectionError, match="no Muster answers"), driving(muster):
        pass
    assert not ray.is_initialized()


def test_a_drivers_death_frees_all_it_held_but_what_is_detached(service):
    body = """
        @ray.remote(num_cpus=1)
        class Actor:
            def pid(self): return os.getpid()
            def keep(self, refs): self.refs = refs
            def fetch(self): return ray.get(self.refs)

        ray.init(namespace="shared")
        owned, detached = Actor.remote(), Actor.options(name="kept", lifetime="detached").remote()
        task = ray.remote(lambda: time.sleep(600)).remote()
        ray.get([ray.util.placement_group([{"CPU": 1}]).ready(), detached.keep.remote([task])])
        while "CPU" in ray.available_resources(): pass
        child = os.fork() or time.sleep(600)
        print(ray.get(owned.pid.remote()), ray.get(detached.pid.remote()), child)
        time.sleep(600)
    """
    with script(service, body) as driver:
        owned, detached, forked = map(int, driver.stdout.readline().split())
    try:
        with driving(service, namespace="shared"):
            wait_for(lambda: ray.available_resources() == {"CPU": 3}, "the room to be free")
            assert not is_alive(owned)
            kept = ray.get_actor("kept")
            assert get(kept.pid.remote()) == detached
            with pytest.raises(exceptions.OwnerDiedError):
                get(kept.fetch.remote())
            ray.kill(kept)
            wait_until_all_is_free()
    finally:
        kill(forked)


def test_a_detached_actor_restarts_after_its_creator_has_gone(service):
    with driving(service, namespace="shared"):
        Counter.options(name="lasting", lifetime="detached", max_restarts=1).remote(ray.put(7))
    with driving(service, namespace="shared"):
        counter = ray.get_actor("lasting")
        kill(get(counter.run.remote(os.getpid)))
        assert get(counter.add.remote()) == 8
        ray.kill(counter)


def test_shutdown_fails_what_is_unfinished_and_a_new_session_starts_afresh(service, journal):
    with driving(service):
        ref, counter = hold.remote(journal), Counter.remote()
        assert get(echo.remote(1)) == 1
    for use in (lambda: get(ref), counter.add.remote):
        with pytest.raises(exceptions.RaySystemError, match="shutdown"):
            use()
    with driving(service):
        assert get(echo.remote(2)) == 2
        wait_until_all_is_free()


def test_work_goes_on_through_a_controller_restart_and_nothing_runs_twice(service, journal):
    with driving(service):
        counter = Counter.options(name="survivor").remote()
        group = ray.util.placement_group([{"CPU": 1}])
        get([counter.add.remote(), group.ready()])
        tasks = [hold.remote(journal, f"task {n}") for n in range(6)]
        wait_for(lambda: len(journal.lines()) == 3, "three tasks to fill the room")
        for count in (2, 3):
            kill(wait_for(lambda: service.status()["controller_pid"], "a controller"))
            assert get(counter.add.remote()) == count
            assert ray.get_actor("survivor") == counter
        journal.add("go")
        get(tasks)
        assert sorted(journal.lines()) == ["go", *(f"task {n}" for n in range(6))]
        assert ray.util.placement_group_table(group)["state"] == "CREATED"


def test_a_driver_whose_cluster_is_deleted_gets_a_named_error(muster, journal):
    muster.start()
    with driving(muster):
        counter = Counter.remote()
        refs = [hold.remote(journal), echo.options(num_gpus=1).remote()]
        journal.wait_for("holding")
        muster.interrupt()
        for use in (
            *(lambda r=r: get(r) for r in refs),
            echo.remote,
            counter.add.remote,
            ray.nodes,
        ):
            with pytest.raises(exceptions.ClusterDeletedError):
                use()


def test_a_driver_stays_with_its_cluster_through_an_upgrade_until_that_is_deleted(muster):
    old = services.run(muster, services.manifest("one", rayClusterDeletionDelaySeconds=600))
    where = ray.remote(lambda: os.environ["MUSTER_CLUSTER"])
    with driving(muster):
        services.apply(muster, services.manifest("two", rayClusterDeletionDelaySeconds=600))
        assert get(where.remote()) == old != muster.status()["cluster"]
        waiting = where.options(num_gpus=1).remote()
        services.apply(muster, services.manifest("two", suspend=True))
        with pytest.raises(exceptions.ClusterDeletedError):
            get(waiting)


def test_a_driver_that_runs_out_of_descriptors_gets_an_error(service):
    output, _ = run_script(
        service,
        """
        import resource, muster.util

        task = ray.remote(lambda: 1)
        ray.init()
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
        try:
            ray.get(task.remote())
        except ray.exceptions.RaySystemError as error:
            print(error)
        """,
    )
    assert "Too many open files" in output


def test_a_replica_submits_tasks_and_looks_up_actors(service):
    service.write(
        "tasks_app.py",
        """
        import muster as ray
        from muster import serve

        @ray.remote
        def double(number):
            return 2 * number

        @serve.deployment
        class Front:
            async def __call__(self, request):
                counter = ray.get_actor("visits", namespace="site")
                return await double.remote(counter.add.remote())

        app = Front.bind()
        """,
    )
    with driving(service, namespace="site"):
        counter = Counter.options(name="visits").remote(20)
        service.deploy({"import_path": "tasks_app:app"})
        assert [service.get().text for _ in range(2)] == ["42", "44"]
        assert get(counter.add.remote(0)) == 22
        service.cli("delete", "default")
        wait_until_all_is_free()


def test_a_replicas_workers_have_its_applications_code_and_variables(service):
    service.write("kept/words.py", "WORD = 'kept'")
    service.write(
        "kept/kept_app.py",
        """
        import os
        import muster as ray
        from muster import serve

        @ray.remote
        def look():
            import words
            return [words.WORD, os.environ["FLAVOUR"], os.getcwd()]

        @serve.deployment
        async def front(request):
            return {"worker": await look.remote(), "folder": os.getcwd()}

        app = front.bind()
        """,
    )
    runtime_env = {"working_dir": "kept", "env_vars": {"FLAVOUR": "plain"}}
    service.deploy({"import_path": "kept_app:app", "runtime_env": runtime_env})
    seen = service.get().json()
    assert seen["worker"] == ["kept", "plain", seen["folder"]]
    service.cli("delete", "default")


def test_a_worker_hangs_up_on_a_caller_without_the_key(service):
    with driving(service):
        counter = Counter.remote()
        address = get(counter.run.remote(lambda: ray.get_runtime_context().get_worker_id()))
        with socket.socket(socket.AF_UNIX) as caller:
            caller.settimeout(PATIENCE_S)
            caller.connect(f"\0{socket_name(address)}")
            caller.sendall(b"\1\1" + b"a" * 32 + bytes(32))
            with contextlib.suppress(ConnectionResetError):
                assert caller.recv(1) == b""
        assert get(counter.add.remote()) == 1
