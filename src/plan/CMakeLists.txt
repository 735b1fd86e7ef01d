muster_module(plan
  SOURCES descriptions.cpp differences.cpp model_cluster.cpp model_engine.cpp model_gateway.cpp
          model_runners.cpp model_service.cpp planner.cpp snapshot.cpp wording.cpp
  USES base spec protocol scheduler core service)
