"""A command replica that answers "WORD CLUSTER", and that files in its folder can spoil.

It exits at its start while `broken` or `broken-CLUSTER` exists, and does not listen while `gate`
does. The word `faulty` makes every reply a 500.
"""

import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

WORD, CLUSTER = os.environ["WORD"], os.environ["MUSTER_CLUSTER"]
ANSWER = f"{WORD} {CLUSTER}".encode()


def wait_while_exists(name):
    while Path(name).exists():
        time.sleep(0.01)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.send_response(500 if WORD == "faulty" else 200)
        self.send_header("Content-Length", str(len(ANSWER)))
        self.end_headers()
        self.wfile.write(ANSWER)

    def do_GET(self):
        """A stream of two answers, with the second held back while `stream` exists."""
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        chunk = b"%x\r\n%b\n\r\n" % (len(ANSWER) + 1, ANSWER)
        self.wfile.write(chunk)
        wait_while_exists("stream")
        self.wfile.write(chunk + b"0\r\n\r\n")

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    print("starting", WORD, flush=True)
    if Path("broken").exists() or Path(f"broken-{CLUSTER}").exists():
        sys.exit("the driver is broken")
    wait_while_exists("gate")
    ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Handler).serve_forever()
