muster_module(tasks
  SOURCES activity.cpp actors.cpp broker.cpp bundles.cpp claims.cpp concerns.cpp drivers.cpp
          groups.cpp leases.cpp options.cpp orders.cpp record_checks.cpp records.cpp recovery.cpp
          steering.cpp turn.cpp workers.cpp
  USES base spec protocol scheduler core)
