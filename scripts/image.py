"""Makes Muster's container image without Docker. The same files always give the same bytes.

The archive has the form of `docker save`, which containerd loads too.
"""

import argparse
import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ["muster", "muster-runner"]
LOADED_LIBRARIES = ["libarchive.so.13", "libcurl.so.4"]
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
# deploy/Dockerfile repeats these.
SETTINGS = {
    "User": "65532:65532",
    "Env": ["PATH=/opt/muster/bin"],
    "Entrypoint": ["/opt/muster/bin/muster"],
}

Files = dict[str, bytes]  # By their path in the image.


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def needed_libraries(program: Path) -> list[str]:
    """Nothing for a static program, on which ldd fails."""
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=False).stdout
    return re.findall(r"(/\S+) \(0x", listing)


def system_files(programs: Path) -> Files:
    libraries = {path for name in PROGRAMS for path in needed_libraries(programs / name)}
    folder = next(Path(path).parent for path in libraries if path.endswith("/libc.so.6"))
    for name in LOADED_LIBRARIES:
        libraries.update([str(folder / name), *needed_libraries(folder / name)])
    locale = "/usr/lib/locale/C.utf8/LC_CTYPE"  # For the names in archives.
    # Not the machine's bundle, which may hold authorities of its own.
    authorities = sorted(Path("/usr/share/ca-certificates/mozilla").iterdir())
    return {path: Path(path).read_bytes() for path in [*libraries, locale]} | {
        "/etc/ssl/certs/ca-certificates.crt": b"\n".join(map(Path.read_bytes, authorities)),
        "/etc/passwd": b"muster:x:65532:65532::/tmp:/nonexistent\n",
        "/etc/group": b"muster:x:65532:\n",
    }


def python_files(vendored: Path) -> Files:
    def below(folder: Path, patterns: list[str], home: str) -> Files:
        paths = [path for pattern in patterns for path in folder.glob(pattern) if path.is_file()]
        return {f"{home}/{path.relative_to(folder)}": path.read_bytes() for path in paths}

    home = "/opt/muster/python/muster"
    sdk = below(ROOT / "python/muster", ["**/*.py", "py.typed"], home)
    patterns = ["**/*.py", "**/*.pem", "*.dist-info/METADATA", "*.dist-info/**/LICEN[CS]E*"]
    return sdk | below(vendored, patterns, f"{home}/_vendor")


def program_files(programs: Path) -> Files:
    with tempfile.TemporaryDirectory() as folder:
        for name in PROGRAMS:
            output_of("strip", "-o", Path(folder, name), programs / name)
        return {f"/opt/muster/bin/{name}": Path(folder, name).read_bytes() for name in PROGRAMS}


def as_tar(files: Files, scratch: tuple[str, ...] = ()) -> bytes:
    """Root owns it all, and every time is 0. Anyone may write to the folders in `scratch`."""
    folders = {str(folder) for path in files for folder in PurePosixPath(path).parents[:-1]}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path in sorted([*folders, *scratch, *files]):
            entry = tarfile.TarInfo(path.lstrip("/"))
            content = files.get(path, b"")
            entry.size = len(content)
            if path in files:
                entry.mode = 0o755 if content.startswith(b"\x7fELF") else 0o644
            else:
                entry.type, entry.mode = tarfile.DIRTYPE, 0o1777 if path in scratch else 0o755
            tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def as_image(layers: list[bytes], tag: str) -> bytes:
    digests = [hashlib.sha256(layer).hexdigest() for layer in layers]
    rootfs = {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in digests]}
    config = {"architecture": ARCHITECTURE, "os": "linux", "config": SETTINGS, "rootfs": rootfs}
    files = {
        f"{digest}.tar.gz": gzip.compress(layer, compresslevel=3, mtime=0)
        for digest, layer in zip(digests, layers, strict=True)
    }
    manifest = [{"Config": "config.json", "RepoTags": [tag], "Layers": list(files)}]
    files["config.json"] = json.dumps(config).encode()
    files["manifest.json"] = json.dumps(manifest).encode()
    return as_tar(files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that has the two programs")
    parser.add_argument("vendored", type=Path, help="pyproject.toml's group `vendored`, installed")
    parser.add_argument("output", type=Path)
    parser.add_argument("--tag", default="muster:dev")
    parser.add_argument("--unpacked", action="store_true", help="write the files into a folder")
    arguments = parser.parse_args()

    layers = [  # What changes least comes first.
        as_tar(system_files(arguments.programs), scratch=("/tmp",)),
        as_tar(python_files(arguments.vendored)),
        as_tar(program_files(arguments.programs)),
    ]
    if arguments.unpacked:
        arguments.output.mkdir(parents=True)
        for layer in layers:
            subprocess.run(["tar", "-xpC", arguments.output], input=layer, check=True)
    else:
        arguments.output.parent.mkdir(parents=True, exist_ok=True)
        arguments.output.write_bytes(as_image(layers, arguments.tag))


if __name__ == "__main__":
    main()
