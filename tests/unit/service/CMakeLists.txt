muster_unit_test(service
  SOURCES changes_test.cpp failover_test.cpp health_test.cpp leaving_test.cpp resize_test.cpp tally_test.cpp
          upgrade_test.cpp
  USES servicesim)
