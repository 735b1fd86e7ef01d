muster_module(service
  SOURCES changes.cpp commands.cpp concerns.cpp conditions.cpp failover.cpp health.cpp history.cpp
          memory.cpp overview.cpp record.cpp retirement.cpp scales.cpp service.cpp tally.cpp
          targets.cpp turn.cpp upgrade.cpp replica_count.cpp
  USES base spec protocol)
