muster_module(net
  SOURCES acceptor.cpp channel.cpp contact.cpp greeting.cpp http_client.cpp http_server.cpp
          link.cpp loop.cpp sockets.cpp standard_output.cpp
  USES base
  LINKS Threads::Threads)

# For the reason in gateway/CMakeLists.txt. The linker keeps only one copy of Beast's parser.
target_compile_definitions(muster_net PRIVATE BOOST_DISABLE_ASSERTS)
