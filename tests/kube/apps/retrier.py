"""Runs a task that kills its worker in the first attempt, and answers with each attempt's node."""

import os
from pathlib import Path

import muster as ray
from muster import serve


@ray.remote(num_cpus=0.01, max_retries=1)
def die_once(journal):
    with open(journal, "a") as nodes:
        print(os.environ["MUSTER_NODE"], file=nodes)
    if ray.get_runtime_context().get_attempt_number() == 0:
        os._exit(1)
    return Path(journal).read_text().split()


@serve.deployment
class Retrier:
    async def __call__(self, request):
        return await die_once.remote(f"{os.environ['SCRATCH']}/{request.query_params['journal']}")


app = Retrier.bind()
