muster_module(kube
  SOURCES api.cpp chunks.cpp client.cpp code_chunks.cpp connection.cpp credentials.cpp election.cpp
          event.cpp names.cpp own_pod.cpp reading.cpp watch.cpp
  USES base net protocol
  LINKS Boost::url OpenSSL::SSL Threads::Threads)

# For the reason in gateway/CMakeLists.txt. The linker keeps only one copy of Beast's parser.
target_compile_definitions(muster_kube PRIVATE BOOST_DISABLE_ASSERTS)
