muster_unit_test(net SOURCES http_test.cpp link_test.cpp)
