muster_module(protocol
  SOURCES controller.cpp gateway.cpp layout.cpp policy.cpp runner.cpp status.cpp tasks.cpp
  USES base spec)
