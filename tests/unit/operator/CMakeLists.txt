muster_unit_test(operator
  SOURCES archive_test.cpp code_store_test.cpp controller_link_test.cpp job_queue_test.cpp
          log_reader_test.cpp sign_in_test.cpp supervision_test.cpp)
