muster_unit_test(plan SOURCES planner_test.cpp)
