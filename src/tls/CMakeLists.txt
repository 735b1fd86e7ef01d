muster_module(tls
  SOURCES context.cpp session.cpp
  USES base spec
  LINKS OpenSSL::SSL)
