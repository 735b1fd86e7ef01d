"""Tries the ports of Muster's Pods with no key or a wrong one."""

import contextlib
import hmac
import json
import pickle
import socket
from pathlib import Path

import harness
import lab

LISTENING = "0A"
# A runner would obey it by ending, and the others would answer that it is malformed.
COMMAND = json.dumps({"v": 1, "type": "orders", "term": 1 << 40, "stop_within": 0})


def listening_ports(pod):
    pid = lab.processes_of(pod)[0].pid
    tables = [path.read_text() for path in Path(f"/proc/{pid}/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table.splitlines()[1:]]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == LISTENING}


def messages_heard(host, port, name=None, key=None):
    """Sends COMMAND, after a greeting if there is a key, and reads until the listener hangs up."""
    heard = []
    with (
        socket.create_connection((host, port), timeout=harness.PATIENCE_S) as connection,
        connection.makefile() as lines,
        contextlib.suppress(ConnectionError),
    ):
        opening = [COMMAND] * 2
        if key:
            ours, theirs = "0" * 32, lines.readline().strip()
            subject = "\n".join(["dialler", name, ours, theirs])
            opening = [ours, hmac.new(key.encode(), subject.encode(), "sha256").hexdigest()]
        connection.sendall("\n".join([*opening, COMMAND, ""]).encode())
        for line in lines:
            if line.startswith("{"):
                heard.append(json.loads(line)["type"])
    return heard


def status_of_post(host, port, path, body, headers=None):
    return harness.request(port, "POST", path, body, headers, host=host).status


def pickle_that_makes(path):
    class Maker:
        def __reduce__(self):
            return open, (str(path), "w")

    return pickle.dumps(Maker())
