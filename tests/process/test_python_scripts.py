"""Scripts that use `serve.run` and its companions, against a real Muster."""

import http.server
import socket
import subprocess
import sys
import textwrap
import threading

import pytest

from harness import free_port, kill, wait_for

PRELUDE = """
import os, signal, sys, threading, time, urllib.request
import pytest
from muster import serve
from muster.serve.exceptions import RayServeException

PORT = int(sys.argv[1])

def get(path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return opener.open(f"http://127.0.0.1:{PORT}{path}").read().decode()

def interrupt_in(function):
    "Once the main thread waits in that function, Ctrl-C reaches another."
    def watch():
        while sys._current_frames()[threading.main_thread().ident].f_code.co_name != function:
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()

@serve.deployment(ray_actor_options={"num_cpus": 0}, max_constructor_retry_count=1)
class Echo:
    def __init__(self, make_reply):
        self.reply = make_reply()
    def __call__(self):
        return self.reply
"""


@pytest.fixture
def temporary(muster, tmp_path):
    """The scripts' temporary folder."""
    folder = tmp_path / "tmp"
    folder.mkdir()
    muster.env["TMPDIR"] = str(folder)
    return folder


def script_command(muster, body):
    script = muster.write("scripts/main.py", PRELUDE + textwrap.dedent(body))
    return [sys.executable, script, str(muster.port)]


def run_script(muster, body):
    return muster.run(*script_command(muster, body))


def test_a_script_gets_a_muster_of_its_own_and_leaves_nothing(muster, temporary):
    muster.write("scripts/sibling.py", "def read(name): return open(name).read()")
    muster.write("data.txt", "from the current folder")
    del muster.env["MUSTER_TOKEN"]
    muster.env["http_proxy"] = f"http://127.0.0.1:{free_port()}"
    run_script(
        muster,
        """
        import sibling
        assert serve.status().applications == {}
        serve.shutdown()

        serve.start(http_options={"port": PORT})
        handle = serve.run(Echo.options(num_replicas=2).bind(lambda: sibling.read("data.txt")))
        assert (handle.app_name, get("/")) == ("default", "from the current folder")
        app = serve.status().applications["default"]
        assert (app.status, app.deployments["Echo"].status) == ("RUNNING", "HEALTHY")
        assert app.deployments["Echo"].replica_states == {"RUNNING": 2}

        serve.shutdown()
        assert os.listdir(os.environ["TMPDIR"]) == []
        serve.start(http_options=serve.HTTPOptions(port=PORT))
        assert serve.status().applications == {}
        serve.run(Echo.bind(lambda: "again"))
        assert get("/") == "again"
        """,
    )
    assert muster.processes() == []
    assert list(temporary.iterdir()) == []


def test_a_script_manages_a_running_muster_and_leaves_it_running(muster):
    muster.start()
    run_script(
        muster,
        """
        serve.run(Echo.bind(lambda: "one"), name="a b", route_prefix="/a")
        serve.run(Echo.bind(lambda: "two"), name="a b", route_prefix="/a")
        assert get("/a") == "two"

        with pytest.raises(RayServeException, match="/a"):
            serve.run(Echo.bind(str), name="rival", route_prefix="/a")
        with pytest.raises(ValueError, match="route_prefix"):
            serve.run(Echo.bind(str), route_prefix="no-slash")
        with pytest.raises(RuntimeError, match=r'(?s)main.py", line.*ZeroDivisionError'):
            serve.run(Echo.bind(lambda: 1 / 0), name="a b", route_prefix="/a")
        assert get("/a") == "two"

        serve.delete("a b")
        serve.delete("never there")
        assert serve.status().applications == {}
        serve.run(Echo.bind(lambda: "kept"))

        os.environ["MUSTER_TOKEN"] = "wrong"
        with pytest.raises(RayServeException, match="403"):
            serve.shutdown()
        """,
    )
    assert muster.get().text == "kept"


def test_a_taken_port_is_reported(muster, temporary):
    with socket.create_server(("127.0.0.1", muster.port)):
        run_script(
            muster,
            """
            with pytest.raises(RayServeException, match=f"did not start.*{PORT}"):
                serve.start(http_options={"port": PORT})
            """,
        )
    assert list(temporary.iterdir()) == []


def test_killing_a_script_stops_its_muster(muster, temporary):
    body = """
        serve.start(http_options={"port": PORT})
        serve.run(Echo.bind(lambda: "up"))
        if os.fork():  # The child holds all that the script has open, and outlives it.
            print(flush=True)
        sys.stdin.read()
    """
    with subprocess.Popen(
        script_command(muster, body),
        cwd=muster.folder,
        env=muster.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as script:
        script.stdout.readline()
        assert muster.get().text == "up"
        kill(script.pid)
        wait_for(lambda: len(muster.processes()) == 1, "all but the child to stop")
    wait_for(lambda: not muster.processes(), "the script's Muster to stop")


def test_a_script_shows_its_replicas_output_to_the_last_line(muster, temporary):
    result = run_script(
        muster,
        """
        @serve.deployment(ray_actor_options={"num_cpus": 0})
        def faulty():
            raise KeyError("no such word")

        serve.start(http_options={"port": PORT})
        serve.run(faulty.bind())
        with pytest.raises(OSError, match="500"):
            get("/")
        """,
    )
    assert "KeyError: 'no such word'" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("ending", ["", "serve.shutdown()"])
def test_a_script_shows_what_its_replicas_print_as_they_stop(muster, temporary, ending):
    result = run_script(
        muster,
        f"""
        @serve.deployment(ray_actor_options=dict(num_cpus=0))
        class Polite:
            def __del__(self):
                print("goodbye", end="")

        serve.start(http_options=dict(port=PORT))
        serve.run(Polite.bind())
        {ending}
        """,
    )
    [line] = result.stderr.splitlines()
    assert line.startswith("[default/Polite rank 0 ")
    assert line.endswith("] goodbye")


def test_ctrl_c_ends_a_blocking_run_quietly(muster, temporary):
    result = run_script(
        muster,
        """
        interrupt_in("sleep_for_ever")
        serve.start(http_options={"port": PORT})
        serve.run(Echo.bind(str), blocking=True)
        """,
    )
    assert "Traceback" not in result.stderr
    assert muster.processes() == []


def test_ctrl_c_ends_the_wait_for_a_result_whichever_thread_it_reaches(muster):
    run_script(
        muster,
        """
        import asyncio

        @serve.deployment
        async def endless():
            await asyncio.Event().wait()

        response = serve.run(endless.bind(), _local_testing_mode=True).remote()
        with pytest.raises(KeyboardInterrupt):
            interrupt_in("acquire")
            response.result()
        """,
    )


def test_a_shutdown_that_ctrl_c_cuts_short_is_finished_at_exit(muster, temporary):
    result = run_script(
        muster,
        """
        import shutil
        remove = shutil.rmtree
        def interrupted(*_, **__):
            shutil.rmtree = remove
            raise KeyboardInterrupt

        serve.start(http_options={"port": PORT})
        shutil.rmtree = interrupted
        with pytest.raises(KeyboardInterrupt):
            serve.shutdown()
        """,
    )
    assert (result.stderr, list(temporary.iterdir())) == ("", [])


def test_a_crashed_operator_is_reported_and_nothing_outlives_the_script(muster, temporary):
    run_script(
        muster,
        """
        import psutil
        from muster.serve import _client

        serve.start(http_options={"port": PORT})
        serve.run(Echo.bind(str))
        [operator] = [child for child in psutil.Process().children() if "run" in child.cmdline()]
        operator.kill()
        os.waitid(os.P_PID, operator.pid, os.WEXITED | os.WNOWAIT)

        _client._HEALTH_TIMEOUT_S = 0.1
        with pytest.raises(RayServeException, match="no answer.*crashed"):
            serve.start()
        """,
    )
    assert muster.processes() == []
    assert list(temporary.iterdir()) == []


def test_an_operator_that_does_not_lead_gives_its_reason(muster):
    class Standby(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(503, explain="this operator does not lead yet")

    with http.server.HTTPServer(("127.0.0.1", muster.control_port), Standby) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        run_script(
            muster,
            """
            with pytest.raises(RayServeException, match="does not lead yet"):
                serve.status()
            """,
        )


def test_fastapi_from_a_script_serves_under_a_prefix(muster):
    muster.start()
    run_script(
        muster,
        """
        from fastapi import FastAPI, Request
        api = FastAPI()

        @serve.deployment(num_replicas=1, max_ongoing_requests=1)
        @serve.ingress(api)
        class Shop:
            @api.get("/who")
            def who(self, request: Request):
                return [request.url.path, request.client.host, serve.get_replica_context().app_name]

            @api.post("/")
            async def size(self, request: Request):
                return len(await request.body())

        serve.run(Shop.bind(), name="shop", route_prefix="/v1/shop")
        """,
    )
    assert muster.get("/v1/shop/who").json() == ["/v1/shop/who", "127.0.0.1", "shop"]
    assert "/v1/shop/openapi.json" in muster.get("/v1/shop/docs").text
    assert muster.request("POST", "/v1/shop/", b"x" * 3_000_000).json() == 3_000_000
    with muster.load("/v1/shop/") as load:
        load.wait_for_more(100)
    assert load.failures == []
