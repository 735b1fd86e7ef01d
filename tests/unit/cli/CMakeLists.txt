muster_unit_test(cli SOURCES arguments_test.cpp commands_test.cpp
                           output_test.cpp service_output_test.cpp)
