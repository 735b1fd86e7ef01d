"""Usage: rank_server.py NAME. Answers with its rank and $VERSION.

While it lives it locks the file NAME-RANK in $SCRATCH, which all nodes share. If a live process
holds that already, it leaves the file NAME-RANK.overlap.
"""

import fcntl
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

RANK = os.environ["MUSTER_RANK"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        body = f"{RANK} {os.environ.get('VERSION', '')}".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


path = Path(os.environ["SCRATCH"], f"{sys.argv[1]}-{RANK}")
with path.open("w") as lock:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        path.with_suffix(".overlap").touch()
    ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()
