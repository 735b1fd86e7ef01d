import os
import sys

# The application's folder may have a `queue.py` of its own, which is not for us.
if sys.path[0] == os.getcwd():
    del sys.path[0]

from muster._environment.main import main

main()
