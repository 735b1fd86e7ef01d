"""A real gateway process whose clients, replicas and masters are all played by the test.

Every byte on every socket is then the test's to choose, and so is the order of events.
"""

import collections
import contextlib
import dataclasses
import http.client
import json
import resource
import select
import socket
import struct
import subprocess
import sys

import psutil
import pytest

from harness import MUSTER, PATIENCE_S, Reply, request, wait_for

# Puts the two listening sockets where the gateway expects them, and becomes the gateway.
LAUNCHER = """
import fcntl, os, resource, sys
program, requests, control, descriptors = sys.argv[1], *map(int, sys.argv[2:])
copies = [fcntl.fcntl(fd, fcntl.F_DUPFD, 5) for fd in (requests, control)]
os.dup2(copies[0], 3), os.dup2(copies[1], 4)
os.closerange(5, 4096)
resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
os.execv(program, [program, "gateway"])
"""


@dataclasses.dataclass
class Head:
    line: str
    headers: http.client.HTTPMessage

    @property
    def status(self):
        return int(self.line.split()[1])

    @property
    def target(self):
        return self.line.split()[1]


class Wire:
    """Either end of an HTTP connection."""

    def __init__(self, connection):
        self.socket = connection
        self.socket.settimeout(PATIENCE_S)
        if connection.family == socket.AF_INET:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = connection.makefile("rb")

    def close(self):
        self.reader.close()
        self.socket.close()

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def send(self, data):
        self.socket.sendall(data.encode("latin-1") if isinstance(data, str) else data)
        return self

    def ask(self, method="GET", target="/", *headers, body=""):
        length = [f"Content-Length: {len(body)}"] if body else []
        lines = [f"{method} {target} HTTP/1.1", "Host: test", *headers, *length]
        return self.send("\r\n".join([*lines, "", body]))

    def answer(self, body="ok", *headers, status="200 OK"):
        lines = [f"HTTP/1.1 {status}", f"Content-Length: {len(body)}", *headers]
        return self.send("\r\n".join([*lines, "", body]))

    def send_chunk(self, data):
        return self.send(b"%x\r\n%b\r\n" % (len(data), data))

    def head(self):
        line = self.reader.readline().decode("latin-1")
        assert line, "the connection ended before a head"
        return Head(line.rstrip(), http.client.parse_headers(self.reader))

    def chunk(self):
        """Empty for the last chunk."""
        data = self.reader.read(int(self.reader.readline(), 16))
        assert self.reader.read(2) == b"\r\n"
        return data

    def body(self, head):
        if head.headers["Transfer-Encoding"] == "chunked":
            return b"".join(iter(self.chunk, b""))
        return self.reader.read(int(head.headers.get("Content-Length", 0)))

    def request(self):
        head = self.head()
        return head, self.body(head)

    def reply(self):
        head = self.head()
        return Reply(head.status, head.headers, self.body(head))

    def rest(self):
        """All that comes until the other end closes."""
        return self.reader.read()


class Replica:
    def __init__(self, rig, epoch, room, admits):
        self.epoch = epoch
        self._rig = rig
        self.listener = rig.keep(socket.socket())
        self.listener.bind(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE_S)
        self.endpoint = {
            "replica": f"replica{epoch}",
            "host": "127.0.0.1",
            "port": self.listener.getsockname()[1],
            "max_ongoing_requests": room,
            "admits": admits,
        }

    def accept(self):
        return self._rig.keep(Wire(self.listener.accept()[0]))

    def is_dialled(self):
        """Whether a connection waits. First lets the gateway do all that it has been asked."""
        self._rig.settle()
        return bool(select.select([self.listener], [], [], 0)[0])


class Link(Wire):
    """A controller's or the operator's connection."""

    def __init__(self, connection, cluster, term):
        super().__init__(connection)
        self.cluster, self.term, self.sequence = cluster, term, 0
        self._unread = collections.defaultdict(collections.deque)

    def tell(self, **message):
        self.send(json.dumps({"v": 1, **message}) + "\n")

    def send_routes(self, apps, slots):
        """`slots` has the replica of each slot of the application "app", or maps names to those."""
        self.sequence += 1
        by_app = slots if isinstance(slots, dict) else {"app": slots}
        self.tell(
            type="routes",
            cluster=self.cluster,
            term=self.term,
            sequence=self.sequence,
            complete=True,
            apps=apps,
            slots=[
                {"app": app, "slot": slot, "epoch": one.epoch, "endpoints": [one.endpoint]}
                for app, replicas in by_app.items()
                for slot, one in enumerate(replicas)
            ],
        )

    def receive(self, kind):
        """The next message of that type, less its envelope."""
        while not self._unread[kind]:
            message = json.loads(self.reader.readline())
            assert message.pop("v") == 1
            self._unread[message.pop("type", None)].append(message)
        return self._unread[kind].popleft()

    def confirmation(self):
        return self.receive("confirmed")

    def split(self, **split):
        """Puts it in force, and returns each cluster's (ongoing, replies, server errors)."""
        self.tell(type="options", split=split, http={})
        report = self.receive(None)
        assert split.items() <= report["split"].items()
        return {
            one["cluster"]: (one["ongoing"], one["replies"], one["server_errors"])
            for one in report["clusters"]
        }

    def route(self, *replicas, prefix="/", **options):
        """Routes one application to these replicas, and returns the epochs that are draining."""
        self.send_routes([{"prefix": prefix, "app": "app", **options}], replicas)
        while (confirmed := self.confirmation())["sequence"] < self.sequence:
            pass
        assert confirmed["term"] == self.term
        return confirmed["draining"]


class Rig:
    def __init__(self, state_dir):
        self.state_dir = state_dir
        self.process = None
        self._resources = contextlib.ExitStack()
        self._epochs = 0
        self.listeners = [self.keep(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        self.listeners[0].setblocking(False)
        self.port = self.listeners[0].getsockname()[1]
        (state_dir / "logs").mkdir()

    def keep(self, closable):
        return self._resources.enter_context(contextlib.closing(closable))

    def start(self, descriptors=None, split=None, routes_patience=0, **http_options):
        """Starts the gateway, with durations in milliseconds, and connects a controller."""
        fds = [listener.fileno() for listener in self.listeners]
        descriptors = descriptors or resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        self.process = subprocess.Popen(
            [sys.executable, "-ISc", LAUNCHER, MUSTER, *map(str, [*fds, descriptors])],
            stdin=subprocess.PIPE,
            pass_fds=fds,
        )
        split = {"active": "main"} if split is None else split
        bootstrap = {
            "state_dir": str(self.state_dir),
            "http": http_options,
            "split": split,
            "routes_patience": routes_patience,
        }
        with self.process.stdin as stdin:
            stdin.write(json.dumps({"v": 1, **bootstrap}).encode())
        self.controller = self.link()
        return self

    def stop(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    def close(self):
        """Fails unless the gateway is still well, and leaves when asked."""
        with self._resources:
            try:
                self.process.terminate()
                assert self.process.wait(PATIENCE_S) == 0
            finally:
                self.stop()

    def dial(self, suffix):
        """Connects to the gateway's own local socket whose name ends so."""

        def connect():
            assert self.process.poll() is None, "the gateway ended"
            for known in psutil.Process(self.process.pid).net_connections("unix"):
                if known.laddr.endswith(suffix):
                    connection = self.keep(socket.socket(socket.AF_UNIX))
                    if connection.connect_ex("\0" + known.laddr[1:]) == 0:
                        return connection
            return None

        return wait_for(connect, f"the gateway's socket {suffix}")

    def link(self, cluster="main", term=1):
        return self.keep(Link(self.dial("/gateway"), cluster, term))

    def replica(self, room=5, admits=False, listening=True):
        self._epochs += 1
        replica = Replica(self, self._epochs, room, admits)
        if listening:
            replica.listener.listen()
        return replica

    def serve(self, room=5, admits=False, **route):
        """Routes to one new replica, and returns it."""
        replica = self.replica(room, admits)
        self.controller.route(replica, **route)
        return replica

    def client(self):
        return self.keep(Wire(socket.create_connection(("127.0.0.1", self.port))))

    def get(self, path="/"):
        return request(self.port, "GET", path)

    def settle(self):
        """Returns once the gateway has acted on all that was sent to it before."""
        for _ in range(2):
            self.get("/-/healthz")

    def ask(self, *arguments, **options):
        """A new client whose request the gateway has taken."""
        client = self.client().ask(*arguments, **options)
        self.settle()
        return client

    def access_log(self, count):
        """Its lines, once there are `count`."""
        path = self.state_dir / "logs" / "access.log"
        wait_for(lambda: path.exists() and path.read_text().count("\n") >= count, "the access log")
        return path.read_text().splitlines()

    def memory(self):
        return psutil.Process(self.process.pid).memory_info().rss


@pytest.fixture
def rig(tmp_path):
    """A rig whose gateway is not yet started."""
    rig = Rig(tmp_path)
    yield rig
    rig.close()


@pytest.fixture
def gateway(rig):
    return rig.start()
