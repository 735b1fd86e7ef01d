"""A replica's life in the host: construction, ranks, reconfiguration, health and stopping."""

import gc
import select
import signal

import pytest

from harness import PATIENCE_S, is_alive, kill
from python_host import Host, read_until, settings

RECORDER = """
    import dataclasses
    from muster import serve

    def standing():
        context = serve.get_replica_context()
        return [*dataclasses.astuple(context.rank), context.world_size]

    @serve.deployment
    class Model:
        {define} __init__(self, greeting):
            context = serve.get_replica_context()
            self.calls = [[greeting, context.app_name, context.deployment, context.replica_tag]]
            self.calls.append(standing())

        {define} reconfigure(self, config{rank}):
            if config == "bad":
                raise ValueError("no such model")
            self.calls.append([config, standing()])
            assert "rank" not in locals() or locals()["rank"] == serve.get_replica_context().rank

        def __call__(self):
            assert serve.get_replica_context().servable_object is self
            calls, self.calls = self.calls, []
            return {{"calls": calls, "standing": standing()}}

    app = Model.bind(greeting="hi")
"""


def calls(host):
    return host.get().json()["calls"]


def test_reconfigure_follows_the_config_and_rank_but_not_the_size(tmp_path):
    with Host(tmp_path, main=RECORDER.format(define="def", rank="")) as host:
        host.serve(rank=2, settings=settings("a", node_rank=1, world_size=3))
        assert calls(host) == [["hi", "shop", "Model", "r1"], [2, 1, 0, 3], ["a", [2, 1, 0, 3]]]

        host.configure("a", node_rank=1, world_size=4, max_ongoing_requests=9)
        assert host.get().json() == {"calls": [], "standing": [2, 1, 0, 4]}
        host.configure("b", node_rank=1, world_size=4)
        host.configure("b", world_size=4)
        host.configure("b", world_size=4, force=True)
        host.configure(None, world_size=4)
        assert calls(host) == [["b", [2, 1, 0, 4]], ["b", [2, 0, 0, 4]], ["b", [2, 0, 0, 4]]]


def test_reconfigure_with_a_rank_parameter_needs_no_config(tmp_path):
    with Host(tmp_path, main=RECORDER.format(define="async def", rank=", rank")) as host:
        assert calls(host.serve(rank=1))[1:] == [[1, 0, 0, 1], [None, [1, 0, 0, 1]]]
        host.configure(max_ongoing_requests=9)
        host.configure(local_rank=1)
        host.configure(local_rank=1, world_size=2)
        assert calls(host) == [[None, [1, 0, 1, 1]], [None, [1, 0, 1, 2]]]

        answer = host.configure("bad", world_size=7)
        assert answer["type"] == "failed"
        assert answer["error"].endswith("ValueError: no such model")
        assert host.get().json() == {"calls": [], "standing": [1, 0, 1, 2]}


@pytest.mark.parametrize(
    ("gang", "expected"),
    [
        (None, "None"),
        (
            {"id": "g", "rank": 1, "size": 2, "replicas": ["r0", "r1"], "reservation": "held"},
            "GangContext(gang_id='g', rank=1, world_size=2, member_replica_ids=['r0', 'r1'], "
            "pg_name='held')",
        ),
    ],
)
def test_the_gang_is_known_in_the_constructor_and_never_changes(tmp_path, gang, expected):
    main = """
        from muster import serve

        @serve.deployment
        class Model:
            def __init__(self):
                self.first = serve.get_replica_context().gang_context
            def __call__(self):
                return [repr(self.first), repr(serve.get_replica_context().gang_context)]

        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        host.serve(rank=3, gang=gang).configure(world_size=8)
        assert host.get().json() == [expected, expected]


@pytest.mark.parametrize(
    ("statement", "threshold"), [("pass", gc.get_threshold()[0]), ("gc.set_threshold(123)", 123)]
)
def test_the_cycle_collector_is_left_as_the_user_set_it(tmp_path, statement, threshold):
    main = f"""
        import gc
        from muster import serve

        {statement}

        @serve.deployment
        def Model():
            return gc.get_threshold()[0]

        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        assert host.serve().get().json() == threshold


def test_new_requests_wait_for_reconfigure_but_health_checks_do_not(tmp_path):
    main = """
        import asyncio
        from muster import serve

        @serve.deployment
        class Model:
            def __init__(self):
                self.checked = asyncio.Event()
            async def reconfigure(self, config):
                self.model = "half loaded"
                self.checked.clear()
                print("loading")
                await self.checked.wait()
                self.model = config
            def check_health(self):
                self.checked.set()
            def __call__(self):
                return self.model
        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        host.serve(settings=settings(max_ongoing_requests=1))
        host.send("configure", settings=settings("new model"), force=False)
        host.wait_for_log("loading")
        with host.open_request("/") as held:
            assert host.get().status == 503  # So the first has arrived, and holds the room.
            assert host.ask("check_health") == {"v": 1, "type": "health", "error": ""}
            assert host.receive()["type"] == "configured"
            assert b"half" not in read_until(held, b"new model")


@pytest.mark.parametrize("hook", ["__init__", "reconfigure", "check_health"])
def test_a_failed_start_reports_the_users_frames(tmp_path, hook):
    main = f"""
        from muster import serve
        @serve.deployment
        class Model:
            def reconfigure(self, config): ...
            def {hook}(self, *args):
                raise SystemExit("no weights")
        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        host.order_to_serve(settings=settings("config"))
        lines = host.receive()["error"].splitlines()
        assert lines[1] == f'  File "{tmp_path / "main.py"}", line 7, in {hook}'
        assert lines[-1] == "SystemExit: no weights"
        assert host.process.wait(PATIENCE_S) == 1


def test_health_is_answered_from_the_users_event_loop(tmp_path):
    main = """
        import os, time
        from muster import serve
        @serve.deployment
        class Model:
            sick = False
            def __call__(self):
                print("wedged")
                while not os.path.exists("free"):
                    time.sleep(0.01)
                self.sick = True
            async def check_health(self):
                assert not self.sick, "lost the GPU"
        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host, host.serve().open_request("/"):
        host.wait_for_log("wedged")
        host.send("check_health")
        assert select.select([host.socket], [], [], 0.2)[0] == []
        (tmp_path / "free").touch()
        assert host.receive()["error"].endswith("AssertionError: lost the GPU")


@pytest.mark.parametrize("define", ["def", "async def"])
def test_sigterm_drains_then_runs_del_once_despite_a_lingering_thread(tmp_path, define):
    main = f"""
        import asyncio, os, threading
        from muster import serve
        @serve.deployment
        class Model:
            def __init__(self):
                threading.Thread(target=threading.Event().wait).start()
            async def __call__(self):
                print("begun")
                while not os.path.exists("free"):
                    await asyncio.sleep(0.01)
                print("ended")
                return "x" * 8_000_000 + "whole"
            {define} __del__(self):
                print("deleted", end="")
        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        with host.serve().open_request("/") as connection:
            host.wait_for_log("begun")
            host.process.send_signal(signal.SIGTERM)
            assert host.ask("check_health")["error"] == ""
            (tmp_path / "free").touch()
            host.wait_for_log("ended")
            assert connection.makefile("rb").read().endswith(b"whole")
        assert host.process.wait(PATIENCE_S) == 0
        assert host.log() == "begun\nended\ndeleted"


def test_exits_when_the_runner_goes_even_inside_a_constructor(tmp_path):
    main = """
        from muster import serve
        @serve.deployment
        class Model:
            def __init__(self):
                print("building")
                while True: ...
        app = Model.bind()
    """
    with Host(tmp_path, main=main) as host:
        host.order_to_serve()
        host.wait_for_log("building")
        host.hang_up()
        assert host.process.wait(PATIENCE_S) == 1


def test_children_neither_hold_the_runners_socket_nor_pass_on_signals(tmp_path):
    main = """
        import multiprocessing, subprocess, time
        from muster import serve

        def fork():
            context = multiprocessing.get_context("fork")
            started = context.Event()
            child = context.Process(target=lambda: (started.set(), time.sleep(60)))
            child.start()
            started.wait()
            return child

        @serve.deployment(name="Model")
        def model():
            ended = fork()
            ended.terminate()
            ended.join()
            return [fork().pid, subprocess.Popen(["sleep", "60"], close_fds=False).pid]
        app = model.bind()
    """
    with Host(tmp_path, main=main) as host:
        children = host.serve().get().json()
        try:
            assert host.ask("check_health")["error"] == ""
            host.process.kill()
            assert host.receive() is None
            assert all(map(is_alive, children))
        finally:
            for child in children:
                kill(child)


def test_user_modules_with_standard_names_are_the_users_alone(tmp_path):
    main = """
        import queue, secrets, sys
        from muster import serve
        @serve.deployment
        class Model:
            def __call__(self, request):
                import secrets as again
                return [queue.NAME, secrets.NAME, again is secrets, "fastapi" in sys.modules]
        app = Model.bind()
    """
    broken = "raise RuntimeError('not for Muster')"
    files = {"queue": "NAME = 'q'", "secrets": "NAME = 's'", "logging": broken, "click": broken}
    with Host(tmp_path, main=main, **files) as host:
        assert host.serve().get().json() == ["q", "s", True, False]
