muster_module(kube
  SOURCES names.cpp
  USES base net protocol)
