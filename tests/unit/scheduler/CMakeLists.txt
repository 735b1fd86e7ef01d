muster_unit_test(scheduler
  SOURCES brute_force_test.cpp constraints_test.cpp gathering_test.cpp history_test.cpp
          scheduler_test.cpp)
