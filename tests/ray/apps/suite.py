"""Declares a case: an application, and the questions that a client asks of it.

A case returns what it saw, by label. That must not depend on timing, addresses or chance.
"""

import collections
import contextlib
import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE_S = 60

Case = collections.namedtuple("Case", "name ask application config")
CASES = collections.defaultdict(list)  # By module.


def case(application=None, **config):
    """The application is bound, for `serve.run`, or else given by the keys of a config file."""

    def declare(ask):
        CASES[ask.__module__].append(Case(ask.__name__, ask, application, config))
        return ask

    return declare


def outcome(action):
    """Its value, or else the classes by which its exception can be caught."""
    try:
        return action()
    except Exception as error:
        names = {kind.__name__ for kind in type(error).__mro__[:-3]} or {"Exception"}
        return "raises " + " ".join(sorted(name for name in names if name.isidentifier()))


def together(action, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(action, items))


def eventually(action, wanted):
    """The first result that is wanted, or else the last."""
    deadline = time.monotonic() + PATIENCE_S
    while not wanted(result := action()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result


def dial(port):
    return contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S))


class Client:
    """Of one application. Its route prefix is its name."""

    def __init__(self, name, options, handle, redeploy):
        self.name = name
        self.port = options["http_options"]["port"]
        self.grpc_address = f"127.0.0.1:{options['grpc_options']['port']}"
        self.handle = handle
        self.redeploy = redeploy

    @contextlib.contextmanager
    def open(self, method, path="", body=None, headers=None):
        headers = dict(headers or {})
        if isinstance(body, dict | list):
            body = json.dumps(body)
            headers["Content-Type"] = "application/json"
        with dial(self.port) as connection:
            connection.request(method, f"/{self.name}{path}", body, headers)
            yield connection.getresponse()

    def send(self, method, path="", body=None, headers=None, show=()):
        """The status, the content type, the headers named in `show`, and the body."""
        with self.open(method, path, body, headers) as response:
            shown = [f"[{response.getheader(name)}]" for name in ("content-type", *show)]
            text = response.read().decode(errors="backslashreplace")
        return " ".join([str(response.status), *shown, text]).replace(f":{self.port}", ":PORT")

    def get(self, path="", **more):
        return self.send("GET", path, **more)

    def post(self, path="", body=None, **more):
        return self.send("POST", path, body, **more)
