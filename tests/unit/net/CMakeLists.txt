muster_unit_test(net SOURCES link_test.cpp)
