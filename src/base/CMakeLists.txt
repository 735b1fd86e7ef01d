muster_module(base
  SOURCES digest.cpp error.cpp files.cpp log.cpp pack.cpp process.cpp process_stat.cpp
          process_sweep.cpp text.cpp
  LINKS header_spdlog OpenSSL::Crypto static_zlib Threads::Threads)
target_link_libraries(muster_base PUBLIC Boost::headers nlohmann_json::nlohmann_json static_fmt)
set_source_files_properties(text.cpp PROPERTIES COMPILE_DEFINITIONS
                            MUSTER_VERSION="${PROJECT_VERSION}")
