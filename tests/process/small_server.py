"""A command replica that starts quickly. Each path shows or does one thing."""

import os
import signal
import subprocess
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote


def hold(name):
    """Makes NAME.held, and returns once NAME.free exists."""
    Path(f"{name}.held").touch()
    while not Path(f"{name}.free").exists():
        time.sleep(0.01)
    return "freed"


def detach(_):
    """Leaves a grandchild that has no parent and a session of its own."""
    subprocess.run(["sh", "-c", "sleep 600 &"], start_new_session=True, check=True)
    return "detached"


ACTIONS = {
    "": lambda _: os.environ["WORD"],
    "env": lambda name: os.environ.get(name, "unset"),
    "file": lambda name: Path(name).read_text(),
    "print": lambda text: str(print(text, flush=True)),
    "hold": hold,
    "detach": detach,
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        action, _, argument = self.path.lstrip("/").partition("/")
        body = ACTIONS[action](unquote(argument)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    if "STUBBORN" in os.environ:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if "HOLD_START" in os.environ:
        hold("start")
    ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()
