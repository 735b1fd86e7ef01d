"""Takes a tool's name and a JSON request as arguments, and prints a JSON answer."""

import os
import sys

# Only `build` may import from the current folder, and it says when.
if sys.path[0] == os.getcwd():
    del sys.path[0]

import importlib
import json

tool, request = importlib.import_module(f"muster._tools.{sys.argv[1]}"), json.loads(sys.argv[2])
with open(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", errors="replace") as answer:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What user code prints is not the answer.
    json.dump(tool.run(request), answer, ensure_ascii=False)
sys.stdout.flush()
os._exit(0)  # User code may have left threads running.
