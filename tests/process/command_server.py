"""An HTTP server that knows nothing of Muster, and a config entry that runs it.

It answers with what it sees of its own process. `/health` fails while the file `sick-PID` exists.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMAND = [sys.executable, "-S", __file__, "$(HOST)", "$(PORT)"]


def application(name="default", route_prefix="/", **options):
    deployment = {"name": "server", "command": COMMAND, "health_check_path": "/health"} | options
    return {"name": name, "route_prefix": route_prefix, "deployments": [deployment]}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        seen = {
            "pid": os.getpid(),
            "arguments": sys.argv[3:],
            "environment": dict(os.environ),
            "folder": str(Path.cwd()),
            "path": self.path,
            "prefix": self.headers["X-Forwarded-Prefix"],
        }
        body = json.dumps(seen).encode()
        sick = self.path == "/health" and Path(f"sick-{os.getpid()}").exists()
        self.send_response(500 if sick else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer((sys.argv[1], int(sys.argv[2])), Handler).serve_forever()
