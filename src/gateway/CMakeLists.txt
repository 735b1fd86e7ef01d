muster_module(gateway
  SOURCES access_log.cpp balancer.cpp client.cpp connection.cpp control.cpp delivery.cpp
          dispatcher.cpp encoding.cpp exchange.cpp head.cpp listener.cpp main.cpp parser.cpp
          poller.cpp prefix_map.cpp proxy.cpp rewrite.cpp route_table.cpp routing.cpp tcp.cpp
          timeouts.cpp upstream.cpp
  USES base net protocol spec
  LINKS Boost::url)
