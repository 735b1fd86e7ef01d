muster_unit_test(runner SOURCES environment_test.cpp lifecycle_test.cpp oom_watch_test.cpp
                 output_feed_test.cpp rank_lease_test.cpp)
