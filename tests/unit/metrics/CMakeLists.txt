muster_unit_test(metrics SOURCES text_test.cpp totals_test.cpp)
