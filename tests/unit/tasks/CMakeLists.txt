muster_unit_test(tasks
  SOURCES actors_test.cpp groups_test.cpp leases_test.cpp options_test.cpp retry_test.cpp
  USES task_sim)
