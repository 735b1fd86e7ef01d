"""Exits with 3 if a replica in the folder argv[1] could not find the module named on stdin.

The name is a top-level one, so looking for it imports nothing.
"""

import importlib.util
import os
import sys

if __name__ == "__main__":
    os.chdir(sys.argv[1])
    # Python has resolved these entries against the folder that it started in.
    sys.path += [".", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    sys.exit(0 if importlib.util.find_spec(sys.stdin.read()) else 3)
