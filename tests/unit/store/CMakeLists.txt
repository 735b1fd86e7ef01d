muster_unit_test(store SOURCES sqlite_store_test.cpp store_contract.cpp LINKS static_sqlite)
