"""A gRPC service, registered as protoc's output does it, with messages that need no compiling."""

import grpc
from google.protobuf.wrappers_pb2 import StringValue


def add_TextServicer_to_server(servicer, server):
    codec = {
        "request_deserializer": StringValue.FromString,
        "response_serializer": StringValue.SerializeToString,
    }
    methods = {
        "Translate": grpc.unary_unary_rpc_method_handler(servicer.Translate, **codec),
        "Spell": grpc.unary_stream_rpc_method_handler(servicer.Spell, **codec),
    }
    server.add_generic_rpc_handlers((grpc.method_handlers_generic_handler("Text", methods),))
