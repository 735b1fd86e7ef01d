add_library(fake_kube_api STATIC fake_api.cpp)
target_compile_options(fake_kube_api PRIVATE -O0)
target_link_libraries(fake_kube_api PUBLIC muster_kube PRIVATE OpenSSL::SSL Threads::Threads)

muster_unit_test(kube SOURCES client_test.cpp watch_test.cpp LINKS fake_kube_api)
