"""Answers with its version and $VERSION."""

import os

from muster import serve


@serve.deployment
class Greeter:
    def __init__(self, version):
        self.version = version

    async def __call__(self, request):
        print("greeting")
        return f"{self.version} {os.environ.get('VERSION', '')}"


def build(args):
    return Greeter.bind(args["version"])
