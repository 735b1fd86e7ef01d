"""Imports an application as a deploy would, and says what it found."""

import os
import sys
import traceback

from muster import _alias
from muster.serve import _process


def run(request: dict[str, str]) -> dict[str, str]:
    os.chdir(request["folder"])
    sys.dont_write_bytecode = True
    _process.hosted = True
    if os.environ.get("MUSTER_RAY_ALIAS"):
        _alias.install()

    # These take the current folder for the application's.
    from muster._host import app_folder
    from muster._host.loading import Code, describe, load_application

    app_folder.put_on_path()
    try:
        code = Code.parse(request | {"pickle_file": ""})
        return {"description": describe(load_application(code))}
    except (Exception, SystemExit) as error:
        return {"failure": "".join(traceback.format_exception_only(error)).strip()}
