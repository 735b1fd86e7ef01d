muster_unit_test(pod_operator
  SOURCES objects_test.cpp observing_test.cpp pod_log_book_test.cpp resource_status_test.cpp
          spec_edits_test.cpp)
