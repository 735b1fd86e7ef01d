"""Handle calls, a pipeline, a stream and a large body, all on one application of three stages."""

import http.client
import time
import urllib.parse

from bench.isolation import ROOT, Figures
from bench.load import PATIENCE_S, get, run_wrk, wait_for
from bench.systems import Serving, config
from bench.trials import CLIENTS

BODY_BYTES = 10_000_000


def composed(system: Serving, seconds: int) -> Figures:
    system.env["SERVE_PACKAGE"] = system.package
    system.write("pipeline_app.py", (ROOT / "bench" / "pipeline_app.py").read_text())
    system.serve(
        system.write("config.yaml", config({"import_path": "pipeline_app:app"}, name="Front"))
    )
    wait_for(lambda: get(system.url) == b"ok", "the first reply")
    run_wrk(system.url, CLIENTS, seconds=1)
    return {
        "pipeline": run_wrk(system.url, CLIENTS, seconds).rate,
        "calls": _reported_rate(f"{system.url}calls/{seconds}"),
        "chunks": _reported_rate(f"{system.url}chunks/{seconds}"),
        "bodies": _body_rate(system.url, seconds),
    }


def _reported_rate(url: str) -> float:
    """The ingress makes these calls itself, so that no HTTP is part of the figure."""
    rate = get(url)
    if rate is None:
        raise RuntimeError(f"{url} failed")
    return float(rate)


def _body_rate(url: str, seconds: int) -> float:
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc, timeout=PATIENCE_S)
    body = bytes(BODY_BYTES)
    sent, began = 0, time.monotonic()
    while (passed := time.monotonic() - began) < seconds:
        connection.request("POST", "/body", body)
        if (reply := connection.getresponse().read()) != b"%d" % BODY_BYTES:
            raise RuntimeError(f"a large body got {reply!r}")
        sent += 1
    return sent / passed
