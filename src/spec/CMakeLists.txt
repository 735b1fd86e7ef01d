muster_module(spec
  SOURCES model.cpp
  USES base
  LINKS static_yaml)
