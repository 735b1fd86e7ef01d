muster_module(protocol
  SOURCES controller.cpp gateway.cpp layout.cpp runner.cpp status.cpp
  USES base spec)
