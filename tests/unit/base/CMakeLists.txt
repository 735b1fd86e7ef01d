muster_unit_test(base SOURCES pack_test.cpp process_test.cpp LINKS static_zlib)
