"""The applications in apps/, which are written for Ray Serve, and what Ray Serve answered."""

import json
import re
from pathlib import Path

HERE = Path(__file__).parent
RAY_ANSWERS = HERE / "ray_answers.json"  # By module, case and label.

_SOURCES = {path.stem: path.read_text() for path in sorted(HERE.glob("apps/*.py"))}
MODULES = [name for name, source in _SOURCES.items() if "\n@case(" in source]


def write_applications(folder, package):
    """Copies them, and changes nothing but the package that they import."""
    for name, source in _SOURCES.items():
        text = re.sub(r"^from ray\b", f"from {package}", source, flags=re.MULTILINE)
        (folder / f"{name}.py").write_text(text)


def top_level_options(port, grpc_port):
    servicers = ["text_service.add_TextServicer_to_server"]
    return {
        "http_options": {"host": "127.0.0.1", "port": port},
        "grpc_options": {"port": grpc_port, "grpc_servicer_functions": servicers},
    }


def drive_arguments(module, options, control_port, token):
    """For Python, in that folder. It leaves the answers in MODULE.json."""
    settings = {"options": options, "control_port": control_port, "token": token}
    return ["drive.py", json.dumps(settings), module]
