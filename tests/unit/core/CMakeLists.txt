muster_unit_test(core
  SOURCES node_ranks_test.cpp records_test.cpp stories_test.cpp
  USES sim)
