muster_module(gateway
  SOURCES access_log.cpp agenda.cpp application.cpp balancer.cpp client.cpp cluster.cpp pipe.cpp
          connection.cpp control.cpp delivery.cpp dispatcher.cpp encoding.cpp exchange.cpp head.cpp
          drain.cpp listener.cpp load_meter.cpp main.cpp parser.cpp poller.cpp prefix_map.cpp proxy.cpp
          rewrite.cpp route_table.cpp routing.cpp tcp.cpp timeouts.cpp upstream.cpp
          affinity.cpp call_gate.cpp call_path.cpp
          certificate.cpp entrance.cpp meters.cpp
          grpc_call.cpp grpc_client.cpp grpc_port.cpp grpc_routing.cpp grpc_wire.cpp
  USES base net protocol spec tls
  LINKS Boost::url static_nghttp2)

# Beast 1.81 wrongly asserts when it resumes on the first bytes of an empty chunked body, which it
# then parses correctly. Any client could end a build that has assertions.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_DEFINITIONS BOOST_DISABLE_ASSERTS)
