"""An ingress that answers with what the deployment behind it says."""

from greeter import Greeter

from muster import serve


@serve.deployment
class Relay:
    def __init__(self, greeter):
        self.greeter = greeter

    async def __call__(self, request):
        return "relayed " + await self.greeter.remote(None)


def build(args):
    greeter = Greeter.options(ray_actor_options={"num_cpus": 0.01})
    return Relay.bind(greeter.bind(args["version"]))
