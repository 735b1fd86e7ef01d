muster_module(manager
  SOURCES convert.cpp install.cpp main.cpp manager.cpp outfit.cpp ray_leftovers.cpp
  USES base kube net protocol spec)
