muster_unit_test(gateway
  SOURCES affinity_test.cpp calls_test.cpp meters_test.cpp
          dispatcher_test.cpp load_test.cpp parser_test.cpp prefix_map_test.cpp rewrite_test.cpp
          route_table_test.cpp split_test.cpp timeouts_test.cpp grpc_wire_test.cpp)
