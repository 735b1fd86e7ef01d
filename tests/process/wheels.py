"""Small wheels, and interpreters that have some of them, so that no test needs an index."""

import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import muster


def write_wheel(folder, name, version, *, requires=(), code="", script=False):
    """Its module has `VERSION` and `code`. With `script`, NAME is also a command that runs main."""
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    files = {
        f"{name}.py": f"VERSION = {version!r}\n{code}",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    if script:
        files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{name} = {name}:main\n"
    files[f"{info}/RECORD"] = "".join(f"{file},,\n" for file in [*files, f"{info}/RECORD"])
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for file, text in files.items():
            wheel.writestr(file, text)
    return path


def make_interpreter(folder, *wheels, sees_ours=False):
    """A virtual environment with Muster's SDK and `wheels`; and our packages if `sees_ours`."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    paths = [str(Path(muster.__file__).parents[1])]
    paths += [entry for entry in sys.path if sees_ours and entry.endswith("site-packages")]
    (next(folder.glob("lib/*/site-packages")) / "sdk.pth").write_text("\n".join(paths))
    if wheels:
        uv = Path(sys.executable).with_name("uv")
        options = ["--quiet", "--no-index", "--no-cache", "--python", python]
        subprocess.run([uv, "pip", "install", *options, *wheels], check=True)
    return python
