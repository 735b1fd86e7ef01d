"""Applications behind the gRPC port."""

import contextlib

import grpc
from google.protobuf.wrappers_pb2 import StringValue
from ray import serve
from suite import PATIENCE_S, case


def rpc(client, method, text="", **metadata):
    """Each message's text, then the status, then the trailers that the application set."""
    metadata = {"application": client.name, "request_id": "r1", **metadata}
    with grpc.insecure_channel(client.grpc_address, [("grpc.enable_http_proxy", 0)]) as channel:
        stub = channel.unary_stream(method, StringValue.SerializeToString, StringValue.FromString)
        call = stub(StringValue(value=text), metadata=list(metadata.items()), timeout=PATIENCE_S)
        texts = []
        with contextlib.suppress(grpc.RpcError):
            texts.extend(message.value for message in call)
        return [texts, call.code().name, dict(call.trailing_metadata())]


@serve.deployment
class Translator:
    def Translate(self, request):
        if not request.value:
            raise ValueError("nothing to translate")
        return StringValue(value=request.value[::-1])

    async def Spell(self, request):
        for letter in request.value:
            yield StringValue(value=letter)


@case(Translator.bind())
def grpc_translator(client):
    return {
        "unary": rpc(client, "/Text/Translate", "stressed"),
        "stream": rpc(client, "/Text/Spell", "abc"),
        "handler raises": rpc(client, "/Text/Translate")[:2],
        "unknown application": rpc(client, "/Text/Translate", "a", application="nothing")[:2],
        "unknown method": rpc(client, "/Text/Nothing")[:2],
        "health": rpc(client, "/ray.serve.RayServeAPIService/Healthz")[:2],
    }


@serve.deployment
class Metered:
    def Translate(self, request, grpc_context):
        user = dict(grpc_context.invocation_metadata()).get("user")
        grpc_context.set_trailing_metadata([("cost", "3")])
        if user is None:
            grpc_context.set_code(grpc.StatusCode.UNAUTHENTICATED)
            grpc_context.set_details("who are you?")
        return StringValue(value=f"{user} {serve.get_multiplexed_model_id()}")


@case(Metered.bind())
def grpc_context(client):
    return {
        "metadata": rpc(client, "/Text/Translate", user="ada", multiplexed_model_id="fr"),
        "own status": rpc(client, "/Text/Translate")[1:],
    }
