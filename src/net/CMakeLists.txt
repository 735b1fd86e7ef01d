muster_module(net
  SOURCES channel.cpp greeting.cpp http_client.cpp http_server.cpp link.cpp loop.cpp sockets.cpp
  USES base
  LINKS Threads::Threads)
