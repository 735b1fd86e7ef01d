"""Takes the runner's first message, does that job, and exits."""

import io
import os
import sys
from typing import NoReturn

from muster._host import app_folder
from muster._host.channel import Channel, exit_now
from muster._host.collector import collecting_rarely
from muster._host.failures import describe_failure
from muster._host.loading import Code, describe, load_application
from muster._host.slow_start import watch_start
from muster.serve import _process


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # So that prints reach the log as they happen.
    _process.hosted = True
    if os.environ.get("MUSTER_RAY_ALIAS"):
        with app_folder.Hidden():
            from muster import _alias
        _alias.install()
    app_folder.put_on_path()
    channel = Channel()
    try:
        order = channel.receive()
        if order["type"] in ("import", "serve"):
            watch_start(channel)
        if order["type"] == "import":
            description = describe(load_application(Code.parse(order["code"])))
            channel.send_last("described", description=description)
        elif order["type"] == "work":
            with app_folder.Hidden(), collecting_rarely():
                from muster._tasks.worker.main import work
            work(channel, order["brief"])
        elif order["type"] == "decide":
            with app_folder.Hidden():
                from muster._host.deciding import decide
            decide(channel, Code.parse(order["code"]))
        else:
            with app_folder.Hidden(), collecting_rarely():
                from muster._host.serving import serve
            serve(channel, order)
    except BaseException as error:  # SystemExit from user code is a failure like any other.
        failure = describe_failure(error)
        print(failure, file=sys.stderr)
        channel.send_last("failed", error=failure)
        exit_now(1)
    exit_now(0)
