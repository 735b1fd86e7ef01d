muster_unit_test(core
  SOURCES autoscaling_test.cpp composition_stories_test.cpp concerns_test.cpp decider_test.cpp
          gang_stories_test.cpp node_ranks_test.cpp records_test.cpp slow_engine_test.cpp
          stories_test.cpp
  USES sim)
