"""A request's ASGI scope."""

from typing import Any
from urllib.parse import unquote

from muster._host.asgi import Header, Scope


def http_scope(
    start: tuple[bytes, ...], headers: list[Header], server: object, client: object, state: Any
) -> Scope:
    method, raw_path, query = start
    path = raw_path.decode()
    return {
        "type": "http",
        # From 2.4 on, an app counts on `send` to raise once the client has left.
        "asgi": {"version": "3.0", "spec_version": "2.3"},
        "http_version": "1.1",
        "method": method.decode(),
        "scheme": "http",
        "path": unquote(path) if "%" in path else path,
        "raw_path": raw_path,
        "query_string": query,
        "root_path": "",
        "headers": headers,
        "server": server,
        "client": client,
        "state": state.copy(),
    }


def restore_scope(scope: Scope, headers: dict[bytes, bytes]) -> None:
    """Makes the request look as it did when it reached the gateway."""
    if clients := headers.get(b"x-forwarded-for"):
        # Only the last entry is the gateway's own.
        scope["client"] = (clients.rpartition(b",")[2].strip().decode("latin-1"), 0)
    if (schemes := headers.get(b"x-forwarded-proto", b"http")) != b"http":
        # It is a client's text, or a chain of proxies', and frameworks put the scheme into URLs.
        is_secure = schemes.partition(b",")[0].strip().lower() in (b"https", b"wss")
        scope["scheme"] = "https" if is_secure else "http"
    if b"x-muster-bare-prefix" in headers:
        scope["path"], scope["raw_path"] = "", b""
    if prefix := headers.get(b"x-forwarded-prefix"):
        root_path = scope["root_path"] = unquote(prefix)
        scope["path"] = root_path + scope["path"]
        scope["raw_path"] = prefix + scope["raw_path"]
