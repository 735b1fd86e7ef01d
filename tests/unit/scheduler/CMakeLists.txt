muster_unit_test(scheduler SOURCES model_test.cpp scheduler_test.cpp)
