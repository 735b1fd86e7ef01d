"""A working_dir archive is fetched, identified by its content, and kept within its folder."""

import base64
import http.server
import io
import socket
import ssl
import subprocess
import tarfile
import threading
import zipfile

import pytest

from harness import PATIENCE_S

APP = """
import os
from muster import serve

@serve.deployment
def version():
    return {{"version": {version}, "pid": os.getpid(), "text": open("dätä.txt").read()}}

app = version.bind()
"""
MIB = 1 << 20


def files(version, top=""):
    return {f"{top}shop.py": APP.format(version=version), f"{top}dätä.txt": "text"}


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in content.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarred(content, compression=""):
    """A value is a file's text, or an entry's type and the target of its link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, value in content.items():
            entry = tarfile.TarInfo(name)
            if isinstance(value, tuple):
                entry.type, entry.linkname = value
                archive.addfile(entry)
            else:
                entry.size = len(value.encode())
                archive.addfile(entry, io.BytesIO(value.encode()))
    return packed.getvalue()


def application(address, **keys):
    return {"import_path": "shop:app", "runtime_env": {"working_dir": address}, **keys}


def problems(muster, addresses):
    """Deploys an application from each address, and returns why each failed."""
    apps = [
        application(address, name=f"app{number}", route_prefix=None)
        for number, address in enumerate(addresses)
    ]
    muster.deploy(*apps, wait=False)
    return [muster.wait_for_status("DEPLOY_FAILED", app["name"])["message"] for app in apps]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.authorizations.append(self.headers["Authorization"])
        page = site.pages.get(self.path.partition("?")[0])
        if callable(page):
            page(self)
        elif isinstance(page, str):
            self.begin(302, Location=page)
        else:
            self.begin(404 if page is None else 200)
            self.wfile.write(page or b"")

    def begin(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def log_message(self, *arguments): ...


@pytest.fixture
def site(muster, tmp_path):
    """An HTTPS server that `muster` trusts. A page is bytes, a redirect's target or a function."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    muster.run(
        *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key),
    )
    muster.env |= {"SSL_CERT_FILE": str(certificate), "no_proxy": "*"}
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.pages, server.authorizations = {}, []
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_code_is_identified_by_content_and_kept(muster, site):
    site.pages = {"/latest": "/main.zip", "/main.zip": zipped(files(1, "shop-main/"))}
    app = application(
        f"https://me:secret@{site.host}/latest",
        deployments=[{"name": "version", "num_replicas": 2, "max_replicas_per_node": 1}],
    )
    muster.start(muster.write("serve.yaml", {"applications": [app]}))
    muster.wait_until(lambda: muster.replicas(state="RUNNING"), "the replica that has a node")
    assert site.authorizations == ["Basic " + base64.b64encode(b"me:secret").decode()] * 2

    site.pages["/main.zip"] = zipped(files(2))
    node = {"name": "second", "resources": {"CPU": 1}}
    assert muster.api("POST", "/api/muster/v1/nodes", node).status == 200
    muster.wait_for_status()
    versions = {}

    def both_answered():
        reply = muster.get().json()
        versions[reply["pid"]] = reply["version"]
        return len(versions) == 2

    muster.wait_until(both_answered, "a reply from each replica")
    assert list(versions.values()) == [1, 1]

    muster.deploy(app)
    assert muster.get().json()["version"] == 2
    pids = {replica["pid"] for replica in muster.replicas(state="RUNNING")}

    site.pages["/main.zip"] = tarred(files(2, "other/"), "gz")
    muster.deploy(app)
    assert {replica["pid"] for replica in muster.replicas(state="RUNNING")} == pids

    del site.pages["/main.zip"]
    failed = muster.deploy(app, check=False)
    assert f"https://***@{site.host}/latest: the server answered with status 404" in failed.stderr
    assert muster.get().json()["version"] == 2
    assert "secret" not in failed.stdout + failed.stderr + muster.output() + str(muster.status())


def test_every_packing_of_the_same_files_is_the_same_code(muster):
    linked = files(1, "./") | {"./copy": (tarfile.SYMTYPE, "dätä.txt")}
    plain = files(1) | {"copy": "text"}
    zstd = subprocess.check_output(["zstd"], input=tarred(plain))
    archives = {
        "a b.zip": zipped({f"top/{n}": t for n, t in plain.items()} | {"__MACOSX/top/._copy": ""}),
        "a.tar": tarred(files(1) | {"copy": (tarfile.LNKTYPE, "dätä.txt")}),
        "a.tgz": tarred(linked | {"pipe": (tarfile.FIFOTYPE, "")}, "gz"),
        "a.tar.bz2": tarred(plain, "bz2"),
        "a.tar.xz": tarred(plain, "xz"),
        "a.tar.zst": zstd,
    }
    for name, content in archives.items():
        (muster.folder / name).write_bytes(content)
    muster.start(muster.write("serve.yaml", {"applications": [application("a.tar")]}))
    muster.wait_for_status()
    first = muster.get().json()
    assert first["text"] == "text"
    assert f"working_dir: {muster.folder}/a.tar" in muster.cli("config").stdout

    for name in archives:
        muster.deploy(application((muster.folder / name).as_uri()))
        assert muster.get().json() == first, name

    typo = muster.deploy(application("a.tar", import_path="shoq:app"), check=False)
    assert f"no module 'shoq' in {muster.folder}/a.tar" in typo.stderr


def test_a_bad_archive_is_refused_and_stays_in_its_folder(muster, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private").write_text("private")
    link, hard = tarfile.SYMTYPE, tarfile.LNKTYPE
    whole = zipped(files(1))
    cases = [
        (zipped({"../../../outside/new": ""}), "leads outside"),
        (tarred({f"{outside}/new": ""}), "leads outside"),
        (tarred({"a": (link, str(outside)), "a/new": ""}), "clashes"),
        (tarred({"a": (link, str(outside)), "a/new": (link, "x")}), "clashes"),
        (tarred({"a": "", "a/new": (link, "x"), "./a": (link, str(outside))}), "clashes"),
        (tarred({"a": (link, str(outside))}), "its link 'a' leads outside"),
        (tarred({"top/a": (link, "../b")}), "its link 'a' leads outside"),
        (tarred({"a": (link, "."), "b": (link, "a/..")}), "its link 'b' leads outside"),
        (tarred({"a": (link, "a")}), "in a circle"),
        (tarred({"a": (hard, f"{outside}/private")}), "leads outside"),
        (tarred({"a": (link, str(outside)), "b": (hard, "a/private")}), "link to no file"),
        (tarred({"a": "", "a/b": ""}), "clashes"),
        (tarred({"a" * 300: ""}), "name too long"),
        (tarred({"../\x1b[2J\udcff": ""}), r"'../\x1b[2J"),
        (tarred({}), "it is empty"),
        (whole[:-30], "not a whole zip or tar"),
        (whole[:60] + b"damage" + whole[66:], "damaged"),
        (b"<html>Sign in</html>", "not a whole zip or tar"),
    ]
    for number, (content, _) in enumerate(cases):
        (muster.folder / f"{number}.zip").write_bytes(content)
    muster.start(muster.write("empty.yaml", {"applications": []}))

    *messages, missing = problems(muster, [f"{number}.zip" for number in range(len(cases) + 1)])

    for message, (_, cause) in zip(messages, cases, strict=True):
        assert cause in message
    assert "does not exist" in missing
    assert [path.name for path in outside.iterdir()] == ["private"]
    assert not list((muster.state_dir / "code").iterdir())


def test_a_failed_download_says_why(muster, site):
    site.pages = {
        "/loop": "/loop",
        "/plain": f"http://{site.host}/a.zip",
        "/local": (muster.folder / "empty.yaml").as_uri(),
        "/huge": lambda reply: reply.begin(200, Content_Length=501 * MIB),
        "/cut": lambda reply: reply.begin(200, Content_Length=100),
    }
    cases = {
        f"https://{site.host}/gone?token=secret": "/gone?***: the server answered with status 404",
        f"https://{site.host}/loop": "redirects more than 10 times",
        f"https://{site.host}/plain": "not https",
        f"https://{site.host}/local": "not https",
        f"https://{site.host}/huge": "larger than 500 MiB",
        f"https://{site.host}/cut": "the download failed",
        f"https://localhost:{site.server_port}/a.zip": "certificate",
    }
    muster.start(muster.write("empty.yaml", {"applications": []}))
    for message, cause in zip(problems(muster, cases), cases.values(), strict=True):
        assert cause in message


def test_an_unknown_authority_is_not_trusted(muster, site):
    del muster.env["SSL_CERT_FILE"]
    muster.start(muster.write("empty.yaml", {"applications": []}))
    assert "set SSL_CERT_FILE" in problems(muster, [f"https://{site.host}/a.zip"])[0]
    assert not site.authorizations


def test_the_proxy_variables_are_honoured(muster, site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://me:secret@127.0.0.1:{deaf.getsockname()[1]}"
        muster.env |= {"https_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}
        muster.start(muster.write("empty.yaml", {"applications": []}))
        (message,) = problems(muster, [f"https://{site.host}/a.zip"])
    assert "connect" in message
    assert "secret" not in message
    assert not site.authorizations


def test_ctrl_c_ends_a_download(muster, site):
    asked, hung_up = threading.Event(), threading.Event()

    def trickle(reply):
        reply.begin(200)
        asked.set()
        try:
            for _ in range(PATIENCE_S * 20):
                reply.wfile.write(b"x")
                hung_up.wait(0.1)
        except OSError:
            hung_up.set()

    site.pages = {"/slow.zip": trickle}
    muster.start(muster.write("empty.yaml", {"applications": []}))
    app = application(f"https://{site.host}/slow.zip")
    deploy = threading.Thread(target=lambda: muster.deploy(app, check=False))
    deploy.start()
    assert asked.wait(PATIENCE_S)

    assert muster.interrupt() == 0
    assert hung_up.wait(PATIENCE_S)
    deploy.join()
